//! One task on one host: its loop, and what its result does to the host and the run.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use minijinja::value::ValueKind;
use strictplay_modules::{Outcome, Watch};

use super::frame::Frame;
use super::hosts::{Host, list};
use super::scope::Variables;
use super::step::{Ended, Step};
use super::tape::Tape;
use super::{Run, Stop};
use crate::digest::Digest;
use crate::event::{Event, Part, Status, TaskInfo, TaskResult};
use crate::exit::Exit;
use crate::journal::Slot;
use crate::playbook::{Loop, Setting, Task};
use crate::problem::{Problem, Result};
use crate::template::{self, Value};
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

    pub fn run(&self) {
        let scope = self.scope(None);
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

    /// `None` if the list is undefined and `when` is false anyway.
    pub fn items<'a>(
        &self,
        looping: &'a Loop,
        scope: &Arc<Variables>,
    ) -> Result<Option<impl ExactSizeIterator<Item = Item> + use<'a>>> {
        let values = match &looping.lookup {
            Some(lookup) => template::loop_items(lookup, &looping.items, &scope.shared()),
            None => looping.items.render(&scope.shared()).and_then(|items| {
                let items = items.unwrap_or_default();
                let listed =
                    items.try_iter().ok().filter(|_| matches!(items.kind(), ValueKind::Seq | ValueKind::Iterable));
                listed.map(Iterator::collect).ok_or_else(|| {
                    let hint = if items.kind() == ValueKind::Map {
                        "use `| dict2items` on a map"
                    } else {
                        "write it as \"{{ name }}\""
                    };
                    Problem::new(format!(
                        "`loop` needs a list, but got {}",
                        crate::report::one_line(&format!("{items:?}"), 100)
                    ))
                    .hint(hint)
                })
            }),
        };
        let values: Vec<Value> = match values {
            Err(problem) if problem.undefined.is_some() && matches!(scope.false_condition(), Ok(Some(_))) => {
                return Ok(None);
            }
            values => values.map_err(|problem| problem.at(&looping.at))?,
        };
        let is_extended = scope.read("extended", looping.extended.as_ref())?.unwrap_or(false);
        let (all, mut seen) = (is_extended.then(|| list(values.clone())), HashMap::<Digest, u32>::new());
        Ok(Some(values.into_iter().enumerate().map(move |(index, value)| {
            let mut vars = Vars::default();
            vars.set(&looping.variable, value.clone());
            vars.set("ansible_loop_var", &looping.variable);
            if let Some(name) = &looping.index_variable {
                vars.set(name, index);
                vars.set("ansible_index_var", name);
            }
            all.iter().for_each(|all| vars.set("ansible_loop", position_in(all, index)));
            let digest = Digest::of_values(std::slice::from_ref(&value));
            let repeats = *seen.entry(digest).and_modify(|count| *count += 1).or_default();
            Item { value, vars, identity: digest.nth(repeats) }
        })))
    }

    fn run_loop(&self, looping: &Loop, scope: &Arc<Variables>, items: impl ExactSizeIterator<Item = Item>) -> Ended {
        let (start, is_empty) = (Instant::now(), items.len() == 0);
        let pause = match scope.read::<f64>("pause", looping.pause.as_ref()) {
            Ok(pause) => Duration::try_from_secs_f64(pause.unwrap_or(0.0)).unwrap_or_default(),
            Err(problem) => return Step::new(self, Arc::clone(scope), None).refuse(problem),
        };
        let restored = self.run.is_replaying(&self.host.name);
        let mut sum = TaskResult {
            task: self.info.task,
            host: Arc::clone(&self.host.name),
            part: Part::LoopEnd,
            status: Status::Skipped,
            restored,
            ..TaskResult::default()
        };
        let (mut results, mut notify, mut previous) = (Vec::new(), Vec::new(), None::<Value>);
        let mut unchanged_notify = indexmap::IndexSet::new();
        for (index, mut item) in items.enumerate() {
            if index > 0 && !pause.is_zero() && !sum.restored && !self.run.setup.is_planning {
                _ = Watch::quiet(&self.run.setup.interrupt).sleep(pause);
            }
            if index > 0 && self.run.stop() == Stop::Abort {
                sum.status = sum.status.max(Status::Interrupted);
                break;
            }
            self.task.register.iter().zip(previous.take()).for_each(|(name, result)| item.vars.set(name, result));
            let ended = Step::new(self, self.scope(Some(&item)), Some(&item)).run();
            (sum.status, sum.changed, sum.restored) =
                (sum.status.max(ended.status), sum.changed || ended.changed, sum.restored && ended.restored);
            if !ended.status.stops() {
                scope.tape.commit(&self.run);
            }
            notify.extend(ended.notify);
            unchanged_notify.extend(ended.unchanged_notify);
            previous.clone_from(&ended.value);
            results.extend(ended.value);
            if ended.breaks_loop || (ended.status.stops() && (self.task.place.strict || ended.status > Status::Failed))
            {
                break;
            }
        }
        if is_empty {
            scope.tape.commit(&self.run);
        }
        let (failed, skipped) = (sum.status >= Status::Ignored, sum.status == Status::Skipped);
        let message = match sum.status {
            _ if is_empty => ("skipped_reason", "No items in the list"),
            Status::Skipped => ("msg", "All items skipped"),
            _ if failed => ("msg", "One or more items failed"),
            _ => ("msg", "All items completed"),
        };
        let fields = [
            ("changed", sum.changed.into()),
            ("results", list(results)),
            ("skipped", skipped.into()),
            (message.0, message.1.into()),
        ];
        let value =
            Value::from_pairs(fields.into_iter().chain((failed || is_empty).then(|| ("failed", Value::from(failed)))));
        // As in Ansible, one changed item notifies the handlers of all.
        notify.extend(
            unchanged_notify.into_iter().filter(|name| {
                sum.changed && sum.status <= Status::Excused && self.frame.play.handlers_for(name).is_ok()
            }),
        );
        (sum.outcome, sum.elapsed_micros) = (Arc::new(Outcome::default()), start.elapsed().as_micros() as u64);
        let ended = Ended {
            status: sum.status,
            changed: sum.changed,
            restored: sum.restored,
            value: Some(value),
            notify,
            unchanged_notify: Vec::new(),
            breaks_loop: false,
        };
        self.run.emit(Event::Result(Box::new(sum)));
        ended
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

fn position_in(all: &Value, index: usize) -> Value {
    let length = all.len().unwrap_or(0);
    let neighbour = |name, at: Option<usize>| Some((name, all.get_item_by_index(at.filter(|at| *at < length)?).ok()?));
    let fields = [
        ("allitems", all.clone()),
        ("index", (index + 1).into()),
        ("index0", index.into()),
        ("first", (index == 0).into()),
        ("last", (index + 1 == length).into()),
        ("length", length.into()),
        ("revindex", (length - index).into()),
        ("revindex0", (length - index - 1).into()),
    ];
    Value::from_pairs(
        fields
            .into_iter()
            .chain(neighbour("nextitem", Some(index + 1)))
            .chain(neighbour("previtem", index.checked_sub(1))),
    )
}
