//! Which hosts and tasks were asked for, and whether each request selected anything.

use std::collections::HashMap;
use std::sync::Arc;

use super::scope::Variables;
use super::{Options, Run};
use crate::event::TaskInfo;
use crate::playbook::{Action, TagFilter, Task, builtin::Builtin};
use crate::problem::{Problem, Result};
use crate::spelling;
use crate::template::{Data, is_template};

pub struct Progress {
    /// The `--start-at-task` that has not been reached.
    pub seeking: Option<String>,
    /// The `resume --from` that has not been reached.
    pub from: Option<String>,
    unused_tags: Vec<String>,
    /// The variables that tasks before `--start-at-task` would have set, each with its task.
    skipped_variables: HashMap<String, String>,
}

impl Progress {
    pub fn new(options: &Options, from: Option<String>) -> Self {
        let unused_tags =
            options.tags.only.iter().filter(|tag| !TagFilter::SPECIAL.contains(&tag.as_str())).cloned().collect();
        Self { seeking: options.start_at_task.clone(), from, unused_tags, skipped_variables: HashMap::new() }
    }

    pub fn note_tags(&mut self, tags: &[String]) {
        self.unused_tags.retain(|tag| !tags.contains(tag));
    }

    pub fn note_skipped(&mut self, task: &Task) {
        let facts = task.arguments.named.iter().filter(|_| matches!(task.action, Action::Builtin(Builtin::SetFact, _)));
        let names = facts.map(|fact| fact.name.as_str()).chain(task.register.as_deref());
        self.skipped_variables.extend(
            names.map(|name| (name.to_owned(), format!("\"{}\" ({})", task.spelt_name(), task.at.file_and_line()))),
        );
    }

    pub fn explain(&self, problem: Problem) -> Problem {
        match problem.undefined.as_ref().and_then(|name| self.skipped_variables.get(name)) {
            Some(task) => problem.hint(format!(
                "{task} sets it, and --start-at-task skipped that task; `strictplay resume` goes on with earlier results restored"
            )),
            None => problem,
        }
    }
}

/// Whether `wanted` is the task's name with or without its role, a glob of it, or its `file:line`.
pub fn names_task(wanted: &str, name: &str, at: &str) -> bool {
    let names = [name, name.split_once(" : ").map_or(name, |(_, own)| own)];
    let glob = wanted
        .contains('*')
        .then(|| fancy_regex::Regex::new(&format!("^{}", crate::inventory::glob_as_regex(wanted))).ok())
        .flatten();
    wanted == at
        || names
            .into_iter()
            .any(|name| name == wanted || glob.as_ref().is_some_and(|glob| glob.is_match(name).unwrap_or(false)))
}

impl Run {
    /// Whether the task is at or after `--start-at-task`.
    pub(super) fn has_reached(&self, info: &TaskInfo, task: &Task) -> bool {
        let mut selection = self.selection.lock();
        let is_named = |wanted: &mut String| names_task(wanted, &info.name, &info.at) || *wanted == task.spelt_name();
        selection.seeking.take_if(is_named);
        if let Some(replay) = &self.setup.replay
            && !replay.has_started()
            && selection.from.take_if(is_named).is_some()
        {
            replay.start_from(info.task);
        }
        selection.seeking.is_none()
    }

