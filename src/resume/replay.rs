//! Decides, step by step, what is restored and what runs.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;

use super::history::{Draws, Stale};
use super::{Finished, History, Plan, Reason, Start, Unsettled};
use crate::digest::Digest;
use crate::event::{Status, TaskId, TaskInfo};
use crate::journal::{Input, Read, Slot, StepId};

/// What to do with a finished, unchanged command or deletion that comes after the start.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Repeats {
    Ask,
    Repeat,
    Keep,
}

/// A step as it would run now.
pub struct Candidate<'a> {
    pub task: &'a Arc<TaskInfo>,
    pub slot: &'a Slot,
    pub after: Digest,
    pub digest: Digest,
    pub creates: Option<Digest>,
    pub inputs: &'a [Input],
    /// False for `debug` and `assert`: an edit to those makes nothing else run again.
    pub can_differ: bool,
    pub is_risky: bool,
    /// False under `strategy: free`, where one host's progress says nothing of another's.
    pub hosts_keep_step: bool,
    /// What has changed among the things that a finished step read, or why its result no longer passes.
    pub objection: &'a dyn Fn(&Finished) -> Option<String>,
}

pub enum Decision<'a> {
    Restore(&'a Finished),
    Run(Running<'a>),
}

#[derive(Default)]
pub struct Running<'a> {
    /// The same step's earlier results, which this one stands in for.
    pub replaces: Vec<StepId>,
    /// An earlier attempt failed or was cut off, so what `creates` names may be half made.
    pub is_retry: bool,
    pub needs_consent: bool,
    /// This is the first step found to differ.
    pub diverges: bool,
    /// What it did last time: a guess at what it will do, for planning.
    pub earlier: Option<&'a Finished>,
}

pub struct Replay {
    pub history: Arc<History>,
    repeats: Repeats,
    by_digest: HashMap<(Arc<str>, Digest), Vec<StepId>>,
    by_slot: HashMap<Slot, StepId>,
    unsettled: HashMap<Arc<str>, Vec<StepId>>,
    /// The unsettled steps whose task the playbook still has as it was.
    unedited: HashSet<StepId>,
    /// The slots of finished steps, without their items.
    finished_tasks: HashSet<Slot>,
    /// The shapes of the tasks that have begun on any host.
    begun: HashSet<Digest>,
    /// The draws of tasks that have since been edited, by their name in place of their shape.
    orphan_draws: HashMap<Slot, Slot>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    used: HashSet<StepId>,
    /// For each host and digest, how many of its first steps are known to be used.
    cursors: HashMap<(Arc<str>, Digest), usize>,
    /// By host, the restorable steps that are not yet used.
    waiting: HashMap<Arc<str>, usize>,
    risky_left: usize,
    /// The task in which each host first had to run something. Its other items can still be restored.
    live_since: HashMap<Arc<str>, TaskId>,
    /// No task from this one on is restored, on any host.
    restores_before: Option<TaskId>,
    is_asked_for: bool,
    checked_hosts: HashSet<Arc<str>>,
    restored: HashSet<TaskId>,
    plan: Plan,
}

fn by_name(slot: &Slot, task: &str) -> Slot {
    Slot { shape: Digest::of_bytes(task.as_bytes()), ..slot.clone() }
}

impl Replay {
    /// `shapes` are those of the tasks that the playbook has now.
    pub fn new(history: Arc<History>, repeats: Repeats, shapes: &HashMap<Digest, usize>) -> Self {
        let (mut by_digest, mut by_slot, mut state) = (HashMap::<_, Vec<_>>::new(), HashMap::new(), State::default());
        for (step, Finished { receipt, stale, .. }) in &history.finished {
            let host = &receipt.began.slot.host;
            by_digest.entry((Arc::clone(host), receipt.began.digest)).or_default().push(*step);
            by_slot.insert(receipt.began.slot.clone(), *step);
            *state.waiting.entry(Arc::clone(host)).or_default() += usize::from(stale.is_none());
            state.risky_left += usize::from(receipt.is_risky);
        }
        by_digest.values_mut().for_each(|steps| steps.sort_by_key(|step| history.finished[step].stale.is_some()));
        let orphans = history.draws.iter().filter(|(slot, _)| !shapes.contains_key(&slot.shape));
        let orphan_draws = orphans.map(|(slot, draws)| (by_name(slot, &draws.task), slot.clone())).collect();
        let mut unsettled = HashMap::<_, Vec<_>>::new();
        history
            .unsettled
            .iter()
            .for_each(|(id, step)| unsettled.entry(Arc::clone(&step.began.slot.host)).or_default().push(*id));
        let finished_tasks: HashSet<Slot> = by_slot.keys().map(|slot| Slot { item: None, ..slot.clone() }).collect();
        // A finished task with the same text may be all that is left of that shape.
        let finished_shapes: HashSet<Digest> =
            finished_tasks.iter().filter(|slot| unsettled.contains_key(&slot.host)).map(|slot| slot.shape).collect();
        let is_unedited = |shape| shapes.contains_key(shape) && !finished_shapes.contains(shape);
        let unedited = history.unsettled.values().filter(|old| is_unedited(&old.began.slot.shape));
        let unedited = unedited.map(|old| old.began.step).collect();
        let slots = finished_tasks.iter().chain(history.unsettled.values().map(|old| &old.began.slot));
        let begun = slots.map(|slot| slot.shape).collect();
        Self {
            history,
            repeats,
            by_digest,
            by_slot,
            unsettled,
            unedited,
            finished_tasks,
            begun,
            orphan_draws,
            state: Mutex::new(state),
        }
    }

