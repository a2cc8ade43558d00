//! One task on one host: what its result does to the host and the run.

use std::sync::Arc;

use super::frame::Frame;
use super::hosts::{Host, list};
use super::scope::Variables;
use super::step::{Ended, Step};
use super::tape::Tape;
use super::{Run, Stop};
use crate::condition::Condition;
use crate::digest::Digest;
use crate::event::{Status, TaskInfo};
use crate::exit::Exit;
use crate::journal::Slot;
use crate::playbook::{Setting, Task};
use crate::problem::{Problem, Result};
use crate::template::Value;
use crate::vars::Vars;

pub struct Job {
    pub run: Arc<Run>,
    pub task: Arc<Task>,
    pub frame: Arc<Frame>,
    pub info: Arc<TaskInfo>,
    pub host: Arc<Host>,
    /// The other hosts, which get the result of a `run_once` task too.
    pub sharers: Vec<Arc<Host>>,
    pub slot: Slot,
    /// The shape of the task that the host met before this one.
    pub after: Digest,
    /// If `when` has been tested and was not false: in which scope, and whether it could be evaluated.
    pub tested: Option<(Arc<Variables>, Result<()>)>,
}

pub struct Item {
    pub value: Value,
    pub vars: Vars,
    /// Tells it from the other items, wherever it stands in the list.
    pub identity: Digest,
}

impl Job {
    pub fn for_each(
        run: &Arc<Run>,
        task: &Arc<Task>,
        frame: &Arc<Frame>,
        info: &Arc<TaskInfo>,
        hosts: &[Arc<Host>],
    ) -> Vec<Self> {
        let job = |host: &Arc<Host>| {
            let mut progress = host.progress.lock();
            let occurrence = *progress.occurrences.entry(task.shape).and_modify(|count| *count += 1).or_default();
            Self {
                run: Arc::clone(run),
                task: Arc::clone(task),
                frame: Arc::clone(frame),
                info: Arc::clone(info),
                host: Arc::clone(host),
                sharers: Vec::new(),
                slot: Slot { host: Arc::clone(&host.name), shape: task.shape, occurrence, item: None },
                after: std::mem::replace(&mut progress.last_shape, task.shape),
                tested: None,
            }
        };
        hosts.iter().map(job).collect()
    }

    pub fn hosts(&self) -> impl Iterator<Item = &Arc<Host>> {
        std::iter::once(&self.host).chain(&self.sharers)
    }

    pub fn slot_of(&self, item: Option<&Item>) -> Slot {
        Slot { item: item.map(|item| item.identity), ..self.slot.clone() }
    }

    pub fn scope(&self, item: Option<&Item>) -> Arc<Variables> {
        let tape = Arc::new(Tape::new(self.slot_of(item), &self.info.name));
        let mut scope = Variables {
            task: Some(Arc::clone(&self.task)),
            tape,
            ..Variables::new(&self.run, &self.frame, &self.host)
        };
        item.inspect(|item| scope.locals.push(&Arc::new(item.vars.clone())));
        Arc::new(scope)
    }

    /// Tests `when` ahead of [`run`](Self::run), which is not needed if this returns true. Not for a loop.
    pub fn skip_if_false(&mut self) -> bool {
        let scope = self.scope(None);
        match scope.false_condition().map(|condition| condition.map(Condition::text)) {
            Ok(Some(condition)) => self.conclude(Step::new(self, scope, None).skip(condition)),
            tested => self.tested = Some((scope, tested.map(drop))),
        }
        self.tested.is_none()
    }

    pub fn run(&self) {
        let scope = self.tested.as_ref().map_or_else(|| self.scope(None), |(scope, _)| Arc::clone(scope));
        let ended = match &self.task.looping {
            None => Step::new(self, scope, None).run(),
            Some(looping) => match self.items(looping, &scope) {
                Ok(Some(items)) => self.run_loop(looping, &scope, items),
                Ok(None) => Step::new(self, scope, None).run(),
                Err(problem) => Step::new(self, scope, None).refuse(problem),
            },
        };
        self.conclude(ended);
    }

    /// Fails the task for something wrong in the playbook.
    pub fn fail(&self, problem: Problem) {
        self.conclude(Step::new(self, self.scope(None), None).refuse(problem));
    }

    pub fn skip(&self, false_condition: String) {
        self.conclude(Step::new(self, self.scope(None), None).skip(false_condition));
    }

    fn conclude(&self, ended: Ended) {
        let play = &self.frame.play;
        for host in self.hosts() {
            self.task
                .register
                .iter()
                .zip(ended.value.clone())
                .for_each(|(name, value)| host.vars.write().set.set(name, value));
            let mut progress = host.progress.lock();
            progress.tasks_not_skipped += usize::from(ended.status != Status::Skipped);
            progress.last_finished = self.info.task;
            match &self.task.register {
                Some(name) if ended.restored && ended.status != Status::Skipped => {
                    _ = progress.restored_results.insert(name.to_string(), Arc::clone(&self.info))
                }
                Some(name) => _ = progress.restored_results.remove(&name[..]),
                None => {}
            }
        }
        // After a failure that ends the run, the notifications are only kept to be listed as owed.
        if !matches!(ended.status, Status::Ignored | Status::Rescued) {
            ended.notify.iter().for_each(|name| _ = play.notify(&self.host, name, !ended.restored));
        }
        if !ended.status.stops() && (!ended.restored || !ended.notify.is_empty()) {
            self.run.notify_carried(play, &self.host, self.task.shape);
        }
        if ended.status.stops() {
            self.stop_hosts(&ended);
        }
    }

    fn stop_hosts(&self, ended: &Ended) {
        let (play, task) = (&self.frame.play, &self.task);
        let name = task.name.as_ref().map_or("", |_| {
            self.info
                .name
                .split_once(" : ")
                .filter(|_| !self.frame.roles.is_empty())
                .map_or(&self.info.name, |(_, own)| own)
        });
        let arguments = Value::from_pairs(
            task.arguments.named.iter().map(|argument| (argument.name.as_str(), argument.node.to_value())),
        );
        let described = Value::from_pairs([
            ("name", name.into()),
            ("action", task.module.as_str().into()),
            ("args", arguments),
            ("tags", list(&self.frame.tags)),
        ]);
        for host in self.hosts() {
            let mut progress = host.progress.lock();
            match ended.status {
                Status::Unreachable if Arc::ptr_eq(host, &self.host) => progress.is_unreachable = true,
                Status::Unreachable => progress.has_ended_play = true,
                _ => progress.failure = Some((described.clone(), ended.value.clone().unwrap_or_default())),
            }
        }
        let mut members = play.members.lock();
        members.healthy = None;
        if ended.status == Status::Rescued {
            return;
        }
        let most = play.policy().max_fail_percentage;
        let failed_share = || {
            100.0 * members.batch.iter().filter(|host| host.has_failed()).count() as f64 / members.batch.len() as f64
        };
        let is_too_many = most.is_some_and(|most| failed_share() > most);
        drop(members);
        let is_fatal = self.scope(None).setting(Setting::AnyErrorsFatal).unwrap_or(Some(true));
        let halts = is_too_many || is_fatal.unwrap_or(task.place.strict && most.is_none());
        let exit = if ended.status == Status::Unreachable { Exit::Unreachable } else { Exit::Failed };
        // A run that was told to stop has its own reason.
        let exit = if ended.status == Status::Interrupted { Exit::Refused } else { exit };
        self.run.escalate(if halts { Stop::Halt } else { Stop::No }, exit);
    }
}
