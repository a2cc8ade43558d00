//! The variables that a template sees, in Ansible's order of precedence.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;
use strictplay_modules::parameter::FromArgument;
use strictplay_modules::{Fields, Outcome};

use super::Run;
use super::frame::Frame;
use super::hosts::Host;
use super::tape::Tape;
use crate::files;
use crate::playbook::{Setting, Task};
use crate::problem::{Problem, Result};
use crate::template::{self, Data, Scope, SharedScope, Value};
use crate::vars::{Layers, Variable, Vars, is_password_name, merges_maps};

#[derive(Clone)]
pub struct Variables {
    pub run: Arc<Run>,
    pub frame: Arc<Frame>,
    pub host: Arc<Host>,
    pub task: Option<Arc<Task>>,
    /// The loop's variables, and the result that is being judged.
    pub locals: Layers,
    pub tape: Arc<Tape>,
    /// As `hostvars` shows a host: without what plays, roles and tasks define.
    pub is_host_only: bool,
}

impl Variables {
    /// A scope whose random values and the like are not kept for resume.
    pub fn new(run: &Arc<Run>, frame: &Arc<Frame>, host: &Arc<Host>) -> Self {
        let (run, frame, host) = (Arc::clone(run), Arc::clone(frame), Arc::clone(host));
        Self { run, frame, host, task: None, locals: Layers::default(), tape: Arc::default(), is_host_only: false }
    }

    pub fn with_locals(&self, locals: Vars) -> Arc<Self> {
        let mut scope = self.clone();
        scope.locals.push(&Arc::new(locals));
        Arc::new(scope)
    }

    pub fn on(&self, host: Arc<Host>) -> Self {
        Self { host, ..self.clone() }
    }

    pub fn shared(self: &Arc<Self>) -> SharedScope {
        Arc::clone(self) as SharedScope
    }

