//! Visits every task that can be known without running anything.

use std::collections::HashSet;
use std::sync::Arc;

use strictplay_modules::parameter::Parameters;

use super::builtin::{IncludeRole, IncludeTasks};
use super::{Action, Block, Include, Keywords, Loader, Play, Role, Step, Task};
use crate::problem::{Problem, Result};

/// What is known about the way to a task.
#[derive(Debug, Clone, Default)]
pub struct Path {
    pub tags: Vec<String>,
    pub role: Option<Arc<Role>>,
    pub in_handlers: bool,
    /// In a `rescue` or an `always`.
    pub in_cleanup: bool,
    pub in_include: bool,
    /// Whether an include with a loop or a `when`, its own or handed down, is on the way.
    pub in_conditional_include: bool,
    /// The blocks and imports of tasks round it, the outermost first, since the last include.
    pub blocks: Vec<Arc<Block>>,
    in_conditional_import: bool,
    has_when: bool,
}

impl Path {
    /// What is wrong with the task's module, unless that counts only once the task is reached.
    ///
    /// Ansible looks for the module of an `action` or `local_action` only then, so old playbooks keep dead ones
    /// behind an import's `when`.
    pub fn unknown_module(&self, task: &Task) -> Option<Problem> {
        let is_named_late = || ["action", "local_action"].iter().any(|key| task.node.get(key).is_some());
        let may_be_unreached = self.in_conditional_include || (self.in_conditional_import && is_named_late());
        if may_be_unreached { None } else { task.resolved_action().err() }
    }

    fn under(&self, keywords: &Keywords) -> Self {
        let tags = [&self.tags[..], &keywords.tags].concat();
        Self { tags, has_when: self.has_when || keywords.when.is_some(), ..self.clone() }
    }
}

pub enum Visit<'a> {
    Task(&'a Arc<Task>),
    Block(&'a Arc<Block>),
    Role(&'a Arc<Role>),
    /// The keywords of a play, role call, block or task.
    Keywords(&'a Keywords),
    /// Something wrong in an included file.
    Problem(Problem),
    /// An include whose target depends on variables.
    UnknownInclude,
}

struct Walker<'a> {
    /// `None` leaves includes closed.
    loader: Option<&'a mut Loader>,
    visit: &'a mut dyn FnMut(Visit<'_>, &Path),
    entered: HashSet<(String, bool, bool, bool)>,
}

/// With a loader, it enters includes whose target is written out, each once.
pub fn walk_play(play: &Play, loader: Option<&mut Loader>, visit: &mut dyn FnMut(Visit<'_>, &Path)) {
    let mut walker = Walker { loader, visit, entered: HashSet::new() };
    let outer = play.imports.iter().map(|(_, keywords)| keywords).chain([&play.keywords]);
    let path = outer.fold(Path::default(), |path, keywords| walker.under(&path, keywords));
    play.sections.iter().for_each(|steps| walker.steps(steps, &path));
    walker.steps(&play.handlers, &Path { in_handlers: true, ..path });
}

pub fn walk(steps: &[Step], loader: Option<&mut Loader>, visit: &mut dyn FnMut(Visit<'_>, &Path)) {
    Walker { loader, visit, entered: HashSet::new() }.steps(steps, &Path::default());
}

impl Walker<'_> {
    fn under(&mut self, path: &Path, keywords: &Keywords) -> Path {
        let path = path.under(keywords);
        (self.visit)(Visit::Keywords(keywords), &path);
        path
    }

    fn steps(&mut self, steps: &[Step], path: &Path) {
        for step in steps {
            match step {
                Step::Role(call) => {
                    let mut path = self.under(path, &call.keywords);
                    path.in_conditional_import |= path.has_when;
                    self.role(&call.role, &path);
                }
                Step::Block(block) => {
                    let mut path = self.under(path, &block.keywords);
                    path.in_conditional_import |= block.is_import && path.has_when;
                    path.blocks.push(Arc::clone(block));
                    (self.visit)(Visit::Block(block), &path);
                    self.steps(&block.body, &path);
                    let path = Path { in_cleanup: true, ..path };
                    [&block.rescue, &block.always].into_iter().for_each(|steps| self.steps(steps, &path));
                }
                Step::Task(task) => {
                    let own = self.under(path, &task.keywords);
                    (self.visit)(Visit::Task(task), &own);
                    if let Action::Include(kind, apply) = &task.action {
                        let in_conditional_include =
                            path.in_conditional_include || own.has_when || task.looping.is_some();
                        let inside = Path {
                            in_include: true,
                            in_conditional_include,
                            blocks: Vec::new(),
                            ..self.under(path, apply)
                        };
                        if let Err(problem) = self.include(*kind, task, &inside) {
                            (self.visit)(Visit::Problem(problem.at(&task.at)), &inside);
                        }
                    }
                }
            }
        }
    }

    fn role(&mut self, role: &Arc<Role>, path: &Path) {
        for call in &role.dependencies {
            let path = self.under(path, &call.keywords);
            self.role(&call.role, &path);
        }
        let path = Path { role: Some(Arc::clone(role)), ..path.clone() };
        (self.visit)(Visit::Role(role), &path);
        self.steps(&role.validation, &path);
        self.steps(&role.tasks, &path);
        self.steps(&role.handlers, &Path { in_handlers: true, ..path });
    }

    fn include(&mut self, kind: Include, task: &Task, path: &Path) -> Result<()> {
        let Some(loader) = self.loader.as_deref_mut() else { return Ok(()) };
        let Some(mut fields) = task.arguments.literal() else {
            (self.visit)(Visit::UnknownInclude, path);
            return Ok(());
        };
        let mut is_new = |name: String| {
            self.entered.insert((name, task.place.strict, path.in_conditional_include, path.in_handlers))
        };
        let problems = if kind == Include::Tasks {
            let file = task.place.find_tasks(&IncludeTasks::take(&mut fields)?.file)?;
            if !is_new(file.to_string_lossy().into_owned()) {
                return Ok(());
            }
            let loaded = loader.task_file(&file, &task.place);
            self.steps(&loaded.value, path);
            loaded.problems
        } else {
            let loaded = loader.included_role(&IncludeRole::take(&mut fields)?, &task.place)?;
            if !is_new(format!("{}:{}", loaded.value.path.display(), loaded.value.variant)) {
                return Ok(());
            }
            self.role(&loaded.value, path);
            loaded.problems
        };
        problems.into_iter().for_each(|problem| (self.visit)(Visit::Problem(problem), path));
        Ok(())
    }
}
