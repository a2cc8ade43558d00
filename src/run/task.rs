//! One task, across the hosts that have reached it.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::frame::Frame;
use super::hosts::Host;
use super::job::Job;
use super::scope::Variables;
use super::{Run, parallel};
use crate::event::{Event, TaskId, TaskInfo};
use crate::playbook::builtin::Builtin;
use crate::playbook::{Action, Setting, Step, Task};
use crate::problem::Problem;

/// Below this many hosts, work that is only rendering is quicker on one thread.
const HOSTS_WORTH_THREADS: usize = 32;
/// A condition that takes longer than this may be waiting for a lookup.
const CONDITION_WORTH_THREADS: Duration = Duration::from_millis(1);

impl Run {
    /// Returns the task's number, unless the tags or `--start-at-task` leave it out.
    pub(super) fn task(self: &Arc<Self>, task: &Arc<Task>, outer: &Frame, hosts: &[Arc<Host>]) -> Option<TaskId> {
        let frame = Arc::new(outer.under(&task.keywords));
        if !frame.is_handler && !self.options().tags.selects(&frame.tags) {
            return None;
        }
        let info = self.describe(task, &frame, hosts.first()?, hosts.len());
        if !self.has_reached(&info, task) && !self.leads_to_start(task) {
            return None;
        }
        self.selection.lock().note_tags(&frame.tags);
        self.emit(Event::TaskStarted(Arc::clone(&info)));
        match &task.action {
            Action::Include(kind, apply) => {
                self.include(*kind, apply, &Job::for_each(self, task, &frame, &info, hosts), outer)
            }
            Action::Meta(meta) => self.meta(*meta, &Job::for_each(self, task, &frame, &info, hosts), outer),
            _ => {
                self.state.lock().has_run_a_task = true;
                self.on_hosts(task, &frame, &info, hosts);
            }
        }
        Some(info.task)
    }

    /// Facts are gathered whatever `--start-at-task` says, and do not count as the run's work.
    pub(super) fn gather_facts(self: &Arc<Self>, outer: &Frame, hosts: &[Arc<Host>]) {
        let (Some(Step::Task(task)), Some(first)) = (outer.play.definition.gathering.first(), hosts.first()) else {
            return;
        };
        let frame = Arc::new(outer.under(&task.keywords));
        if self.options().tags.selects(&frame.tags) && self.may_start(&frame) {
            let info = self.describe(task, &frame, first, hosts.len());
            self.emit(Event::TaskStarted(Arc::clone(&info)));
            self.on_hosts(task, &frame, &info, hosts);
        }
    }

    fn describe(
        self: &Arc<Self>,
        task: &Arc<Task>,
        frame: &Arc<Frame>,
        host: &Arc<Host>,
        hosts: usize,
    ) -> Arc<TaskInfo> {
        let scope = Arc::new(Variables { task: Some(Arc::clone(task)), ..Variables::new(self, frame, host) });
        let name = scope.read("name", task.name.as_ref()).ok().flatten().unwrap_or_else(|| task.spelt_name());
        Arc::new(TaskInfo {
            task: self.next_task.fetch_add(1, Ordering::Relaxed),
            name: frame.roles.last().map_or_else(|| name.clone(), |role| format!("{} : {name}", role.name)),
            module: task.module.clone(),
            hosts,
            at: task.at.file_and_line(),
            chain: frame.chain.iter().rev().map(crate::source::Position::file_and_line).collect(),
            handler: frame.is_handler,
        })
    }

    fn on_hosts(self: &Arc<Self>, task: &Arc<Task>, frame: &Arc<Frame>, info: &Arc<TaskInfo>, hosts: &[Arc<Host>]) {
        let mut jobs = Job::for_each(self, task, frame, info, hosts);
        let Some(first) = jobs.first() else { return };
        let scope = first.scope(None);
        let (is_once, throttle) = match (scope.flag(Setting::RunOnce), scope.setting::<u64>(Setting::Throttle)) {
            (Ok(is_once), Ok(throttle)) => (is_once, throttle.filter(|most| *most > 0).map(|most| most as usize)),
            (Err(problem), _) | (_, Err(problem)) => return first.fail(problem),
        };
        if frame.play.policy().is_free {
            return match (is_once, throttle) {
                (true, _) => first.fail(Problem::new(
                    "`run_once` cannot work under `strategy: free`, where hosts do not wait for each other",
                )),
                (false, Some(most)) => throttled(first, most),
                (false, None) => first.run(),
            };
        }
        if is_once || task.module.ends_with("pause") || matches!(task.action, Action::Builtin(Builtin::AddHost, _)) {
            // The first host may be one that had dropped out when an earlier attempt did this on another.
            let has_done_it =
                |job: &Job| self.setup.replay.as_ref().is_some_and(|replay| replay.has_finished(&job.slot));
            let mut chosen = jobs.remove(jobs.iter().position(has_done_it).filter(|_| is_once).unwrap_or(0));
            chosen.sharers = jobs.into_iter().map(|job| job.host).collect();
            return chosen.run();
        }
        let only_renders = task.action.only_renders() && task.until.is_none();
        let keeps_order = matches!(task.action, Action::Builtin(Builtin::GroupBy | Builtin::SetStats, _));
        if self.setup.is_planning || keeps_order || (only_renders && hosts.len() < HOSTS_WORTH_THREADS) {
            return jobs.iter().for_each(Job::run);
        }
        let width = if only_renders {
            std::thread::available_parallelism().map_or(1, usize::from)
        } else {
            self.options().forks
        };
        if !only_renders && task.looping.is_none() && !frame.when.is_empty() && jobs.len() > 1 {
            skip_leading(&mut jobs);
        }
        let (run, frame) = (Arc::clone(self), Arc::clone(frame));
        let may_start = move || only_renders || run.may_start(&frame);
        parallel::for_each(jobs, width.min(throttle.unwrap_or(usize::MAX)), may_start, Job::run);
    }
}

/// Skips hosts on this thread until one has work, as waking threads costs more than skipping does.
fn skip_leading(jobs: &mut Vec<Job>) {
    let mut skipped = 0;
    for job in jobs.iter_mut() {
        let start = Instant::now();
        if !job.skip_if_false() {
            break;
        }
        skipped += 1;
        if !job.run.may_start(&job.frame) {
            return jobs.clear();
        }
        if start.elapsed() > CONDITION_WORTH_THREADS {
            break;
        }
    }
    jobs.drain(..skipped);
}

fn throttled(job: &Job, most: usize) {
    let ((counts, has_room), shape) = (&job.frame.play.throttled, job.task.shape);
    let mut running = counts.lock();
    has_room.wait_while(&mut running, |running| running.get(&shape).is_some_and(|count| *count >= most));
    *running.entry(shape).or_default() += 1;
    drop(running);
    if job.run.may_start(&job.frame) {
        job.run();
    }
    counts.lock().entry(shape).and_modify(|count| *count -= 1);
    has_room.notify_all();
}
