//! Template files, and how files are found.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use minijinja::Value;
use strictplay_modules::{Fields, Outcome, RenderOptions};

use super::compile::{self, Mode, Origin, Settings};
use super::value::time::DateTime;
use super::{Data, Scope, SharedScope, from_json, run, value};
use crate::problem::{Problem, Result};
use crate::source::{self, Source};

/// Renders a template file as the `template` module does.
pub fn render_file(path: &Path, options: &RenderOptions, scope: &SharedScope) -> Result<String> {
    let variables = options.variables.iter().map(|(name, value)| (name.clone(), from_json(value))).collect();
    value::output(&evaluate_file(path, &Settings::from(options), variables, scope)?)
}

/// Every syntax error in a template file with the usual delimiters, and every filter or test that does not exist.
pub fn check_file(source: &Arc<Source>) -> Vec<Problem> {
    let origin = Origin::File(Arc::clone(source));
    match compile::compile(&source.text, Mode::File, &Settings::default(), &origin) {
        Ok(program) => program.unknown_names(&origin),
        Err(problem) => vec![problem],
    }
}

/// The result is plain data, and is text unless the file is one lone `{{ }}`.
pub(super) fn evaluate_file(
    path: &Path,
    settings: &Settings,
    variables: HashMap<String, Value>,
    scope: &SharedScope,
) -> Result<Value> {
    let _entered = run::enter(None, scope)?;
    let source = Source::from_bytes(path, scope.read_file(path)?)?;
    let origin = Origin::File(Arc::clone(&source));
    let program = compile::compile(&source.text, Mode::File, settings, &origin)?;
    let scope: SharedScope = Arc::new(FileScope { outer: Arc::clone(scope), path: path.to_owned(), variables });
    value::plain(&run::run(&program, origin, &scope)?).map_err(|problem| problem.at(&source.at(0)))
}

/// Finds `name` in `folder` (such as `templates`) of each search folder, or directly in it.
/// The error lists where it looked.
pub fn find_file(scope: &dyn Scope, folder: &str, name: &str) -> Result<PathBuf> {
    let places = candidates(scope, folder, name);
    places.iter().find(|path| scope.has_file(path)).cloned().ok_or_else(|| not_found(name, &places))
}

pub(super) fn candidates(scope: &dyn Scope, folder: &str, name: &str) -> Vec<PathBuf> {
    let name = expand_home(scope, name);
    let bases = if name.starts_with('/') { vec![PathBuf::new()] } else { scope.search_path() };
    let places = bases.iter().flat_map(|base| [base.join(folder).join(&name), base.join(&name)]);
    places.map(|place| source::absolute(&place)).collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

pub(super) fn not_found(name: &str, places: &[PathBuf]) -> Problem {
    let places: Vec<_> = places.iter().map(|place| source::display(place)).collect();
    Problem::new(format!("cannot find `{name}`; looked for {}", places.join(", ")))
}

/// A resumed run keeps the `HOME` that it started with.
pub(super) fn expand_home(scope: &dyn Scope, path: &str) -> String {
    crate::files::expand_home_with(path, || scope.environment_variable("HOME"))
}

/// A task's scope with the variables that describe one template file.
struct FileScope {
    outer: SharedScope,
    path: PathBuf,
    variables: HashMap<String, Value>,
}

impl FileScope {
    fn describe(&self, name: &str) -> Option<Value> {
        let drawn = |fresh: &dyn Fn() -> Option<Value>| {
            let key = format!("{name} {}", self.path.display());
            self.outer.draw(&key, &mut || Ok(fresh().unwrap_or(Value::from(())))).ok()
        };
        let time = |micros: Value| DateTime::at(micros.as_i64()?, false).ok().map(Value::from_object);
        match name {
            "template_path" | "template_fullpath" => Some(self.path.to_string_lossy().into()),
            "template_host" => Some(rustix::system::uname().nodename().to_string_lossy().into()),
            "template_destpath" => Some(().into()),
            "template_uid" => Some(user_name(self.path.metadata().ok()?.uid()).into()),
            "template_run_date" => time(drawn(&|| Some(jiff::Timestamp::now().as_microsecond().into()))?),
            "template_mtime" => time(drawn(&|| {
                let metadata = self.path.metadata().ok()?;
                Some((metadata.mtime() * 1_000_000 + metadata.mtime_nsec() / 1_000).into())
            })?),
            _ => None,
        }
    }
}

fn user_name(id: u32) -> String {
    let (id, users) = (id.to_string(), std::fs::read_to_string("/etc/passwd").unwrap_or_default());
    let entry = users.lines().find(|line| line.split(':').nth(2) == Some(&id));
    entry.and_then(|line| line.split(':').next()).unwrap_or(&id).to_owned()
}

impl Scope for FileScope {
    fn variable(&self, name: &str) -> Option<Data> {
        let own = self.variables.get(name).cloned().or_else(|| self.describe(name));
        let managed = || (name == "ansible_managed").then(|| Data::plain("Ansible managed"));
        own.map(Data::plain).or_else(|| self.outer.variable(name)).or_else(managed)
    }

    fn variable_names(&self) -> Vec<String> {
        let mut names = self.outer.variable_names();
        names.extend(self.variables.keys().filter(|name| self.outer.variable(name).is_none()).cloned());
        names
    }

    fn is_strict(&self) -> bool {
        self.outer.is_strict()
    }

    fn search_path(&self) -> Vec<PathBuf> {
        let mut folders = self.outer.search_path();
        folders.extend(self.path.parent().map(Path::to_owned));
        folders
    }

    fn module_name(&self) -> Option<&str> {
        self.outer.module_name()
    }

    fn has_file(&self, path: &Path) -> bool {
        self.outer.has_file(path)
    }

    fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        self.outer.read_file(path)
    }

    fn decrypt(&self, ciphertext: &str) -> Result<String> {
        self.outer.decrypt(ciphertext)
    }

    fn keep_secret(&self, text: &str) {
        self.outer.keep_secret(text);
    }

    fn draw(&self, key: &str, fresh: &mut dyn FnMut() -> Result<Value>) -> Result<Value> {
        self.outer.draw(key, fresh)
    }

    fn environment_variable(&self, name: &str) -> Option<String> {
        self.outer.environment_variable(name)
    }

    fn call_module(&self, name: &str, arguments: Fields) -> Result<Outcome> {
        self.outer.call_module(name, arguments)
    }
}
