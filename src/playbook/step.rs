//! The things that a list of tasks holds.

use std::sync::Arc;

use strictplay_modules::parameter::Parameters;

use super::builtin::{IncludeRole, IncludeTasks};
use super::keywords::literal;
use super::{Action, Include, Keywords, Loader, Place, RoleCall, Task};
use crate::problem::{Problem, Result};
use crate::source::Position;
use crate::template::Data;
use crate::yaml::Node;

pub type Steps = Arc<[Step]>;

#[derive(Debug, Clone)]
pub enum Step {
    Task(Arc<Task>),
    Block(Arc<Block>),
    Role(Arc<RoleCall>),
}

/// A `block`, or the tasks of an `import_tasks`.
#[derive(Debug)]
pub struct Block {
    pub at: Position,
    /// The block or the import as it was written.
    pub node: Node,
    pub is_import: bool,
    pub keywords: Keywords,
    pub body: Steps,
    pub rescue: Steps,
    pub always: Steps,
    pub retries: Option<Data>,
    pub delay: Option<Data>,
}

impl Block {
    pub const KEYWORDS: [&str; 6] = ["name", "block", "rescue", "always", "retries", "delay"];
}

impl Loader {
    pub(super) fn steps(&mut self, node: &Node, what: &str, place: &Place) -> Steps {
        let items = self.report(node.list(what)).unwrap_or_default();
        let read = |item: &Node| {
            let step = self.step(item, place).map_err(|problem| problem.at(&item.at));
            self.report(step)
        };
        items.iter().filter(|item| !item.is_null()).filter_map(read).collect()
    }

    fn step(&mut self, node: &Node, place: &Place) -> Result<Step> {
        let entries = node.map("a task")?;
        let place = self.inside(node, place);
        let keywords = self.keywords(entries, &place);
        let place = place.with_vars(&keywords.vars);
        if ["block", "rescue", "always"].iter().any(|section| node.get(section).is_some()) {
            return self.block(node, keywords, &place);
        }
        let known = self.problems.len();
        let task = self.task(node, keywords, &place)?;
        self.defer_if_lenient(known, &place);
        match task.action {
            Action::Import(_) if task.looping.is_some() => {
                Err(Problem::new("an import cannot loop").hint("use `include_tasks` or `include_role`"))
            }
            Action::Import(kind) => self.import(kind, task),
            _ => Ok(Step::Task(Arc::new(task))),
        }
    }

    fn block(&mut self, node: &Node, keywords: Keywords, place: &Place) -> Result<Step> {
        self.refuse_unknown_keys(node.map("a block")?, "a block", &Block::KEYWORDS);
        if node.get("block").is_none() {
            return Err(Problem::new("`rescue` and `always` need a `block` beside them").hint("check the indentation"));
        }
        let mut section =
            |name| node.get(name).map(|steps| self.steps(steps, &format!("`{name}`"), place)).unwrap_or_default();
        let (body, rescue, always) = (section("block"), section("rescue"), section("always"));
        let mut number =
            |name| node.get(name).map(|value| literal::<f64>(name, value).map(|()| self.data(value))).transpose();
        let (retries, delay) = (number("retries")?, number("delay")?);
        Ok(Step::Block(Arc::new(Block {
            at: node.at.clone(),
            node: node.clone(),
            is_import: false,
            keywords,
            body,
            rescue,
            always,
            retries,
            delay,
        })))
    }

    fn import(&mut self, kind: Include, task: Task) -> Result<Step> {
        let Task { at, node, keywords, place, arguments, .. } = task;
        let mut fields = strictplay_modules::Fields::new();
        for argument in &arguments.named {
            fields.insert(argument.name.clone(), self.early_text(&argument.value, &place)?.into());
        }
        if kind == Include::Role {
            let mut wanted = IncludeRole::take(&mut fields)?;
            wanted.public.get_or_insert(self.are_roles_public()?);
            let role = self.role(&wanted, &place)?;
            return Ok(Step::Role(Arc::new(RoleCall::of_task(at, role, keywords, &wanted))));
        }
        let path = place.find_tasks(&IncludeTasks::take(&mut fields)?.file)?;
        let loaded = self.importing(&path, |loader| loader.task_file(&path, &place))?;
        self.problems.extend(loaded.problems);
        let (rescue, always, retries, delay) = Default::default();
        Ok(Step::Block(Arc::new(Block {
            at,
            node,
            is_import: true,
            keywords,
            body: loaded.value,
            rescue,
            always,
            retries,
            delay,
        })))
    }
}
