//! Work that is judged at the end of the run: rollouts and background jobs.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use indexmap::IndexMap;
use parking_lot::Mutex;
use strictplay_modules::{Context, Error, FollowUp, Outcome, Progress, Watch};

use super::controller::StepController;
use super::scope::Variables;
use super::step::{Prepared, Step};
use super::{Run, Stop, parallel};
use crate::event::{Event, Failure, Status, TaskInfo, TaskResult};
use crate::exit::Exit;
use crate::problem::Problem;

/// The keys of the follow-ups that `verify: false` turns off start with this.
const VERIFIED: &str = "object/";

#[derive(Default)]
pub struct Pending(IndexMap<String, (Caller, serde_json::Value)>);

/// How the task that left a follow-up was run.
#[derive(Clone)]
struct Caller {
    module: String,
    on: Arc<Variables>,
    environment: Vec<(String, String)>,
    info: Arc<TaskInfo>,
    host: Arc<str>,
}

impl Run {
    pub(super) fn add_follow_up(&self, follow_up: &FollowUp, step: &Step<'_>, prepared: &Prepared) {
        let is_wanted = !follow_up.key.starts_with(VERIFIED) || step.job.frame.play.policy().verifies;
        let Pending(pending) = &mut *self.follow_ups.lock();
        let Some(item) = follow_up.item.clone().filter(|_| is_wanted) else {
            return drop(pending.swap_remove(&follow_up.key));
        };
        let caller = Caller {
            module: follow_up.module.clone(),
            on: Arc::clone(&prepared.on),
            environment: prepared.environment.clone(),
            info: Arc::clone(&step.job.info),
            host: Arc::clone(&step.job.host.name),
        };
        pending.insert(follow_up.key.clone(), (caller, item));
    }

    pub(super) fn settle_follow_ups(self: &Arc<Self>) {
        let mut calls = IndexMap::<_, (Caller, Vec<serde_json::Value>)>::new();
        for (caller, item) in std::mem::take(&mut self.follow_ups.lock().0).into_values() {
            let key =
                (caller.module.clone(), Arc::clone(&caller.host), caller.on.target().ok(), caller.environment.clone());
            calls.entry(key).or_insert_with(|| (caller, Vec::new())).1.push(item);
        }
        let (asked, run) = (Arc::clone(self), Arc::clone(self));
        parallel::for_each(
            calls.into_values().collect(),
            self.options().forks,
            move || asked.stop() < Stop::Abort,
            move |(caller, items)| run.follow_up(caller, items),
        );
    }

    fn follow_up(&self, caller: &Caller, items: &[serde_json::Value]) {
        let (task, host, start) = (self.next_task.fetch_add(1, Ordering::Relaxed), &caller.host, Instant::now());
        let name =
            if caller.module.contains("k8s") { "Verify the applied objects" } else { "Check the background jobs" }
                .to_owned();
        self.emit(Event::TaskStarted(Arc::new(TaskInfo {
            task,
            name,
            module: caller.module.clone(),
            handler: false,
            ..(*caller.info).clone()
        })));
        let progress = |progress: Progress<'_>| {
            if let Progress::Waiting(text) = progress {
                self.emit(Event::Waiting { task, host: Arc::clone(host), text: text.to_owned() });
            }
        };
        let call = || {
            let definition = strictplay_modules::find(&caller.module)
                .ok_or_else(|| Error::failed(format!("there is no module named `{}`", caller.module)))?;
            let connection = caller
                .on
                .target()
                .and_then(|target| self.connection(&target))
                .map_err(|problem: Problem| Error::failed(&problem.message))?;
            let reads = Mutex::default();
            let controller = StepController::new(&caller.on, &reads);
            let watch = Watch { deadline: None, interrupt: &self.setup.interrupt, progress: &progress };
            let context = Context {
                environment: &caller.environment,
                ..Context::new(&connection, &controller, watch, &self.shared)
            };
            (definition.run)([("items".to_owned(), items.into())].into_iter().collect(), &context)
        };
        let (outcome, status, exit) = match call() {
            Ok(outcome) if outcome.failed => (Ok(outcome), Status::Failed, Exit::Failed),
            Ok(outcome) => (Ok(outcome), Status::Ok, Exit::Done),
            Err(error @ Error::Unreachable(_)) => (Err(error), Status::Unreachable, Exit::Unreachable),
            Err(error @ Error::Interrupted) => (Err(error), Status::Interrupted, Exit::Interrupted),
            Err(error) => (Err(error), Status::Failed, Exit::Failed),
        };
        let failure = outcome.as_ref().err().map(|error| Failure::because(error.to_string()));
        let outcome = Arc::new(outcome.unwrap_or_else(|_| Outcome::default()));
        outcome.secrets.iter().for_each(|secret| self.project.files.secrets.keep(secret));
        // It is no task of the playbook, so it is counted only if it fails.
        let part = if status == Status::Ok { crate::event::Part::Item } else { crate::event::Part::Whole };
        let elapsed_micros = start.elapsed().as_micros() as u64;
        self.emit(Event::Result(Box::new(TaskResult {
            task,
            host: Arc::clone(host),
            part,
            status,
            outcome,
            failure,
            elapsed_micros,
            ..TaskResult::default()
        })));
        self.escalate(Stop::No, exit);
    }
}