    /// Calls `visit` on each layer with its name, the winning one first, until it returns something.
    /// It runs under locks, so it must not render.
    pub fn layers<T>(&self, visit: &mut dyn FnMut(&'static str, &Vars) -> Option<T>) -> Option<T> {
        let inventory = self.run.hosts.inventory_vars(&self.host).unwrap_or_else(|problem| {
            self.run.abort(problem);
            Layers::default()
        });
        let (frame, host, play, none) =
            (&self.frame, self.host.vars.read(), self.frame.play.vars.read(), Layers::default());
        let mut each = |name, layers: &Layers, is_of_host: bool, one: Option<&Vars>| {
            let mut layers = layers.iter().map(|vars| &**vars).chain(one).filter(|vars| !vars.is_empty());
            (is_of_host || !self.is_host_only).then(|| layers.find_map(|vars| visit(name, vars))).flatten()
        };
        None.or_else(|| each("loop", &self.locals, false, None))
            .or_else(|| each("loop", &frame.loop_vars, false, None))
            .or_else(|| each("extra vars", &none, true, Some(&self.run.project.extra_vars)))
            .or_else(|| each("parameters", &frame.parameters, false, None))
            .or_else(|| each("set_fact or register", &none, true, Some(&host.set)))
            .or_else(|| each("include_vars", &none, true, Some(&host.included)))
            .or_else(|| each("task or block vars", &frame.vars, false, None))
            .or_else(|| each("role vars", &frame.role_vars, false, Some(&play.role_vars)))
            .or_else(|| each("vars_files", &host.play_files, false, None))
            .or_else(|| each("play vars", &none, false, Some(&play.own)))
            .or_else(|| each("facts", &none, true, Some(&host.facts)))
            .or_else(|| each("inventory", &inventory, true, None))
            .or_else(|| each("role defaults", &frame.role_defaults, false, Some(&play.role_defaults)))
    }

    /// A variable that the user or a task defined.
    pub fn defined(&self, name: &str) -> Option<Variable> {
        if !merges_maps() {
            return self.layers(&mut |_, vars| vars.variable(name).cloned());
        }
        let (mut all, mut has_item) = (Vec::new(), false);
        self.layers(&mut |layer, vars| {
            // The item of an inner loop replaces that of an outer one.
            let counts = |_: &&Variable| layer != "loop" || !std::mem::replace(&mut has_item, true);
            all.extend(vars.variable(name).filter(counts).cloned());
            None::<()>
        });
        all.into_iter().rev().reduce(|below, above| below.merged(&above))
    }

    /// Renders a keyword's value as a `T`. `omit` and null are no value.
    pub fn read<T: FromArgument>(self: &Arc<Self>, keyword: &str, data: Option<&Data>) -> Result<Option<T>> {
        let Some(value) = data.map(|data| data.render(&self.shared())).transpose()?.flatten() else { return Ok(None) };
        Option::from_argument(template::to_json(&value)).map_err(|why| Problem::new(format!("`{keyword}`: {why}")))
    }

    pub fn setting<T: FromArgument>(self: &Arc<Self>, setting: Setting) -> Result<Option<T>> {
        self.read(setting.name(), self.frame.setting(setting))
    }

    pub fn flag(self: &Arc<Self>, setting: Setting) -> Result<bool> {
        Ok(self.setting(setting)?.unwrap_or(false))
    }

    /// Tests the `when` of everything round the task, and the task's own. Returns the first that is false.
    pub fn false_condition(self: &Arc<Self>) -> Result<Option<&crate::condition::Condition>> {
        for condition in &self.frame.when {
            if !condition.test(&self.shared()).map_err(|problem| problem.at(&condition.at))? {
                return Ok(Some(condition));
            }
        }
        Ok(None)
    }
}

thread_local! {
    static IS_READING_A_PASSWORD: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

impl Scope for Variables {
    fn variable(&self, name: &str) -> Option<Data> {
        let local = || self.locals.iter().find_map(|vars| vars.get(name)).cloned();
        let defined = || self.defined(name).map(|variable| variable.data);
        let data =
            local().or_else(|| self.special(name).map(Data::plain)).or_else(defined).or_else(|| self.fallback(name))?;
        if is_password_name(name) && !IS_READING_A_PASSWORD.replace(true) {
            let value = data.render(&(Arc::new(self.clone()) as SharedScope));
            IS_READING_A_PASSWORD.set(false);
            // Rendering it again could give another random value, which would not be masked.
            if let Some(value) = value.ok().flatten().filter(|value| value.as_str().is_some()) {
                self.keep_secret(value.as_str().unwrap_or_default());
                return Some(Data::plain(value));
            }
        }
        Some(data)
    }

    fn variable_names(&self) -> Vec<String> {
        let mut names = IndexSet::new();
        self.layers(&mut |_, vars| {
            names.extend(vars.iter().map(|(name, _)| name.to_owned()));
            None::<()>
        });
        names.extend(self.special_names().map(str::to_owned));
        names.into_iter().collect()
    }

    fn is_strict(&self) -> bool {
        self.task.as_ref().map_or(&self.frame.play.definition.place, |task| &task.place).strict
    }

    fn search_path(&self) -> Vec<PathBuf> {
        let roles = self.frame.roles.iter().rev().map(|role| role.path.to_path_buf());
        let own = self.task.iter().map(|task| files::folder_of(&task.at.source.path));
        let all: IndexSet<PathBuf> =
            roles.chain(own).chain([self.frame.play.definition.place.playbook_dir.to_path_buf()]).collect();
        all.into_iter().collect()
    }

    fn module_name(&self) -> Option<&str> {
        self.task.as_ref().map(|task| task.module.as_str())
    }

    fn has_file(&self, path: &Path) -> bool {
        path.exists() || self.tape.has_read(&self.run, path)
    }

    fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        Ok(self.tape.read_file(&self.run, path)?.0)
    }

    fn decrypt(&self, ciphertext: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run.project.files.decrypt(ciphertext.as_bytes())?).into_owned())
    }

    fn keep_secret(&self, text: &str) {
        self.run.project.files.secrets.keep(text);
    }

    fn draw(&self, key: &str, fresh: &mut dyn FnMut() -> Result<Value>) -> Result<Value> {
        self.tape.draw(&self.run, key, fresh)
    }

    fn environment_variable(&self, name: &str) -> Option<String> {
        self.run.environment_variable(name)
    }

    fn call_module(&self, name: &str, arguments: Fields) -> Result<Outcome> {
        Arc::new(self.clone()).call_locally(name, arguments)
    }
}
