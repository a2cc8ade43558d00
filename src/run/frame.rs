//! What the plays, roles, blocks and includes round a task hand down to it.

use std::sync::Arc;

use super::play::PlayRun;
use crate::condition::Condition;
use crate::playbook::{Keywords, Role, RoleCall, Setting};
use crate::source::Position;
use crate::template::Data;
use crate::vars::Layers;

#[derive(Clone)]
pub struct Frame {
    pub play: Arc<PlayRun>,
    pub settings: [Option<Data>; Setting::COUNT],
    pub when: Vec<Condition>,
    pub tags: Vec<String>,
    pub environment: Vec<Data>,
    pub module_defaults: Vec<(String, Data)>,
    pub notify: Option<Data>,
    pub role_defaults: Layers,
    pub role_vars: Layers,
    /// The `vars` of blocks and tasks.
    pub vars: Layers,
    /// Of roles and includes.
    pub parameters: Layers,
    /// Of the includes that loop.
    pub loop_vars: Layers,
    /// The outermost first.
    pub roles: Vec<Arc<Role>>,
    /// The includes, imports and role calls that led here, the outermost first.
    pub chain: Vec<Position>,
    /// A `rescue` or a block's `retries` will take over a failure.
    pub is_caught: bool,
    /// It runs though the run has halted.
    pub is_cleanup: bool,
    pub is_handler: bool,
}

impl Frame {
    pub fn of_play(play: Arc<PlayRun>, defaults: &Keywords) -> Self {
        let (settings, when, tags, environment, module_defaults, notify, roles, chain) = Default::default();
        let (role_defaults, role_vars, vars, parameters, loop_vars) = Default::default();
        let (is_caught, is_cleanup, is_handler) = Default::default();
        let definition = Arc::clone(&play.definition);
        let mut frame = Self {
            play,
            settings,
            when,
            tags,
            environment,
            module_defaults,
            notify,
            role_defaults,
            role_vars,
            vars,
            parameters,
            loop_vars,
            roles,
            chain,
            is_caught,
            is_cleanup,
            is_handler,
        };
        frame.inherit(defaults);
        for (at, keywords) in &definition.imports {
            frame.inherit(keywords);
            frame.chain.push(at.clone());
        }
        frame.inherit(&definition.keywords);
        frame
    }

    pub fn under(&self, keywords: &Keywords) -> Self {
        let mut frame = self.clone();
        frame.inherit(keywords);
        frame.vars.push(&keywords.vars);
        frame
    }

    pub fn in_role(&self, call: &RoleCall) -> Self {
        let mut frame = self.under(&call.keywords);
        for call in call.with_dependencies() {
            frame.role_defaults.push(&call.role.defaults);
            frame.role_vars.push(&call.role.vars);
        }
        frame.parameters.push(&call.parameters);
        frame.roles.push(Arc::clone(&call.role));
        frame.chain.push(call.at.clone());
        frame
    }

    fn inherit(&mut self, keywords: &Keywords) {
        for (setting, value) in &keywords.settings {
            self.settings[*setting as usize] = Some(value.clone());
        }
        self.when.extend(keywords.when.clone());
        self.tags.extend_from_slice(&keywords.tags);
        self.environment.extend_from_slice(&keywords.environment);
        for (module, arguments) in &keywords.module_defaults {
            self.module_defaults.retain(|(outer, _)| outer != module);
            self.module_defaults.push((module.clone(), arguments.clone()));
        }
        self.notify = keywords.notify.as_ref().map(Data::new).or(self.notify.take());
    }

    pub fn setting(&self, setting: Setting) -> Option<&Data> {
        self.settings[setting as usize].as_ref()
    }

    pub fn set(&mut self, setting: Setting, value: Option<Data>) {
        self.settings[setting as usize] = value;
    }
}
