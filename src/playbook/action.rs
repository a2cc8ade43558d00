//! Which module a task calls.

use std::sync::Arc;

use strictplay_modules::parameter::FromArgument;
use strictplay_modules::{Definition, Signature, choices};

use super::builtin::{self, Builtin};
use super::{Arguments, Keywords, Loader, Place, Setting, Task};
use crate::condition::Condition;
use crate::digest::Digest;
use crate::plugins::{self, Resolved};
use crate::problem::{Problem, Result};
use crate::template::{self, Data};
use crate::yaml::{Entry, Kind, Node};

#[derive(Debug, Clone)]
pub enum Action {
    Module(&'static Definition),
    /// A module that was written for Ansible.
    Foreign(Arc<plugins::Module>),
    Builtin(Builtin, &'static Signature),
    Assert(Condition),
    Meta(Meta),
    /// With the keywords of its `apply`.
    Include(Include, Arc<Keywords>),
    /// The loader replaces these with what they import.
    Import(Include),
    /// `action: "{{ name }}"`.
    Named(Data),
    /// An error only where it can be reached, and if no role has brought the module by then.
    Unknown(Problem),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Include {
    Tasks,
    Role,
}

choices! {
    pub enum Meta {
        FlushHandlers = "flush_handlers",
        EndHost = "end_host",
        EndRole = "end_role",
        EndBatch = "end_batch",
        EndPlay = "end_play",
        ClearFacts = "clear_facts",
        ClearHostErrors = "clear_host_errors",
        RefreshInventory = "refresh_inventory",
        ResetConnection = "reset_connection",
        Noop = "noop",
    }
}

impl Action {
    /// A module or built-in that needs nothing from the loader.
    pub fn named(name: &str) -> Option<Self> {
        let builtin = builtin::BUILTINS.iter().find(|(_, signature)| signature.answers_to(name));
        let pause = Some(&crate::pause::PAUSE).filter(|pause| pause.signature.answers_to(name));
        let module = || pause.or_else(|| strictplay_modules::find(name)).map(Self::Module);
        builtin.map(|(builtin, signature)| Self::Builtin(*builtin, signature)).or_else(module)
    }

    pub fn signature(&self) -> Option<&'static Signature> {
        match self {
            Self::Module(definition) => Some(&definition.signature),
            Self::Builtin(_, signature) => Some(signature),
            Self::Assert(_) => Some(&builtin::ASSERT),
            Self::Meta(_) => Some(&builtin::META),
            Self::Include(Include::Tasks, _) | Self::Import(Include::Tasks) => Some(&builtin::INCLUDE_TASKS),
            Self::Include(Include::Role, _) | Self::Import(Include::Role) => Some(&builtin::INCLUDE_ROLE),
            Self::Foreign(_) | Self::Named(_) | Self::Unknown(_) => None,
        }
    }

    /// The signature, if every parameter must be in it.
    pub fn closed_signature(&self) -> Option<&'static Signature> {
        self.signature().filter(|_| !matches!(self, Self::Builtin(builtin, _) if builtin.is_open()))
    }

    /// Whether it works on the run itself, and needs no host.
    pub fn only_renders(&self) -> bool {
        matches!(self, Self::Builtin(..) | Self::Assert(_))
    }

    /// Whether running it again, after it finished, could do harm.
    pub fn is_risky_to_repeat(&self, arguments: &super::Rendered) -> bool {
        match self {
            Self::Module(definition) => (definition.is_risky_to_repeat)(arguments.to_fields()),
            Self::Foreign(_) => plugins::host::is_risky_to_repeat(&arguments.to_fields()),
            _ => false,
        }
    }

    /// Whether it is one of the built-ins whose arguments the loader reads, such as `assert`.
    fn is_special(name: &str) -> bool {
        Self::named(name).is_none() && builtin::signature(name).is_some()
    }

    /// For a name that is not built in.
    pub fn unknown(name: &str) -> Problem {
        let problem = Problem::new(format!("there is no module named `{name}`")).code("unknown-module");
        match name.rsplit('.').next().unwrap_or(name) {
            "include" => problem.hint("use `include_tasks` or `import_tasks`"),
            "import_playbook" => problem.hint("`import_playbook` belongs among the plays, not among tasks"),
            short => problem.suggest(short, builtin::signatures().map(Signature::short_name)),
        }
    }

    /// Any module or built-in that a task in `place` can call.
    pub fn find(name: &str, place: &Place) -> Result<Self> {
        let is_replaced = |action: &Self| matches!(action, Self::Module(_)) && plugins::is_in_library(name);
        if let Some(action) = Self::named(name).filter(|action| !is_replaced(action)) {
            return Ok(action);
        }
        if matches!(name.trim_start_matches("ansible.builtin."), "include" | "import_playbook") {
            return Err(Self::unknown(name));
        }
        if Self::is_special(name) {
            return Err(Problem::new(format!("`{name}` cannot be named by a template")));
        }
        let built_in: Vec<&str> = builtin::signatures().map(Signature::short_name).collect();
        Ok(match plugins::find_module(name, &place.collections, &built_in)? {
            Resolved::Native(definition) => Self::Module(definition),
            Resolved::Foreign(module) => Self::Foreign(module),
        })
    }
}

impl Task {
    /// Its action, now that more roles may have brought their modules.
    pub fn resolved_action(&self) -> Result<Action> {
        match &self.action {
            Action::Unknown(first) => {
                Action::find(&self.module, &self.place).map_err(|now| first.at.iter().fold(now, Problem::at))
            }
            known => Ok(known.clone()),
        }
    }
}

impl Loader {
    /// The module's name, what it is, its arguments, and the task's shape.
    pub(super) fn action(
        &mut self,
        task: &Node,
        keywords: &mut Keywords,
        place: &Place,
    ) -> Result<(String, Action, Arguments, Digest)> {
        let entry = self.action_entry(task)?;
        if entry.name() == "local_action" {
            keywords.settings.push((Setting::DelegateTo, Data::plain("localhost")));
        }
        let (name, value) = match entry.name() {
            "action" | "local_action" => split_action(&entry.value)?,
            _ => (entry.key.clone(), entry.value.clone()),
        };
        let module = name.text("a module's name")?;
        let is_special = template::is_template(&module) || Action::is_special(&module);
        let found = (!is_special)
            .then(|| Action::find(&module, place).unwrap_or_else(|problem| Action::Unknown(problem.at(&name.at))));
        let signature = found.as_ref().map_or_else(|| builtin::signature(&module), Action::signature);
        let mut arguments = Arguments::parse(&module, signature, &value, task.get("args"))?;
        for name in ["ready_when", "abort_when"].into_iter().filter(|_| module.ends_with("k8s_wait")) {
            self.problems.extend(arguments.make_condition(name, place.strict)?);
        }
        let kind = if module.ends_with("_role") { Include::Role } else { Include::Tasks };
        let action = match signature.map(Signature::short_name) {
            Some("import_tasks" | "import_role") => Action::Import(kind),
            Some("include_tasks" | "include_role") => {
                Action::Include(kind, Arc::new(self.applied(&mut arguments, place)?))
            }
            Some("assert") => {
                let that = arguments.remove("that").map(|that| self.condition(&that, place)).transpose()?.flatten();
                Action::Assert(
                    that.ok_or_else(|| Problem::new("`assert` needs a condition under `that`").at(&name.at))?,
                )
            }
            Some("meta") => {
                let word = arguments.remove("free_form").map(|word| template::to_json(&word.to_value()));
                let meta = Meta::from_argument(word.unwrap_or_default());
                Action::Meta(meta.map_err(|why| Problem::new(format!("`meta`: {why}")).at(&value.at))?)
            }
            _ => found.unwrap_or_else(|| Action::Named(self.data(&name))),
        };
        self.problems.extend(arguments.check(&action, &name.at, place.strict));
        let short = signature.map_or(module.as_str(), |signature| signature.short_name());
        let written = [short.into(), value.to_value(), task.get("args").map(Node::to_value).unwrap_or_default()];
        Ok((module, action, arguments, Digest::of_values(&written)))
    }

