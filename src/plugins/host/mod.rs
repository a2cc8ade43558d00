//! Runs a module on a host through Ansible's module protocol.

mod actions;
mod executable;
mod imports;
mod interpreter;
mod reply;
mod stand_in;

pub use actions::{ASSEMBLE, SYNCHRONIZE, aim_rsync};
use serde_json::json;
pub use stand_in::{can_stand_in, stand_in};
use strictplay_modules::{Context, Fields, Outcome, Result};

use super::{Module, Style, installation};

/// What the protocol needs to know about a task, besides its [`Context`].
pub struct Task<'a> {
    pub no_log: bool,
    pub verbosity: u8,
    /// The value of `ansible_NAME_interpreter` for a name such as `python`.
    pub interpreter: &'a dyn Fn(&str) -> Result<Option<String>>,
}

pub fn run(module: &Module, mut arguments: Fields, task: &Task<'_>, context: &Context<'_>) -> Result<Outcome> {
    actions::refuse_unsupported(module, &arguments)?;
    // Asking for the file lets resume notice when it has been edited.
    context.controller.find_source("library", &module.path.to_string_lossy())?;
    let mut tell = |name: &str, value| arguments.insert(format!("_ansible_{name}"), value);
    tell("check_mode", json!(context.check_mode));
    tell("diff", json!(context.diff));
    tell("no_log", json!(task.no_log));
    tell("verbosity", json!(task.verbosity));
    tell("module_name", json!(module.name));
    let exit = match &module.style {
        Style::Python { import_name } => {
            tell("version", json!(installation::find().map(|found| &found.version)));
            tell("remote_tmp", json!(context.temporary_folder()?));
            interpreter::run(module, import_name, arguments, task, context)?
        }
        _ => executable::run(module, &arguments, task, context)?,
    };
    reply::outcome(&module.name, &exit, context)
}

/// A module's deletions and commands are known only by the usual names of their parameters.
pub fn is_risky_to_repeat(arguments: &Fields) -> bool {
    arguments.get("state").is_some_and(|state| state == "absent")
        || ["_raw_params", "cmd", "command", "argv"].iter().any(|name| arguments.contains_key(*name))
}
