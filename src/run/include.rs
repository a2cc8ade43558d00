//! `include_tasks` and `include_role`: each host works out what it includes, and those that agree go in together.

use std::collections::HashMap;
use std::sync::Arc;

use strictplay_modules::Fields;
use strictplay_modules::parameter::Parameters;

use super::Run;
use super::frame::Frame;
use super::hosts::{self, Host};
use super::job::{Item, Job};
use super::selection::names_task;
use crate::digest::Digest;
use crate::event::Event;
use crate::limits;
use crate::playbook::builtin::{IncludeRole, IncludeTasks};
use crate::playbook::{Include, Keywords, Loaded, Rendered, RoleCall, Setting, Step, Steps, Task, Visit, walk};
use crate::problem::{self, Problem, Result};
use crate::template::{self, Value};
use crate::vars::Vars;

struct Inclusion<'a> {
    arguments: Fields,
    loop_vars: Arc<Vars>,
    label: Option<String>,
    jobs: Vec<&'a Job>,
}

impl Run {
    pub(super) fn include(self: &Arc<Self>, kind: Include, apply: &Keywords, jobs: &[Job], outer: &Frame) {
        let is_once = jobs.first().is_some_and(|job| job.scope(None).flag(Setting::RunOnce).unwrap_or(false));
        let (mut inclusions, mut places) = (Vec::<Inclusion<'_>>::new(), HashMap::<Digest, Vec<usize>>::new());
        for job in jobs.iter().take(if is_once { 1 } else { usize::MAX }) {
            // A host's own items keep their order, so it joins no inclusion before its last.
            let mut earliest = 0;
            for (key, inclusion) in wanted_by(job).map_err(|problem| job.fail(problem)).unwrap_or_default() {
                let known = places.entry(key).or_default();
                let index = known.get(known.partition_point(|index| *index < earliest)).copied().unwrap_or_else(|| {
                    known.push(inclusions.len());
                    inclusions.push(inclusion);
                    inclusions.len() - 1
                });
                inclusions[index].jobs.push(job);
                earliest = index + 1;
            }
        }
        let loaded: Vec<_> =
            inclusions.iter().filter_map(|inclusion| self.open(kind, apply, inclusion, outer)).collect();
        for (steps, frame, hosts) in loaded {
            self.steps(&steps, &frame, &hosts);
        }
    }

    fn open(
        self: &Arc<Self>,
        kind: Include,
        apply: &Keywords,
        inclusion: &Inclusion<'_>,
        outer: &Frame,
    ) -> Option<(Steps, Frame, Vec<Arc<Host>>)> {
        let jobs: Vec<&Job> = inclusion.jobs.iter().copied().filter(|job| job.host.is_active()).collect();
        let (first, hosts) = (jobs.first()?, jobs.iter().map(|job| Arc::clone(&job.host)).collect::<Vec<_>>());
        let (target, steps) = match self.load(kind, &first.task, inclusion.arguments.clone(), outer) {
            Ok(loaded) => loaded,
            Err(problem) => {
                jobs.iter().for_each(|job| job.fail(problem.clone()));
                return None;
            }
        };
        let mut frame = outer.under(apply);
        frame.parameters.push(&first.task.keywords.vars);
        frame.loop_vars.push(&inclusion.loop_vars);
        frame.set(Setting::NoLog, apply.setting(Setting::NoLog).or(first.frame.setting(Setting::NoLog)).cloned());
        frame.chain.extend((kind == Include::Tasks).then(|| first.task.at.clone()));
        self.register_imported_handlers(&steps, &frame);
        frame.play.vars.write().publish_imported(&steps);
        let restored = hosts.iter().all(|host| self.is_replaying(&host.name));
        self.emit(Event::Included {
            task: first.info.task,
            target,
            hosts: hosts::names(&hosts),
            item: inclusion.label.clone(),
            restored,
        });
        Some((steps, frame, hosts))
    }

    fn load(&self, kind: Include, task: &Task, mut arguments: Fields, outer: &Frame) -> Result<(String, Steps)> {
        if outer.chain.len() >= limits::INCLUDE_DEPTH {
            return Err(Problem::new(format!("includes are nested past the limit of {}", limits::INCLUDE_DEPTH)));
        }
        let mut loader = self.project.loader.lock();
        let (target, Loaded { value, problems }) = if kind == Include::Tasks {
            let path = task.place.find_tasks(IncludeTasks::take(&mut arguments)?.file.trim())?;
            (crate::source::display(&path), loader.task_file(&path, &task.place))
        } else {
            let mut wanted = IncludeRole::take(&mut arguments)?;
            wanted.public.get_or_insert(false);
            let Loaded { value, problems } = loader.included_role(&wanted, &task.place)?;
            let call = RoleCall::of_task(task.at.clone(), value, Keywords::default(), &wanted);
            (wanted.name, Loaded { value: [Step::Role(Arc::new(call))].into(), problems })
        };
        // It is too late to refuse the run, so a bad template in a task that is skipped need not end it.
        let mut problems = problem::in_order(problems)
            .into_iter()
            .filter(|problem| !problem.recurs && problem.missing_plugin.is_none());
        let Some(first) = problems.next() else { return Ok((target, value)) };
        Err(problems
            .fold(first, |first, other| other.at.iter().fold(first, |first, at| first.related(at, &other.message))))
    }

    /// Whether a task before `--start-at-task` is an include that the start could be in. Notes what is skipped.
    pub(super) fn leads_to_start(&self, task: &Arc<Task>) -> bool {
        let (mut selection, mut leads) = (self.selection.lock(), false);
        let wanted = selection.seeking.clone().unwrap_or_default();
        walk(&[Step::Task(Arc::clone(task))], Some(&mut self.project.loader.lock()), &mut |visit, path| match visit {
            Visit::Task(inner) if !path.in_handlers => {
                let name = path
                    .role
                    .iter()
                    .map(|role| role.name.clone())
                    .chain([inner.spelt_name()])
                    .collect::<Vec<_>>()
                    .join(" : ");
                let may_be = template::is_template(&name)
                    || names_task(&wanted, &name, &inner.at.file_and_line())
                    || wanted.ends_with(&format!(" : {name}"));
                leads |= may_be && !Arc::ptr_eq(inner, task);
                selection.note_skipped(inner);
            }
            Visit::UnknownInclude => leads = true,
            _ => {}
        });
        leads
    }
}

/// What one host includes, each with a key that is equal for hosts that agree.
fn wanted_by<'a>(job: &Job) -> Result<Vec<(Digest, Inclusion<'a>)>> {
    let whole = job.scope(None);
    let looped = job.task.looping.as_ref().map(|looping| job.items(looping, &whole)).transpose()?.flatten();
    let items: Vec<Option<Item>> = looped.map_or_else(|| vec![None], |items| items.map(Some).collect());
    let (mut wanted, mut false_condition) = (Vec::new(), "the loop is empty".to_owned());
    for item in items {
        let scope = item.as_ref().map_or_else(|| Arc::clone(&whole), |item| job.scope(Some(item)));
        if let Some(condition) = scope.false_condition()? {
            false_condition = condition.text();
        } else {
            let arguments = job.task.arguments.render(&scope.shared(), Rendered::default())?;
            let step = super::step::Step::new(job, Arc::clone(&scope), item.as_ref());
            let label = step.result.item.filter(|_| !step.result.no_log);
            let loop_vars = item.map(|item| item.vars).unwrap_or_default();
            let own = loop_vars
                .iter()
                .filter(|(name, _)| *name != "ansible_loop")
                .filter_map(|(_, variable)| variable.data.as_plain().cloned());
            let key = Digest::of_values(&arguments.0.values().cloned().chain(own).collect::<Vec<Value>>());
            wanted.push((
                key,
                Inclusion { arguments: arguments.to_fields(), loop_vars: Arc::new(loop_vars), label, jobs: Vec::new() },
            ));
        }
        scope.tape.commit(&job.run);
    }
    whole.tape.commit(&job.run);
    if wanted.is_empty() {
        job.skip(false_condition);
    } else if let Some(name) = &job.task.register {
        job.host.vars.write().set.set(name, Value::from_pairs([("changed", false), ("failed", false)]));
    }
    Ok(wanted)
}
