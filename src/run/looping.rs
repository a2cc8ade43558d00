//! A task's loop: its items, and the sum of their results.

use super::Stop;
use super::hosts::list;
use super::job::{Item, Job};
use super::scope::Variables;
use super::step::{Ended, Step};
use crate::digest::Digest;
use crate::event::{Event, Part, Status, TaskResult};
use crate::playbook::Loop;
use crate::problem::{Problem, Result};
use crate::template::{self, Value};
use crate::vars::Vars;
use minijinja::value::ValueKind;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};
use strictplay_modules::{Outcome, Watch};

impl Job {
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

    pub fn run_loop(
        &self,
        looping: &Loop,
        scope: &Arc<Variables>,
        items: impl ExactSizeIterator<Item = Item>,
    ) -> Ended {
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
