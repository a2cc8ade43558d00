//! Waiting for objects, in a task or at the end of the run.

mod diagnosis;
mod handshake;
mod pods;
mod selection;
mod settle;
mod wait;

pub use diagnosis::explain_unready;
pub use selection::Selection;
pub use selection::missing;
pub use settle::{Pending, Settling, Target, VERIFIER, Waiting, await_targets, settle};
pub use wait::{Purpose, Wait};
