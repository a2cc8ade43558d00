//! The variables that belong to a whole play: its own, its roles', its prompts and its `vars_files`.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;
use strictplay_modules::Watch;

use super::Run;
use super::hosts::Host;
use super::scope::Variables;
use crate::playbook::{Play, Prompt, RoleCall, Step};
use crate::problem::{Problem, Result};
use crate::prompt;
use crate::template::{Data, Expression, Scope, Value};
use crate::vars::{Layers, Vars};

#[derive(Default)]
pub struct PlayVars {
    pub own: Vars,
    /// Of every role whose variables are public.
    pub role_defaults: Vars,
    pub role_vars: Vars,
    pub role_names: IndexSet<String>,
}

impl PlayVars {
    pub fn of(play: &Play) -> Self {
        let mut vars = Self { own: Vars::clone(&play.keywords.vars), ..Self::default() };
        play.imports.iter().rev().for_each(|(_, keywords)| vars.own.extend(&keywords.vars));
        play.sections.iter().for_each(|steps| vars.publish_imported(steps));
        vars
    }

    pub fn publish(&mut self, call: &RoleCall) {
        for call in call.with_dependencies() {
            self.role_defaults.extend(&call.role.defaults);
            self.role_vars.extend(&call.role.vars);
        }
        self.role_names.insert(call.role.name.clone());
    }

    /// An imported role's variables are public from the moment that the tasks round it are read.
    pub fn publish_imported(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Task(_) => {}
                Step::Block(block) => [&block.body, &block.rescue, &block.always]
                    .into_iter()
                    .for_each(|steps| self.publish_imported(steps)),
                Step::Role(call) => {
                    call.with_dependencies().into_iter().for_each(|call| self.publish_imported(&call.role.tasks));
                    self.role_names.insert(call.role.name.clone());
                    if call.is_public {
                        self.publish(call);
                    }
                }
            }
        }
    }
}

impl Run {
    /// Until `is_final`, an entry whose name needs a variable that is not known yet is passed over.
    pub(super) fn load_vars_files(&self, play: &Arc<Variables>, hosts: &[Arc<Host>], is_final: bool) -> Result<()> {
        let definition = &play.frame.play.definition;
        let entries: Vec<Data> = definition.vars_files().iter().map(Data::new).collect();
        if is_final && entries.iter().all(|entry| entry.as_plain().is_some()) {
            return Ok(());
        }
        let mut loaded = HashMap::new();
        for host in hosts {
            host.vars.write().play_files = Layers::default();
            let scope = Arc::new(play.on(Arc::clone(host)));
            for (node, entry) in definition.vars_files().iter().zip(&entries) {
                let names = scope.read::<Vec<String>>("vars_files", Some(entry));
                let vars = names.and_then(|names| {
                    let names = names.unwrap_or_default();
                    let read = || {
                        Ok(Arc::clone(
                            &self
                                .project
                                .files
                                .variables(&definition.place.find_vars_file(&names)?, definition.place.strict)?
                                .vars,
                        ))
                    };
                    loaded.entry(names.clone()).or_insert_with(read).clone()
                });
                match vars {
                    Ok(vars) => host.vars.write().play_files.push(&vars),
                    Err(problem) if is_final || entry.as_plain().is_some() => return Err(problem.at(&node.at)),
                    Err(_) => {}
                }
            }
        }
        Ok(())
    }

    pub(super) fn ask_prompts(&self, scope: &Arc<Variables>) -> Result<()> {
        let play = &scope.frame.play;
        for prompt in
            play.definition.prompts.iter().filter(|prompt| self.project.extra_vars.get(&prompt.variable).is_none())
        {
            let answer = scope.draw(&format!("prompt {}", prompt.variable), &mut || self.answer(scope, prompt));
            let mut answer = answer.map_err(|problem| problem.at(&prompt.at))?;
            if prompt.is_private {
                self.project.files.secrets.keep_value(&answer);
            }
            if let Some(scheme) = &prompt.encrypt {
                let mut locals = Vars::default();
                locals.set("answer", answer);
                locals.set("scheme", scheme.trim_end_matches("_crypt"));
                answer = Expression::compile("answer | password_hash(scheme)", &prompt.at)?
                    .evaluate(&scope.with_locals(locals).shared())?;
            }
            play.vars.write().own.set(&prompt.variable, answer);
        }
        Ok(())
    }

    /// Refuses a prompt that nobody could answer.
    pub(super) fn check_prompt(&self, prompt: &Prompt) -> Result<()> {
        if prompt::has_terminal() || prompt.default.is_some() || self.project.extra_vars.get(&prompt.variable).is_some()
        {
            return Ok(());
        }
        let problem = Problem::new(format!("there is no terminal on which to ask for `{}`", prompt.variable));
        Err(problem.at(&prompt.at).hint(format!("give it with `-e {}=VALUE`", prompt.variable)))
    }

    fn answer(&self, scope: &Arc<Variables>, prompt: &Prompt) -> Result<Value> {
        let default = prompt.default.as_ref().map(|default| default.render(&scope.shared())).transpose()?.flatten();
        if !prompt::has_terminal() {
            return if scope.is_strict() { self.check_prompt(prompt) } else { Ok(()) }
                .map(|()| default.unwrap_or_else(|| "".into()));
        }
        let question: String = scope.read("prompt", Some(&prompt.question))?.unwrap_or_default();
        let offered =
            default.as_ref().filter(|_| !prompt.is_private).map(|default| format!(" [{default}]")).unwrap_or_default();
        let ask = |lead: &str| {
            let question = self.project.files.secrets.masked(&format!("{lead}{question}{offered}: "));
            self.setup
                .output
                .while_asking(|| prompt::ask(&question, !prompt.is_private, &Watch::quiet(&self.setup.interrupt)))
        };
        let mut answer = ask("")?;
        while prompt.confirm && ask("confirm ")? != answer {
            answer = ask("they differ; ")?;
        }
        Ok(default.filter(|_| answer.is_empty()).unwrap_or_else(|| answer.into()))
    }
}
