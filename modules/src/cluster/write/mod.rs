//! Checking objects, and then writing them.

mod batch;
mod checks;
mod deletion;
mod fields;
mod order;
mod ownership;
mod plan;
mod prune;
mod quantity;
mod races;
mod transitions;

pub use batch::{Batch, Written};
pub use checks::problems;
pub use deletion::{DeleteOptions, await_deletion, delete};
pub use order::lacks_a_home;
pub use plan::{MERGE_MANAGER, Style, differs};
pub use prune::Inventory;
pub use transitions::Transition;