    pub fn draws(&self, slot: &Slot, task: &str) -> Option<&Draws> {
        let draws = &self.history.draws;
        draws.get(slot).or_else(|| draws.get(self.orphan_draws.get(&by_name(slot, task))?))
    }

    /// Whether the task, or an item of it, has finished on the slot's host.
    pub fn has_finished(&self, slot: &Slot) -> bool {
        self.finished_tasks.contains(slot)
    }

    /// Whether the host is still going over finished work.
    pub fn is_replaying(&self, host: &str) -> bool {
        let state = self.state.lock();
        state.restores_before.is_none()
            && !state.live_since.contains_key(host)
            && state.waiting.get(host).is_some_and(|left| *left > 0)
    }

    pub fn has_started(&self) -> bool {
        self.state.lock().plan.start.is_some()
    }

    /// Whether walking on could add nothing to the plan.
    pub fn is_planned(&self) -> bool {
        let state = self.state.lock();
        state.plan.start.is_some() && state.risky_left == 0
    }

    /// Makes `task` and all after it run.
    pub fn start_from(&self, task: TaskId) {
        let mut state = self.state.lock();
        state.restores_before.get_or_insert(task);
        state.is_asked_for = true;
    }

    pub fn take_plan(&self) -> Plan {
        let mut state = self.state.lock();
        Plan { restored: state.restored.len(), ..std::mem::take(&mut state.plan) }
    }

    /// The host's steps that were cut off, the first time that it has to run anything.
    pub fn take_cut_off(&self, host: &Arc<str>) -> Vec<&Unsettled> {
        let is_first = self.state.lock().checked_hosts.insert(Arc::clone(host));
        self.unsettled_on(host).filter(|step| is_first && !step.processes.is_empty()).collect()
    }

    fn unsettled_on(&self, host: &str) -> impl Iterator<Item = &Unsettled> {
        self.unsettled.get(host).into_iter().flatten().map(|step| &self.history.unsettled[step])
    }