    /// The play's pattern, and the hosts that it and `--limit` select.
    pub(super) fn hosts_of_play(&self, scope: &Arc<Variables>) -> Result<(String, Vec<Arc<str>>)> {
        let node = &scope.frame.play.definition.hosts;
        let terms = Data::new(node).render(&scope.shared())?.unwrap_or_default();
        let mut pattern = Vec::new();
        crate::secrets::for_each_text(&terms, &mut |term| pattern.push(term.to_owned()));
        let pattern = if terms.is_number() { terms.to_string() } else { pattern.join(",") };
        let select = |inventory: &crate::inventory::Inventory| {
            let mut selection = inventory.select(&pattern)?;
            inventory.refuse_slips(&selection)?;
            if let Some(limit) = &self.options().limit {
                let allowed: std::collections::HashSet<_> = inventory.select(limit)?.hosts.into_iter().collect();
                // `all:!x` and `!x` do not mean to leave out this machine, though it is in no group.
                let is_wide = limit.starts_with('!') || limit.split([':', ',']).next() == Some("all");
                let is_implicit = |host: &Arc<str>| {
                    is_wide && !inventory.hosts.contains_key(host) && !limit.contains(&format!("!{host}"))
                };
                selection.hosts.retain(|host| allowed.contains(host) || is_implicit(host));
            }
            Ok(selection.hosts)
        };
        let hosts = self.hosts.inventory(select).map_err(|problem: Problem| problem.at(&node.at))?;
        Ok((pattern, hosts))
    }

    /// Each play's pattern and hosts, as far as they can be known before the run.
    pub fn planned_hosts(self: &Arc<Self>) -> Vec<Result<(String, Vec<Arc<str>>)>> {
        let hosts_of = |(index, play)| {
            let scope = self.open_play(index, play);
            self.load_vars_files(&scope, std::slice::from_ref(&scope.host), false)?;
            let (pattern, names) = self.hosts_of_play(&scope)?;
            names.iter().try_for_each(|name| self.hosts.inventory_vars(&self.hosts.get(name)).map(drop))?;
            Ok((pattern, names))
        };
        self.project.plays.iter().enumerate().map(hosts_of).collect()
    }

    /// What would make the run do less than was asked, and can be seen before it starts.
    pub fn refusals(self: &Arc<Self>, asks_prompts: bool) -> Vec<Problem> {
        let (options, survey, plays) = (self.options(), &self.project.survey, &self.project.plays);
        let is_certain = |index: usize, problem: &Problem| {
            let is_literal = Data::new(&plays[index].hosts).as_plain().is_some();
            let may_be_added = survey.first_to_change_inventory.is_some_and(|first| first < index);
            (is_literal || problem.code.is_some()) && !(may_be_added && problem.code == Some("misspelt-host"))
        };
        let planned = self.planned_hosts().into_iter().enumerate();
        let mut problems: Vec<Problem> =
            planned.filter_map(|(index, hosts)| hosts.err().filter(|problem| is_certain(index, problem))).collect();
        problems.extend(std::mem::take(&mut self.state.lock().errors));
        let prompts = plays.iter().filter(|play| play.place.strict && asks_prompts).flat_map(|play| &play.prompts);
        problems.extend(prompts.filter_map(|prompt| self.check_prompt(prompt).err()));
        if survey.first_to_change_inventory.is_none() {
            problems.extend(self.empty_limit_terms());
        }
        let is_unknown = |tag: &&String| !survey.tags.contains(*tag) && !TagFilter::SPECIAL.contains(&tag.as_str());
        for tag in options.tags.only.iter().filter(is_unknown) {
            let is_slip = survey.tags.iter().any(|known| spelling::is_one_slip(tag, known));
            problems.extend((is_slip || !survey.is_partial).then(|| unused_tag(tag).suggest(tag, &survey.tags)));
        }
        for tag in options.tags.skip.iter().filter(is_unknown) {
            let known = survey.tags.iter().find(|known| spelling::is_one_slip(tag, known));
            problems.extend(known.map(|known| {
                Problem::new(format!("--skip-tags: no task has the tag `{tag}`"))
                    .hint(format!("did you mean `{known}`?"))
            }));
        }
        if let Some(wanted) =
            options.start_at_task.as_ref().filter(|wanted| !survey.is_partial && !wanted.contains(':'))
            && !survey.task_names.iter().any(|name| is_template(name) || names_task(wanted, name, ""))
        {
            problems.push(self.no_such_task("--start-at-task", wanted));
        }
        problems
    }

