//! What a run leaves behind so that it can be resumed and reported. `docs/journal.md` gives the format.

mod file;
mod key;
mod record;
mod store;

pub use file::{Journal, Writer};
pub use record::{Began, Draw, Input, Invocation, Memo, Owed, Read, Receipt, Record, Slot, StepId};
pub use store::{Identity, Store, Unfinished};