    pub fn decide(&self, step: &Candidate<'_>) -> Decision<'_> {
        let same = self.same_step(step);
        let objection = same.and_then(step.objection);
        let mut state = self.state.lock();
        let (host, task) = (&step.slot.host, step.task.task);
        let may_restore = state.restores_before.is_none_or(|end| task < end)
            && state.live_since.get(host).is_none_or(|since| *since == task);
        let has_more = state.waiting.get(host).is_some_and(|left| *left > 0);
        let earlier = same.or_else(|| {
            self.by_slot.get(step.slot).filter(|id| !state.used.contains(id)).map(|id| &self.history.finished[id])
        });
        same.inspect(|same| state.consume(same));
        let unchanged = same.filter(|_| objection.is_none());
        let is_repeat = step.is_risky && unchanged.is_some_and(|same| same.receipt.is_risky);
        if let Some(same) = unchanged.filter(|same| same.stale.is_none() && may_restore) {
            if state.plan.start.as_ref().is_none_or(|start| start.task.task != task) {
                state.restored.insert(task);
            }
            return Decision::Restore(same);
        }
        let unsettled: Vec<&Unsettled> = self.unsettled_on(host).filter(|old| self.is_attempt_at(old, step)).collect();
        let reason = match (earlier, unsettled.last()) {
            _ if state.is_asked_for => Reason::Asked,
            (Some(Finished { stale: Some(Stale::Unwound), .. }), _) => Reason::Unwound,
            (Some(Finished { stale: Some(Stale::AfterDifference), .. }), _) => Reason::AfterDifference,
            (Some(earlier), _) => {
                Reason::Changed(objection.unwrap_or_else(|| difference(&earlier.receipt.inputs, step.inputs)))
            }
            (None, Some(Unsettled { has_failed: true, .. })) => Reason::Failed,
            (None, Some(_)) => Reason::Unknown,
            (None, None) if has_more || self.was_passed_over(step, &state) => Reason::New,
            (None, None) => Reason::NotReached,
        };
        let differs = matches!(reason, Reason::Changed(_) | Reason::New);
        let diverges = differs && step.can_differ && may_restore && state.restores_before.is_none();
        if diverges {
            state.restores_before = Some(task + 1);
        }
        if step.can_differ || !differs {
            state.live_since.entry(Arc::clone(host)).or_insert(task);
            state.restored.remove(&task);
            state.plan.start.get_or_insert_with(|| Start {
                task: Arc::clone(step.task),
                host: Arc::clone(host),
                reason,
            });
        }
        if is_repeat {
            let (_, hosts) = state.plan.repeats.entry(task).or_insert_with(|| (Arc::clone(step.task), Vec::new()));
            hosts.extend((hosts.last() != Some(host)).then(|| Arc::clone(host)));
        }
        if let Some(same) = unchanged.filter(|_| is_repeat && self.repeats == Repeats::Keep) {
            return Decision::Restore(same);
        }
        let retried = unsettled
            .iter()
            .filter(|old| old.began.slot == *step.slot || old.began.digest == step.digest || step.slot.item.is_none());
        let is_half_made = retried.clone().any(|old| step.creates.is_some_and(|path| old.half_made.contains(&path)));
        let retried = retried.map(|old| old.began.step);
        Decision::Run(Running {
            is_retry: is_half_made || earlier.is_some_and(|earlier| earlier.status == Status::Rescued),
            replaces: same.map(|same| same.receipt.began.step).into_iter().chain(retried).collect(),
            needs_consent: is_repeat && self.repeats == Repeats::Ask,
            diverges,
            earlier,
        })
    }

    /// Whether the run went on past this place on other hosts, as in a later play, though no host did the task.
    fn was_passed_over(&self, step: &Candidate<'_>, state: &State) -> bool {
        let host = &step.slot.host;
        let has_kept_up = state.waiting.contains_key(host)
            && !state.live_since.contains_key(host)
            && !self.unsettled.contains_key(host);
        step.hosts_keep_step
            && has_kept_up
            && !self.begun.contains(&step.slot.shape)
            && state.waiting.values().any(|left| *left > 0)
    }

    /// Whether `step` is what was tried before, though it may have been edited.
    fn is_attempt_at(&self, old: &Unsettled, step: &Candidate<'_>) -> bool {
        let slot = &old.began.slot;
        let is_in_its_place = old.began.after == step.after && slot.item.is_some() == step.slot.item.is_some();
        let is_inserted = self.unedited.contains(&old.began.step);
        // An edited task may have finished for earlier items, or in earlier turns of an include.
        let before_the_edit = self.by_slot.get(&Slot { shape: slot.shape, ..step.slot.clone() });
        let had_finished =
            before_the_edit.is_some_and(|id| self.history.finished[id].receipt.began.after == step.after);
        *slot == *step.slot || (is_in_its_place && (slot.shape == step.slot.shape || !(is_inserted || had_finished)))
    }

    /// The first unused finished step that did exactly this.
    fn same_step(&self, step: &Candidate<'_>) -> Option<&Finished> {
        let key = (Arc::clone(&step.slot.host), step.digest);
        let steps = self.by_digest.get(&key)?;
        let mut state = self.state.lock();
        let State { cursors, used, .. } = &mut *state;
        let cursor = cursors.entry(key).or_default();
        *cursor += steps[*cursor..].iter().take_while(|id| used.contains(id)).count();
        let mut unused = steps[*cursor..].iter().filter(|id| !used.contains(id)).map(|id| &self.history.finished[id]);
        // If the same command also failed, an edit must not let the failed one pass for the finished one.
        let is_failed_one = |old: &Unsettled| old.began.digest == step.digest && old.began.after == step.after;
        if self.unsettled_on(&step.slot.host).any(is_failed_one) {
            return unused.find(|finished| finished.receipt.began.after == step.after);
        }
        let in_place = self.by_slot.get(step.slot).filter(|id| !used.contains(id)).map(|id| &self.history.finished[id]);
        in_place
            .filter(|finished| finished.receipt.began.digest == step.digest && finished.stale.is_none())
            .or_else(|| unused.next())
    }
}

impl State {
    fn consume(&mut self, finished: &Finished) {
        let began = &finished.receipt.began;
        self.used.insert(began.step);
        self.risky_left -= usize::from(finished.receipt.is_risky);
        if let Some(left) = self.waiting.get_mut(&began.slot.host).filter(|_| finished.stale.is_none()) {
            *left -= 1;
        }
    }
}

fn difference(before: &[Input], now: &[Input]) -> String {
    let find = |inputs: &'_ [Input], name: &str| inputs.iter().find(|input| input.name == name).cloned();
    let changed = now.iter().chain(before).map(|input| &input.name).find(|name| find(before, name) != find(now, name));
    let Some(name) = changed else { return "its inputs changed".to_owned() };
    let is_short = |input: &Input| !input.text.is_empty() && input.text.len() < 200 && !input.text.contains('\n');
    match (find(before, name), find(now, name)) {
        (Some(old), Some(new)) if is_short(&old) && is_short(&new) => {
            format!("its `{name}` changed from `{}` to `{}`", old.text, new.text)
        }
        _ => format!("its `{name}` changed"),
    }
}

impl Read {
    pub fn describe_change(&self) -> String {
        match self {
            Self::Source { name, .. } => format!("the content of {name} changed"),
            Self::Template { name, .. } => format!("the template {name} now renders differently"),
        }
    }
}