    /// The one entry that is no keyword. Any others are reported as misspelt keywords.
    fn action_entry<'a>(&mut self, task: &'a Node) -> Result<&'a Entry> {
        let is_candidate =
            |entry: &&Entry| !Task::is_keyword(entry.name()) || matches!(entry.name(), "action" | "local_action");
        let candidates: Vec<&Entry> = task.map("a task")?.iter().filter(is_candidate).collect();
        if let [only] = candidates[..] {
            return Ok(only);
        }
        let signature = |entry: &Entry| builtin::signature(entry.name());
        let keywords = || Keywords::names().chain(Task::KEYWORDS);
        let is_slip = |entry: &Entry| crate::spelling::closest(entry.name(), keywords()).is_some();
        let chosen = candidates.iter().min_by_key(|entry| (signature(entry).is_none(), is_slip(entry))).copied();
        let chosen = chosen.ok_or_else(|| {
            Problem::new("this task names no module").hint("check the indentation of the lines below it")
        })?;
        for other in candidates.iter().filter(|other| !std::ptr::eq(**other, chosen)) {
            let (name, module) = (other.key.to_value().to_string(), chosen.name());
            let is_parameter = signature(chosen).is_some_and(|signature| {
                (signature.parameters)().iter().any(|parameter| parameter.names().any(|known| known == name))
            });
            let problem = match signature(other) {
                _ if is_parameter => {
                    Problem::new(format!("a task has no keyword `{name}`")).hint(format!("indent it under `{module}`"))
                }
                Some(_) => Problem::new(format!("this task names two modules, `{module}` and `{name}`"))
                    .hint("start each task with `-`"),
                None => Problem::new(format!("a task has no keyword `{name}`")).suggest(&name, keywords()),
            };
            self.problems.push(problem.at(&other.key.at));
        }
        Ok(chosen)
    }

    fn applied(&mut self, arguments: &mut Arguments, place: &Place) -> Result<Keywords> {
        let Some(apply) = arguments.remove("apply") else { return Ok(Keywords::default()) };
        let entries = apply.map("`apply`")?;
        self.refuse_unknown_keys(entries, "`apply`", &["name"]);
        Ok(self.keywords(entries, place))
    }
}

/// `action: copy src=a` and `action: {module: copy, src: a}`, as a name and its arguments.
fn split_action(node: &Node) -> Result<(Node, Node)> {
    let line = if node.as_map().is_some() { node.get("module") } else { Some(node) };
    let line = line.ok_or_else(|| Problem::new("`action` needs a `module`").at(&node.at))?;
    let text = line.text("`action`")?;
    let text = text.trim();
    let from = if text.starts_with("{{") { text.find("}}").unwrap_or(0) } else { 0 };
    let (name, rest) = text.split_at(text[from..].find(char::is_whitespace).map_or(text.len(), |space| from + space));
    let arguments = match node.as_map() {
        Some(entries) if rest.is_empty() => {
            let others = entries.iter().filter(|entry| entry.name() != "module").cloned().collect();
            node.get("args").cloned().unwrap_or(Node { kind: Kind::Map(others), at: node.at.clone() })
        }
        _ => Node::scalar(rest.trim_start(), &line.at),
    };
    Ok((Node::scalar(name, &line.at), arguments))
}
