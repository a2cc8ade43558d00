//! Playbooks as typed data, with a source position on every part.

mod action;
mod arguments;
pub mod builtin;
mod early_scope;
mod keywords;
mod loader;
mod play;
mod preflight;
mod role;
mod step;
mod tags;
mod task;
mod walk;

pub use action::{Action, Include, Meta};
pub use arguments::{Arguments, Rendered};
pub use keywords::{Keywords, Setting};
pub use loader::{Loaded, Loader, Place};
pub use play::{Order, Play, Prompt, Strategy};
pub use preflight::{Survey, preflight};
pub use role::{Role, RoleCall};
pub use step::{Block, Step, Steps};
pub use tags::TagFilter;
pub use task::{Loop, Task};
pub use walk::{Path, Visit, walk, walk_play};
