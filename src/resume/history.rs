//! What a journal's records add up to.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use indexmap::IndexSet;
use strictplay_modules::Outcome;

use crate::digest::Digest;
use crate::event::{Event, Failure, Status, TaskId, TaskInfo, TaskResult};
use crate::exit::Exit;
use crate::journal::{Began, Invocation, Memo, Owed, Receipt, Record, Slot, StepId};

#[derive(Debug)]
pub struct Finished {
    pub receipt: Receipt,
    pub outcome: Arc<Outcome>,
    pub status: Status,
    pub changed: bool,
    pub failure: Option<Failure>,
    /// It is not restored, but resume still asks before repeating it.
    pub stale: Option<Stale>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stale {
    AfterDifference,
    Unwound,
}

/// A step that failed, or that has no result.
#[derive(Debug)]
pub struct Unsettled {
    pub began: Began,
    pub has_failed: bool,
    pub processes: Vec<String>,
    /// The `creates` paths that it, or an attempt that it replaced, may have left half made.
    pub half_made: Vec<Digest>,
}

#[derive(Debug, Default)]
pub struct History {
    pub invocation: Invocation,
    pub finished: BTreeMap<StepId, Finished>,
    pub unsettled: BTreeMap<StepId, Unsettled>,
    pub next_step: StepId,
    pub secrets: Vec<String>,
    pub environment: HashMap<String, String>,
    pub draws: HashMap<Slot, Draws>,
    /// In base64.
    pub contents: HashMap<Digest, String>,
    owed: IndexSet<Owed>,
    /// When each attempt ran, in microseconds.
    pub attempts: Vec<RangeInclusive<i64>>,
    /// How the last attempt that ran anything ended, if it did.
    pub exit: Option<Exit>,
    pub superseded_by: Option<String>,
    pub playbooks: Vec<String>,
    pub failed_task: Option<Arc<TaskInfo>>,
}

#[derive(Debug, Default)]
pub struct Draws {
    pub task: String,
    pub values: HashMap<(Digest, u32), serde_json::Value>,
}

#[derive(Default)]
struct Attempt {
    touched: HashSet<StepId>,
    tasks: HashMap<TaskId, Arc<TaskInfo>>,
}

impl History {
    pub fn of(records: Vec<Record>) -> Self {
        let (mut history, mut attempt) = (Self::default(), Attempt::default());
        for Record { time, event, memo } in records {
            if let (Some(window), Some(_)) = (history.attempts.last_mut(), &event) {
                *window = *window.start()..=time;
            }
            let result = event.and_then(|event| history.add_event(event, &mut attempt));
            if let Some(memo) = memo {
                history.add_memo(memo, time, result, &mut attempt);
            }
        }
        history
    }

    fn add_event(&mut self, event: Event, attempt: &mut Attempt) -> Option<Box<TaskResult>> {
        match event {
            Event::RunStarted { playbooks, .. } => {
                (self.playbooks, self.exit, self.failed_task) = (playbooks, None, None)
            }
            Event::TaskStarted(info) => _ = attempt.tasks.insert(info.task, info),
            Event::RunFinished { exit, .. } => self.exit = Some(exit),
            Event::Result(result) => {
                if result.status >= Status::Failed && self.failed_task.is_none() {
                    self.failed_task = attempt.tasks.get(&result.task).cloned();
                }
                return Some(result);
            }
            _ => {}
        }
        None
    }

    fn add_memo(&mut self, memo: Memo, time: i64, result: Option<Box<TaskResult>>, attempt: &mut Attempt) {
        match memo {
            Memo::Invocation(invocation) => {
                (self.invocation, *attempt) = (invocation, Attempt::default());
                self.attempts.push(time..=time);
            }
            Memo::Secrets(secrets) => self.secrets.extend(secrets),
            Memo::Environment { name, value } => _ = self.environment.insert(name, value),
            Memo::Drawn { slot, task, draws } => {
                let known = self.draws.entry(slot).or_default();
                known.task = task;
                known.values.extend(draws.into_iter().map(|draw| ((draw.call, draw.index), draw.value)));
            }
            Memo::Content { digest, base64 } => _ = self.contents.insert(digest, base64),
            Memo::Began(began) => {
                self.next_step = self.next_step.max(began.step + 1);
                let half_made = began.creates.into_iter().collect();
                self.unsettled
                    .insert(began.step, Unsettled { began, has_failed: false, processes: Vec::new(), half_made });
            }
            Memo::Process { step, handle } => {
                self.unsettled.get_mut(&step).into_iter().for_each(|step| step.processes.push(handle.clone()))
            }
            Memo::Finished(receipt) => {
                attempt.touched.insert(receipt.began.step);
                self.finish(*receipt, *result.unwrap_or_default());
            }
            Memo::Restored(step) => {
                attempt.touched.insert(step);
                self.finished.get_mut(&step).into_iter().for_each(|finished| finished.stale = None);
            }
            Memo::Diverged => {
                for (_, finished) in self.finished.iter_mut().filter(|(step, _)| !attempt.touched.contains(step)) {
                    finished.stale.get_or_insert(Stale::AfterDifference);
                }
            }
            Memo::Unwound(steps) => {
                for step in steps {
                    self.finished.get_mut(&step).into_iter().for_each(|finished| finished.stale = Some(Stale::Unwound));
                }
            }
            Memo::Owed(owed) => _ = self.owed.insert(owed),
            Memo::HandlerRan { host, handler } => self.owed.retain(|owed| owed.host != host || owed.handler != handler),
            Memo::Superseded { by } => self.superseded_by = Some(by),
        }
    }

    fn finish(&mut self, receipt: Receipt, result: TaskResult) {
        let step = receipt.began.step;
        self.next_step = self.next_step.max(step + 1);
        let processes = self.unsettled.remove(&step).map(|step| step.processes).unwrap_or_default();
        let mut half_made = Vec::from_iter(receipt.began.creates.filter(|_| !processes.is_empty()));
        for replaced in &receipt.replaces {
            self.finished.remove(replaced);
            if let Some(replaced) = self.unsettled.remove(replaced) {
                self.owed.extend(owed_by(&replaced.began).filter(|_| !replaced.has_failed));
                half_made.extend(replaced.half_made);
            }
        }
        if result.changed && result.status <= Status::Excused {
            self.owed.extend(owed_by(&receipt.began));
        }
        match result.status {
            _ if !receipt.is_restorable => {}
            Status::Failed => {
                _ = self.unsettled.insert(
                    step,
                    Unsettled { began: receipt.began, has_failed: true, processes: Vec::new(), half_made },
                )
            }
            // Its process may have lived on, and what it did is not known.
            Status::Unreachable | Status::Interrupted => {
                self.unsettled.insert(
                    step,
                    Unsettled { has_failed: processes.is_empty(), began: receipt.began, processes, half_made },
                );
            }
            status => {
                _ = self.finished.insert(
                    step,
                    Finished {
                        receipt,
                        outcome: result.outcome,
                        status,
                        changed: result.changed,
                        failure: result.failure,
                        stale: None,
                    },
                )
            }
        }
    }

    /// A step with no result may have made its change, so its handlers count.
    pub fn owed(&self) -> IndexSet<Owed> {
        let unknown = self.unsettled.values().filter(|step| !step.has_failed).flat_map(|step| owed_by(&step.began));
        self.owed.iter().cloned().chain(unknown).collect()
    }
}

fn owed_by(began: &Began) -> impl Iterator<Item = Owed> {
    began.notify.iter().map(|handler| Owed {
        host: Arc::clone(&began.slot.host),
        handler: handler.clone(),
        by: began.slot.shape,
    })
}
