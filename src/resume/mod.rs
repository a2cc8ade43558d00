//! Resume is replay: the engine walks the playbook as usual, and asks here whether each step is already done.

mod history;
mod plan;
mod replay;
mod sources;

pub use history::{Finished, History, Unsettled};
pub use plan::{Plan, Reason, Start};
pub use replay::{Candidate, Decision, Repeats, Replay, Running};
pub use sources::{change_time, fingerprint};
