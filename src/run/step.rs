//! One step: a task, or one item of its loop, on one host. It is rendered, run or restored, judged and reported.

use std::sync::Arc;
use std::time::{Duration, Instant};

use strictplay_modules::{Outcome, Watch};

use super::block::DEFAULT_DELAY;
use super::hosts::Host;
use super::job::{Item, Job};
use super::judge::Judged;
use super::receipt::Recording;
use super::scope::Variables;
use crate::event::{Event, Failure, Part, Status, TaskResult};
use crate::playbook::builtin::Builtin;
use crate::playbook::{Action, Rendered, Setting};
use crate::problem::{Problem, Result};
use crate::template::{self, Value};

const DEFAULT_RETRIES: u64 = 3;

pub struct Step<'a> {
    pub job: &'a Job,
    pub scope: Arc<Variables>,
    pub item: Option<&'a Item>,
    pub result: TaskResult,
    /// Return values that are kept as they are, not as JSON.
    pub extra: Vec<(&'static str, Value)>,
    pub recording: Recording,
    started: Instant,
}

/// What a step does, with every template rendered.
pub struct Prepared {
    pub action: Action,
    pub arguments: Rendered,
    pub environment: Vec<(String, String)>,
    /// The scope of the host that it runs on.
    pub on: Arc<Variables>,
    /// The hosts that get its facts.
    pub fact_hosts: Vec<Arc<Host>>,
    pub check_mode: bool,
    pub notify: Vec<String>,
}

/// Why a step has no result that conditions could judge.
pub enum Trouble {
    Wrong(Problem),
    Unreachable(String),
    TimedOut(String),
    Interrupted,
}

impl From<Problem> for Trouble {
    fn from(problem: Problem) -> Self {
        Self::Wrong(problem)
    }
}

pub struct Ended {
    pub status: Status,
    pub changed: bool,
    pub restored: bool,
    /// The result as `register` keeps it. It is made only if something can read it.
    pub value: Option<Value>,
    pub notify: Vec<String>,
    /// What it would have notified, had it changed anything.
    pub unchanged_notify: Vec<String>,
    pub breaks_loop: bool,
}

impl<'a> Step<'a> {
    pub fn new(job: &'a Job, scope: Arc<Variables>, item: Option<&'a Item>) -> Self {
        let label = job.task.looping.as_ref().and_then(|looping| looping.label.as_ref());
        let label = |item: &Item| {
            let given = label.and_then(|label| label.render(&scope.shared()).ok().flatten());
            template::to_text(given.as_ref().unwrap_or(&item.value))
        };
        let result = TaskResult {
            task: job.info.task,
            host: Arc::clone(&job.host.name),
            part: if item.is_some() { Part::Item } else { Part::Whole },
            item: item.map(label),
            no_log: scope.flag(Setting::NoLog).unwrap_or(true),
            ..TaskResult::default()
        };
        Self { job, scope, item, result, extra: Vec::new(), recording: Recording::default(), started: Instant::now() }
    }

    pub fn run(mut self) -> Ended {
        let false_condition = match &self.job.tested {
            Some((_, tested)) => tested.clone().map(|()| None),
            None => self.scope.false_condition().map(|condition| condition.map(|condition| condition.text())),
        };
        let prepared = match false_condition {
            Ok(Some(condition)) => return self.skip(condition),
            Ok(None) => self.prepare(),
            Err(problem) => Err(problem),
        };
        match prepared {
            Ok(prepared) => {
                let judged = self.run_or_restore(&prepared).unwrap_or_else(|trouble| self.troubled(trouble));
                self.finish(judged, prepared.notify)
            }
            Err(problem) => self.refuse(problem),
        }
    }

    /// Ends the step for something wrong in the playbook, before it could be rendered.
    pub fn refuse(mut self, problem: Problem) -> Ended {
        let judged = self.troubled(Trouble::Wrong(problem));
        let judged = self.reconcile_rendered(None, judged);
        self.finish(judged, Vec::new())
    }

    pub fn skip(mut self, condition: String) -> Ended {
        let outcome =
            Outcome { skipped: true, ..Outcome::default() }.with("skip_reason", "Conditional result was False");
        self.result.outcome = Arc::new(outcome.with(
            "false_condition",
            if condition == "false" { false.into() } else { serde_json::Value::from(condition) },
        ));
        self.result.restored = self.job.run.is_replaying(&self.job.host.name);
        self.finish(Judged { status: Status::Skipped, ..Judged::default() }, Vec::new())
    }

