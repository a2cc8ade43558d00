//! Finds the file of a module that is not built in.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use strictplay_modules::Definition;

use super::routing::{CORE, Name, local_name};
use super::{installation, search};
use crate::problem::{Problem, Result};
use crate::source;

/// Files beside modules that are not modules, or not for the hosts that can be reached.
const OTHER_EXTENSIONS: [&str; 9] = ["pyc", "md", "rst", "txt", "yml", "yaml", "ps1", "bak", "swp"];

/// Collections that put an action plugin before each module only to find its files on the controller.
const THIN_ACTIONS: [&str; 3] = ["kubernetes.core", "community.okd", "redhat.openshift"];

/// Modules whose action plugin's work is done by `host::actions`.
const KNOWN_ACTIONS: [&str; 2] = [super::host::ASSEMBLE, super::host::SYNCHRONIZE];

#[derive(Debug)]
pub struct Module {
    /// With its collection.
    pub name: String,
    pub path: PathBuf,
    pub style: Style,
}

/// How a module takes its arguments.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Style {
    /// Through ansible-core's `module_utils`. It is run under this name, which relative imports start from.
    Python { import_name: String },
    /// From a file of JSON.
    Json,
    /// As JSON that replaces a marker in its own text.
    Embedded,
    /// From a file of `name=value` words.
    Words,
}

pub enum Resolved {
    /// The name is redirected to a module that is built in.
    Native(&'static Definition),
    Foreign(Arc<Module>),
}

impl Module {
    pub const ARGUMENTS_MARKER: &str = "<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>";

    fn read(name: String, import_name: String, path: PathBuf) -> Result<Arc<Self>> {
        let bytes = std::fs::read(&path)
            .map_err(|cause| Problem::new(format!("cannot read {}: {cause}", source::display(&path))))?;
        let text = String::from_utf8_lossy(&bytes);
        let imports_ansible = |line: &str| {
            let imported = line.trim_start().strip_prefix("from ").or(line.trim_start().strip_prefix("import "));
            imported.is_some_and(|rest| rest.starts_with(['.', 'a']) && rest.contains("module_utils"))
        };
        let style = match () {
            () if bytes.contains(&0) => Style::Json,
            () if text.lines().any(imports_ansible) => Style::Python { import_name },
            () if text.contains(Self::ARGUMENTS_MARKER) => Style::Embedded,
            () if text.contains("WANT_JSON") => Style::Json,
            () => Style::Words,
        };
        if matches!(style, Style::Python { .. }) {
            installation::require(&format!("the module `{name}`"))?;
        }
        Ok(Arc::new(Self { name, path, style }))
    }

    /// Ansible's own module of a built-in's name, whatever action plugin it has.
    pub fn original(name: &str) -> Result<Arc<Self>> {
        installation::require(&format!("this use of `{name}`"))?;
        let name = Name::parse(name);
        Self::in_collection(&name).unwrap_or_else(|| Err(not_installed(&name)))
    }

    fn in_collection(name: &Name) -> Option<Result<Arc<Self>>> {
        let any_file = || named(search::files_in(&name.folder("modules")?, 1), &name.short);
        let package = match name.collection.as_str() {
            CORE => "ansible".to_owned(),
            collection => format!("ansible_collections.{collection}.plugins"),
        };
        let path = name.file("modules").or_else(any_file)?;
        Some(Self::read(name.full(), format!("{package}.modules.{}", name.short), path))
    }
}

fn stem(path: &Path) -> Option<&str> {
    let is_other = path.extension().is_some_and(|extension| OTHER_EXTENSIONS.iter().any(|other| extension == *other));
    path.file_stem()?.to_str().filter(|_| !is_other)
}

fn named(paths: impl IntoIterator<Item = PathBuf>, name: &str) -> Option<PathBuf> {
    paths.into_iter().find(|path| stem(path) == Some(name))
}

fn local(kind: &str, name: &str) -> Option<PathBuf> {
    let name = local_name(name)?;
    named(search::plugin_files(kind), name)
}

/// Whether a `library` folder has this module, which then replaces a built-in one.
pub fn is_in_library(name: &str) -> bool {
    local("modules", name).is_some()
}

/// `collections` are searched first for a short name. `built_in` are the other names to suggest.
pub fn find_module(name: &str, collections: &[String], built_in: &[&str]) -> Result<Resolved> {
    let searched = collections.iter().filter(|collection| !name.contains('.') && *collection != "ansible.legacy");
    for full in searched.map(|collection| Name::parse(&format!("{collection}.{name}"))) {
        if let Ok(found) = routed(full) {
            return found;
        }
    }
    if let Some(plugin) = local("action", name) {
        return Err(action_plugin(name, &plugin));
    }
    if let (Some(path), Some(short)) = (local("modules", name), local_name(name)) {
        return Module::read(short.to_owned(), format!("ansible.legacy.{short}"), path).map(Resolved::Foreign);
    }
    routed(Name::parse(name)).unwrap_or_else(|last| Err(unknown(name, &last, built_in)))
}

/// The outer error is the last name that was tried, if nothing has it.
fn routed(name: Name) -> Result<Result<Resolved>, Name> {
    let mut last = name.clone();
    for name in name.redirects("modules") {
        if let Some(definition) = strictplay_modules::find(&name.full()) {
            return Ok(Ok(Resolved::Native(definition)));
        }
        last = name;
    }
    if let Some(plugin) = action_of(&last) {
        return Ok(Err(action_plugin(&last.full(), &plugin)));
    }
    Module::in_collection(&last).map(|module| module.map(Resolved::Foreign)).ok_or(last)
}

fn action_of(name: &Name) -> Option<PathBuf> {
    let own = || name.clone().redirects("action").last()?.file("action");
    let routed = || Name::parse(name.route("modules")?.get("action_plugin")?.as_str()?).file("action");
    own()
        .or_else(routed)
        .filter(|_| !THIN_ACTIONS.contains(&&*name.collection) && !KNOWN_ACTIONS.contains(&&*name.full()))
}

fn action_plugin(name: &str, path: &Path) -> Problem {
    Problem::new(format!("`{name}` is an action plugin, and those are not supported"))
        .code("unsupported-plugin")
        .hint(format!("it is {}; write the task with modules", source::display(path)))
}

fn not_installed(name: &Name) -> Problem {
    Problem::new(format!("`{}` needs the collection {}, which is not installed", name.short, name.collection))
        .code("missing-collection")
        .hint(format!("install it with `ansible-galaxy collection install {}`", name.collection))
}

fn unknown(written: &str, last: &Name, built_in: &[&str]) -> Problem {
    let problem = Problem::new(format!("there is no module named `{written}`")).code("unknown-module");
    let removal = last.route("modules").and_then(|route| route.get("tombstone")?.get("warning_text")?.text("").ok());
    let problem = match (last.root(), removal) {
        (_, Some(advice)) => return problem.hint(format!("it was removed: {}", advice.trim())),
        (None, _) if last.collection != CORE => return not_installed(last),
        (None, _) => problem.hint(format!("if it is one of ansible-core's, {}", installation::HOW_TO_INSTALL)),
        (Some(_), _) => problem,
    };
    let beside = last.folder("modules").map(|folder| search::files_in(&folder, 1)).unwrap_or_default();
    let paths: Vec<PathBuf> = search::plugin_files("modules").chain(beside).collect();
    problem.suggest(&last.short, built_in.iter().copied().chain(paths.iter().filter_map(|path| stem(path))))
}
