//! What a task can do. A module is written once against [`Host`], and knows nothing of playbooks.

mod access;
pub mod background;
mod clock;
mod cluster;
mod commands;
mod context;
mod error;
mod facts;
pub mod files;
mod helm;
pub mod host;
mod kubernetes;
pub mod limits;
mod module;
mod network;
mod outcome;
pub mod parameter;
pub mod paths;
pub mod python_regex;
mod registry;
mod shell;
mod start_folder;
mod system;
mod text;
mod watch;
mod words;

pub use context::{Context, Controller, Document, RenderOptions, Rendered, Shared};
pub use error::{Error, Result};
pub use host::Host;
pub use module::{Definition, Module, Signature};
pub use outcome::{Diff, FollowUp, Note, Outcome};
pub use registry::{all, find};
pub use start_folder::{enter_playbook_folder, start_folder};
pub use watch::{Interrupt, Progress, Watch};
pub use words::{quote, split_words};

/// A module's arguments, or its result, by name.
pub type Fields = serde_json::Map<String, serde_json::Value>;
