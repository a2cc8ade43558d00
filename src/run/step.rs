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
use crate::inventory::is_localhost;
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
        let prepared = match self.scope.false_condition().map(|condition| condition.map(|condition| condition.text())) {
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

    fn prepare(&mut self) -> Result<Prepared> {
        let (job, scope) = (self.job, &self.scope);
        let (action, module) = match &job.task.action {
            Action::Named(name) => {
                let name: String = scope.read("action", Some(name))?.unwrap_or_default();
                (Action::find(&name, &job.task.place)?, name)
            }
            _ => (job.task.resolved_action()?, job.task.module.clone()),
        };
        let arguments = job.task.arguments.render(&scope.shared(), self.default_arguments(&action, &module)?)?;
        self.keep_secrets_of(&action, &arguments);
        arguments.refuse_unknown(&action)?;
        self.result.delegate = scope.setting::<String>(Setting::DelegateTo)?;
        if self.result.delegate.as_ref().is_some_and(|name| name.trim().is_empty()) {
            return Err(Problem::new("`delegate_to` is empty").hint("use `omit` to run on the host itself"));
        }
        let delegate = self.result.delegate.as_deref().map(|name| self.delegate(name));
        self.result.delegate.take_if(|name| **name == *job.host.name);
        let fact_hosts = match &delegate {
            Some(delegate) if scope.flag(Setting::DelegateFacts)? => vec![Arc::clone(delegate)],
            _ => job.hosts().cloned().collect(),
        };
        let mut environment = Rendered::default();
        for map in job.frame.environment.iter().filter(|_| !matches!(action, Action::Builtin(..) | Action::Assert(_))) {
            match map.render(&scope.shared()) {
                // A play's environment often needs the facts that this task is about to gather.
                Err(problem) if problem.undefined.is_some() && module.ends_with("setup") => {}
                map => environment.add_map(map?.filter(|map| map.as_str() != Some("")), "`environment`")?,
            }
        }
        let environment = self.environment_as_text(environment);
        Ok(Prepared {
            on: delegate.map_or_else(|| Arc::clone(scope), |host| Arc::new(scope.on(host))),
            check_mode: scope.setting(Setting::CheckMode)?.unwrap_or(job.run.options().check_mode),
            notify: self.notifications()?,
            action,
            arguments,
            environment,
            fact_hosts,
        })
    }

    fn notifications(&self) -> Result<Vec<String>> {
        let names =
            self.job.frame.notify.as_ref().map(|names| names.render(&self.scope.shared())).transpose()?.flatten();
        let mut notifications = Vec::new();
        crate::secrets::for_each_text(&names.unwrap_or_default(), &mut |name| notifications.push(name.to_owned()));
        Ok(notifications)
    }

    /// A name for this machine means the inventory's own entry for it, if there is one.
    fn delegate(&self, name: &str) -> Arc<Host> {
        let hosts = &self.job.run.hosts;
        let listed = |inventory: &crate::inventory::Inventory| {
            let aliases = ["localhost", "127.0.0.1", "::1"].into_iter().filter(|_| is_localhost(name));
            [name].into_iter().chain(aliases).find(|name| inventory.hosts.contains_key(*name))
        };
        hosts.get(hosts.inventory(listed).unwrap_or(name))
    }

    fn default_arguments(&self, action: &Action, module: &str) -> Result<Rendered> {
        let (signature, mut defaults) = (action.signature(), Rendered::default());
        let foreign = if let Action::Foreign(module) = action { Some(module.name.as_str()) } else { None };
        let is_in = |group: &str| {
            if foreign.is_some_and(|module| crate::plugins::is_in_group(module, group)) {
                return true;
            }
            let collection =
                signature.and_then(|signature| signature.names.first()?.rsplit_once('.')).or(module.rsplit_once('.'));
            let (collection, name) = collection.unwrap_or(("", module));
            let kind = group.rsplit('.').next().unwrap_or(group);
            name.starts_with(kind)
                && (collection.contains("kubernetes") || kind == "k8s" || group.starts_with(collection))
        };
        let all = &self.job.frame.module_defaults;
        let of_groups = all.iter().filter(|(name, _)| name.strip_prefix("group/").is_some_and(is_in));
        let own = all.iter().filter(|(name, _)| {
            name == module
                || foreign.is_some_and(|full| full == name || full.rsplit('.').next() == Some(name))
                || signature.is_some_and(|signature| signature.answers_to(name))
        });
        for (_, arguments) in of_groups.chain(own) {
            defaults.add_map(arguments.render(&self.scope.shared())?, "`module_defaults`")?;
        }
        Ok(defaults)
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
                    failure.hint.clone_from(&problem.hint);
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
