//! Uses Ansible's own module for a parameter that the built-in one lacks.

use serde_json::json;
use strictplay_modules::{Context, Definition, Error, Fields, Outcome, Result, Signature};

use super::Task;
use crate::plugins::Module;

/// Options of an action plugin itself, which no module takes.
const OF_ACTIONS: [&str; 2] = ["decrypt", "output_encoding"];

pub fn can_stand_in(signature: &Signature, parameter: &str) -> bool {
    signature.unsupported.contains(&parameter) && !OF_ACTIONS.contains(&parameter)
}

pub fn stand_in(
    definition: &Definition,
    mut arguments: Fields,
    task: &Task<'_>,
    context: &Context<'_>,
) -> Result<Outcome> {
    let signature = &definition.signature;
    let run = |name: &str, arguments| {
        let module = Module::original(name)?;
        super::run(&module, arguments, task, context)
    };
    match signature.short_name() {
        "copy" | "unarchive" if super::actions::flag(&arguments, "remote_src") == Some(true) => {
            run(signature.names[0], arguments)
        }
        "unarchive" => Err(Error::usage_with_hint(
            "`unarchive` supports these parameters only with `remote_src: true`",
            "copy the archive to the host first",
        )),
        // What these lack is attributes of the file, which can be set once it is in place.
        "copy" | "template" => {
            let (mut attributes, own): (Fields, Fields) =
                arguments.into_iter().partition(|(name, _)| can_stand_in(signature, name));
            let dest = own.get("dest").cloned();
            let mut written = (definition.run)(own, context)?;
            if written.failed || context.check_mode && written.changed {
                return Ok(written);
            }
            attributes.extend(written.fields.get("dest").cloned().or(dest).map(|path| ("path".to_owned(), path)));
            let set = run("file", attributes)?;
            written.changed |= set.changed;
            Ok(if set.failed { Outcome { changed: written.changed, ..set } } else { written })
        }
        "package" => {
            let named = arguments.remove("use").and_then(|name| name.as_str().map(str::to_owned));
            let manager = named.filter(|name| name != "auto").map_or_else(|| package_manager(context), Ok)?;
            run(if manager == "yum" { "dnf" } else { &manager }, arguments)
        }
        name => {
            if name == "setup" {
                arguments.remove("parallel");
            }
            run(signature.names[0], arguments)
        }
    }
}

fn package_manager(context: &Context<'_>) -> Result<String> {
    let arguments = Fields::from_iter([("filter".to_owned(), json!("ansible_pkg_mgr"))]);
    let facts = strictplay_modules::find("setup").map(|setup| (setup.run)(arguments, context)).transpose()?;
    let name = facts.as_ref().and_then(|facts| facts.fields.get("ansible_facts")?.get("ansible_pkg_mgr")?.as_str());
    name.map(str::to_owned).ok_or_else(|| Error::failed("cannot tell which package manager the host has"))
}
