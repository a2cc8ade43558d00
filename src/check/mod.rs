//! `strictplay check`: all that a run would refuse, and warnings of failures that a playbook hides.

mod discover;
mod finding;
mod format;
mod ignored;
mod mentions;
mod placed;
mod rules;
mod run_once;
mod versions;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use discover::{Kind, Tree, yaml_files};
pub use finding::Finding;
pub use format::{json, sarif, text};

use self::mentions::Mentions;
use self::placed::Placed;
use crate::config::Config;
use crate::files::Files;
use crate::playbook::{Loader, Place, Setting, Visit, preflight, walk, walk_play};
use crate::problem::{self, Problem};
use crate::vars::Vars;

/// What is missing only if the file is ever reached.
const MAY_BE_UNREACHED: [&str; 5] =
    ["unknown-module", "missing-collection", "missing-ansible", "missing-role", "unsupported-plugin"];

/// What a test's harness may supply.
const MAY_BE_SUPPLIED: [&str; 3] = ["missing-collection", "missing-playbook", "missing-role"];

pub struct Checker {
    loader: Loader,
    files: Arc<Files>,
    mentions: Mentions,
    errors: Vec<Problem>,
    warnings: Vec<Problem>,
    /// The files that have been read in the place where they are used.
    reached: HashSet<PathBuf>,
    seen: HashSet<(PathBuf, usize)>,
    /// Each task once. What they read and define is judged when all are known.
    tasks: Vec<Placed>,
    /// The warning for each `run_once` task. One play in which the task is right withdraws it.
    run_once: HashMap<(PathBuf, usize), Option<Problem>>,
}

impl Checker {
    /// `context` are further files in which variables may be defined or read.
    pub fn check(
        tree: &Tree,
        context: &[PathBuf],
        files: Arc<Files>,
        config: Arc<Config>,
        extra_vars: Arc<Vars>,
    ) -> Vec<Finding> {
        let mentions = Mentions::of(tree.neighbours.iter().chain(context), &extra_vars);
        for (name, folder) in &tree.collections {
            crate::plugins::search::add_checkout(name.clone(), folder.clone());
        }
        let loader = Loader::new(Arc::clone(&files), config, extra_vars).only_reading();
        let (errors, warnings, reached, seen, tasks, run_once) = Default::default();
        let mut checker = Self { loader, files, mentions, errors, warnings, reached, seen, tasks, run_once };
        let of_kind = |wanted: fn(&Kind) -> bool| tree.files.iter().filter(move |file| wanted(&file.kind));
        of_kind(|kind| *kind == Kind::Playbook).for_each(|file| checker.playbook(&file.path));
        of_kind(|kind| matches!(kind, Kind::Tasks { is_entry: true })).for_each(|file| checker.tasks(&file.path, true));
        of_kind(|kind| matches!(kind, Kind::Tasks { is_entry: false }))
            .for_each(|file| checker.tasks(&file.path, false));
        of_kind(|kind| *kind == Kind::Variables).for_each(|file| checker.variables(&file.path));
        checker.judge_variables(tree);
        checker.warnings.extend(tree.files.iter().flat_map(versions::read_as_numbers));
        checker.warnings.extend(checker.run_once.into_values().flatten());
        checker.errors.retain(|problem| !crate::template::is_found_since(problem));
        let errors = problem::in_order(checker.errors);
        let is_new = |warning: &Problem| {
            !errors.iter().any(|error| {
                error.message == warning.message
                    && error.at.as_ref().map(ToString::to_string) == warning.at.as_ref().map(ToString::to_string)
            })
        };
        let warnings: Vec<Problem> = problem::in_order(checker.warnings).into_iter().filter(is_new).collect();
        let all = errors
            .iter()
            .map(|error| Finding::new(error.clone(), true))
            .chain(warnings.into_iter().map(|warning| Finding::new(warning, false)));
        all.filter(|finding| !finding.is_silenced()).collect()
    }

    fn playbook(&mut self, path: &Path) {
        let loaded = self.loader.playbook(&path.to_string_lossy());
        let is_test = discover::is_test_playbook(path);
        let survey = preflight(&loaded.value, &mut self.loader);
        for problem in loaded.problems.into_iter().chain(survey.problems).chain(survey.included_problems) {
            self.report(is_test && problem.code.is_some_and(|code| MAY_BE_SUPPLIED.contains(&code)), problem);
        }
        for play in &loaded.value {
            let mut visits = Vec::new();
            walk_play(play, Some(&mut self.loader), &mut |visit, path| visits.extend(Owned::of(&visit, path)));
            self.judge(visits, Some(&play.spelt_hosts()));
        }
    }