    /// Runs the action until `until` holds, `abort_when` does, or the retries run out.
    pub fn attempts(&mut self, prepared: &Prepared, mut is_first: bool) -> Result<Judged, Trouble> {
        let (run, task) = (&self.job.run, &self.job.task);
        let given: Option<i64> = self.scope.read("retries", task.retries.as_ref())?;
        let retries =
            given.map(|retries| retries.max(0).unsigned_abs()).or(task.until.as_ref().map(|_| DEFAULT_RETRIES));
        for attempt in 1.. {
            self.extra.clear();
            self.extra.extend(retries.filter(|retries| *retries > 0).map(|_| ("attempts", Value::from(attempt))));
            self.perform(prepared, std::mem::take(&mut is_first))?;
            let mut judged = self.judge(prepared)?;
            let left = retries.unwrap_or(0).saturating_sub(attempt - 1);
            let Some(unmet) = self.judge_wait(&mut judged, retries, left)? else { return Ok(judged) };
            let cause = crate::report::brief(&TaskResult { failure: Some(unmet), ..self.result.clone() });
            let cause = if self.result.no_log { String::new() } else { cause };
            let delay =
                Duration::try_from_secs_f64(self.scope.read("delay", task.delay.as_ref())?.unwrap_or(DEFAULT_DELAY));
            if !run.setup.is_planning && (self.recording.has_begun() || !run.is_replaying(&self.job.host.name)) {
                run.emit(Event::Retrying { task: self.result.task, host: Arc::clone(&self.result.host), left, cause });
                Watch::quiet(&run.setup.interrupt)
                    .sleep(delay.unwrap_or_default())
                    .map_err(|_| Trouble::Interrupted)?;
            }
        }
        Err(Trouble::Interrupted)
    }

    pub fn troubled(&mut self, trouble: Trouble) -> Judged {
        let is_set = |setting| self.scope.flag(setting).unwrap_or(false);
        let (status, failure) = match trouble {
            Trouble::Wrong(problem) => {
                let problem = self.job.run.selection.lock().explain(problem.at(&self.job.task.at));
                let is_ignored = !self.job.task.place.strict && is_set(Setting::IgnoreErrors);
                let mut failure = Failure::from(&problem);
                // The source line of a `no_log` task may hold a secret that was never rendered, and so is not masked.
                if self.result.no_log
                    && let Some(at) = &problem.at
                {
                    failure.excerpt = Some(format!("{} ({})", problem.message, at.file_and_line()));
                    failure.hint = problem.advice();
                }
                (if is_ignored { Status::Ignored } else { self.failed_status() }, failure)
            }
            Trouble::TimedOut(reason) => (
                if is_set(Setting::IgnoreErrors) { Status::Ignored } else { self.failed_status() },
                Failure::because(reason),
            ),
            Trouble::Unreachable(reason) => {
                self.extra.push(("unreachable", true.into()));
                (
                    if is_set(Setting::IgnoreUnreachable) { Status::Ignored } else { Status::Unreachable },
                    Failure::because(reason),
                )
            }
            Trouble::Interrupted => (Status::Interrupted, Failure::because("the run was stopped")),
        };
        if !self.result.outcome.fields.contains_key("msg") {
            self.extra.push(("msg", failure.reason.clone().unwrap_or_default().into()));
        }
        Judged { status, failure: Some(failure), ..Judged::default() }
    }

    pub fn failed_status(&self) -> Status {
        if self.job.frame.is_caught { Status::Rescued } else { Status::Failed }
    }

    fn finish(mut self, mut judged: Judged, mut notify: Vec<String>) -> Ended {
        let (job, task) = (self.job, &self.job.task);
        notify.retain(|_| judged.status <= Status::Excused);
        let unchanged_notify = if judged.changed { Vec::new() } else { std::mem::take(&mut notify) };
        self.point_to_restored_result(&mut judged);
        if let Some(problem) = notify.iter().find_map(|name| job.frame.play.handlers_for(name).err()) {
            judged = self.troubled(Trouble::Wrong(problem));
        }
        let break_when =
            task.looping.as_ref().and_then(|looping| looping.break_when.as_ref()).filter(|_| self.item.is_some());
        let breaks_loop = match break_when.map(|condition| condition.test(&self.scope_with(&judged).shared())) {
            Some(Err(problem)) if !job.run.setup.is_planning => {
                judged = self.troubled(Trouble::Wrong(problem));
                true
            }
            tested => matches!(tested, Some(Ok(true))),
        };
        let value = (task.register.is_some() || judged.status.stops()).then(|| self.value(&judged));
        self.keep_secrets_of_result();
        if judged.status <= Status::Rescued {
            self.scope.tape.commit(&job.run);
        }
        let is_quiet = matches!(task.action, Action::Assert(_))
            && task.arguments.get("quiet").is_some_and(|quiet| quiet.node.to_value().is_true());
        self.result.always_shown =
            matches!(task.action, Action::Builtin(Builtin::Debug, _) | Action::Assert(_)) && !is_quiet;
        (self.result.status, self.result.changed, self.result.failure) =
            (judged.status, judged.changed, judged.failure);
        self.result.elapsed_micros = if self.result.restored { 0 } else { self.started.elapsed().as_micros() as u64 };
        let ended = Ended {
            status: judged.status,
            changed: judged.changed,
            restored: self.result.restored,
            value,
            notify,
            unchanged_notify,
            breaks_loop,
        };
        self.report();
        ended
    }
}