    /// The same, for what only the end of the run shows.
    pub(super) fn shortfalls(&self) -> Vec<Problem> {
        let selection = self.selection.lock();
        let mut problems = self.empty_limit_terms();
        problems.extend(selection.seeking.iter().map(|wanted| self.no_such_task("--start-at-task", wanted)));
        problems.extend(selection.unused_tags.iter().map(|tag| unused_tag(tag)));
        if problems.is_empty() && !self.state.lock().has_run_a_task {
            let hint = match self.options().inventories[..] {
                [] => "with no inventory, only `hosts: localhost` matches; pass one with -i",
                _ => "check each play's `hosts`, and any --limit, --tags and --skip-tags",
            };
            problems.push(Problem::new("no task ran").hint(hint));
        }
        problems
    }

    /// Refuses a `resume --from` that did not name a task before the one at which resume starts anyway.
    pub fn unreached_from(&self) -> Option<Problem> {
        let wanted = self.selection.lock().from.clone()?;
        let problem =
            Problem::new(format!("--from: no task named `{wanted}` comes at or before the one where resume starts"));
        Some(problem.suggest(&wanted, &self.project.survey.task_names))
    }

    fn no_such_task(&self, flag: &str, wanted: &str) -> Problem {
        let names = &self.project.survey.task_names;
        if names.iter().any(|name| names_task(wanted, name, "")) {
            return Problem::new(format!("{flag}: the run does not come to the task `{wanted}`"))
                .hint("--tags or --skip-tags leaves it out, its play has no hosts, or its include is skipped");
        }
        Problem::new(format!("{flag}: no task is named `{wanted}`")).suggest(wanted, names)
    }

    fn empty_limit_terms(&self) -> Vec<Problem> {
        let Some(limit) = &self.options().limit else { return Vec::new() };
        self.hosts.inventory(|inventory| match inventory.select(limit) {
            Err(problem) => vec![problem],
            Ok(selection) => {
                let is_wrong =
                    |(term, excludes): &&(String, bool)| !excludes || !inventory.groups.contains_key(term.as_str());
                let problem = |(term, _): &(String, bool)| {
                    Problem::new(format!("--limit: `{term}` selects no host")).suggest(term, inventory.names())
                };
                selection.empty_terms.iter().filter(is_wrong).map(problem).collect()
            }
        })
    }

    /// A host's variables in the first play that has it: each name, with its definitions, the winning one first.
    pub fn explain_variables(self: &Arc<Self>, host: &str) -> Result<Vec<super::Explained>> {
        let planned = self.planned_hosts();
        let has_it = |hosts: &Result<(String, Vec<Arc<str>>)>| {
            hosts.as_ref().is_ok_and(|(_, names)| names.iter().any(|name| &**name == host))
        };
        let index = planned.iter().position(has_it).ok_or_else(|| {
            let problem = planned.iter().find_map(|hosts| hosts.as_ref().err().cloned());
            problem.unwrap_or_else(|| {
                self.hosts.inventory(|inventory| {
                    Problem::new(format!("no play runs on `{host}`")).suggest(host, inventory.names())
                })
            })
        })?;
        let (play, host) = (self.open_play(index, &self.project.plays[index]), self.hosts.get(host));
        self.load_vars_files(&play, std::slice::from_ref(&host), false)?;
        let scope = Arc::new(play.on(host));
        let mut found = std::collections::BTreeMap::<String, Vec<_>>::new();
        scope.layers(&mut |layer, vars| {
            vars.iter().for_each(|(name, variable)| {
                found.entry(name.to_owned()).or_default().push((layer, variable.at.clone()))
            });
            None::<()>
        });
        let value = |name: &str| {
            crate::template::Scope::variable(&*scope, name).map_or(Ok(None), |data| data.render(&scope.shared()))
        };
        Ok(found
            .into_iter()
            .map(|(name, definitions)| super::Explained { value: value(&name), name, definitions })
            .collect())
    }
}

fn unused_tag(tag: &str) -> Problem {
    Problem::new(format!("--tags: `{tag}` selects no task"))
        .hint("a task inside an include runs only if the include has the tag too; check also --skip-tags, and that its play has hosts")
}