    /// A file that no playbook reaches by a literal name.
    fn tasks(&mut self, path: &Path, is_entry: bool) {
        if self.reached.contains(path) {
            return;
        }
        let role = discover::role_of(path);
        let base = role
            .as_deref()
            .and_then(Path::parent)
            .filter(|folder| folder.ends_with("roles"))
            .or(Some(path))
            .and_then(Path::parent);
        let mut place = Place::new(base.unwrap_or(path));
        role.iter().map(AsRef::as_ref).chain([&*place.playbook_dir]).for_each(crate::plugins::search::add);
        place.role = role.map(Into::into);
        let loaded = self.loader.task_file(path, &place);
        let (mut problems, mut visits) = (loaded.problems, Vec::new());
        walk(&loaded.value, Some(&mut self.loader), &mut |visit, path| {
            visits.extend(Owned::of(&visit, path));
            match visit {
                Visit::Task(task) => problems.extend(path.unknown_module(task)),
                Visit::Problem(problem) => problems.push(problem),
                _ => {}
            }
        });
        for problem in problems {
            // Its playbook, if it has one, may supply the variables and folders that it needs.
            let is_uncertain = problem.undefined.is_some()
                || (!is_entry && problem.code.is_some_and(|code| MAY_BE_UNREACHED.contains(&code)));
            self.report(is_uncertain, problem);
        }
        self.judge(visits, None);
    }

    fn report(&mut self, is_uncertain: bool, problem: Problem) {
        let is_warning = is_uncertain || problem.code == Some("unchecked-import");
        if is_warning { &mut self.warnings } else { &mut self.errors }.push(problem);
    }

    fn variables(&mut self, path: &Path) {
        let is_reached_leniently = discover::role_of(path).is_some_and(|role| self.reached.contains(&role));
        match self.files.variables(path, !is_reached_leniently) {
            // A template in a variable fails only the task that reads it.
            Ok(file) => self.warnings.extend(file.vars.iter().flat_map(|(_, variable)| variable.data.check())),
            Err(problem) => self.errors.push(problem),
        }
    }

    /// `hosts` is the play's pattern, if there is a play.
    fn judge(&mut self, visits: Vec<Owned>, hosts: Option<&str>) {
        for visit in visits {
            let at = match &visit {
                Owned::Task(placed) => &placed.task.at,
                Owned::Block(block) => &block.at,
            };
            let key = (at.source.path.clone(), at.offset);
            if let Owned::Task(placed) = &visit
                && placed.flag(Setting::RunOnce).is_some()
                && (hosts.is_some() || !self.seen.contains(&key))
            {
                let found = run_once::with_host_condition(placed, hosts);
                self.run_once
                    .entry(key.clone())
                    .and_modify(|known| *known = known.take().and(found.clone()))
                    .or_insert(found);
            }
            if !self.seen.insert(key) {
                continue;
            }
            self.reached.insert(at.source.path.clone());
            match visit {
                Owned::Block(block) => self.warnings.extend(rules::rescue_only_prints(&block)),
                Owned::Task(placed) => {
                    let task = &placed.task;
                    self.reached.extend(task.place.role.as_deref().map(Path::to_owned));
                    self.mentions.add(&task.at.source.path, &task.at.source.text);
                    self.warnings.extend(rules::hidden_by_failed_when(task));
                    self.tasks.push(placed);
                }
            }
        }
    }

    fn judge_variables(&mut self, tree: &Tree) {
        let distant_roles = self.loader.role_folders().filter(|role| !tree.holds(role));
        distant_roles.flat_map(discover::text_files).for_each(|file| self.mentions.read(&file));
        for placed in &self.tasks {
            self.warnings.extend(ignored::unread_result(placed, &self.mentions));
            self.warnings.extend(rules::defined_nowhere(&placed.task, &mut self.mentions));
        }
    }
}

/// A visit that outlives the walk, which holds the loader.
enum Owned {
    Task(Placed),
    Block(Arc<crate::playbook::Block>),
}

impl Owned {
    fn of(visit: &Visit<'_>, path: &crate::playbook::Path) -> Option<Self> {
        match visit {
            Visit::Task(task) => Some(Self::Task(Placed::new(task, path))),
            Visit::Block(block) => Some(Self::Block(Arc::clone(block))),
            _ => None,
        }
    }
}
