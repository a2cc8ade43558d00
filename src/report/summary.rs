//! What is worth remembering from a run's events, for the recap.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use indexmap::IndexMap;
use strictplay_modules::{Fields, Note};

use super::cause;
use crate::event::{Event, Failure, Part, Status, TaskId, TaskInfo, TaskResult};

/// Labelled pieces of text that say why a task failed.
type Details = Vec<(String, String)>;

#[derive(Debug, Default, Clone, Copy)]
pub struct Counts {
    pub ok: usize,
    pub changed: usize,
    pub unreachable: usize,
    pub failed: usize,
    pub skipped: usize,
    pub rescued: usize,
    pub ignored: usize,
}

/// Results that read the same are kept once, with all their hosts.
pub type ByHosts<K> = IndexMap<K, Vec<Arc<str>>>;

#[derive(Debug, Default)]
pub struct Summary {
    pub run: String,
    pub check_mode: bool,
    pub tasks: HashMap<TaskId, Arc<TaskInfo>>,
    pub counts: BTreeMap<Arc<str>, Counts>,
    /// Each with its labelled details.
    pub failures: ByHosts<(TaskId, Status, Details)>,
    /// Failures that were ignored, rescued or excused, each with its item and cause.
    pub passed_over: ByHosts<(TaskId, Status, Option<String>, String)>,
    pub unverified: ByHosts<(TaskId, String)>,
    pub skipped_plays: Vec<String>,
    pub errors: Vec<Failure>,
    pub stats: BTreeMap<Option<Arc<str>>, Fields>,
    /// The longest that any host took.
    pub micros: HashMap<TaskId, u64>,
    /// With `strategy: free` each host has its own number for a task; this is the first.
    first_at: HashMap<(String, String), TaskId>,
}

impl Summary {
    pub fn add(&mut self, event: &Event) {
        match event {
            Event::RunStarted { run, check_mode, .. } => (self.run, self.check_mode) = (run.clone(), *check_mode),
            Event::TaskStarted(info) => _ = self.tasks.insert(info.task, Arc::clone(info)),
            Event::PlaySkipped { name, pattern, at } => {
                self.skipped_plays.push(format!("{name} ({at}): no host matches `{pattern}`"))
            }
            Event::Included { hosts, .. } => {
                hosts.iter().for_each(|host| self.counts.entry(Arc::clone(host)).or_default().ok += 1)
            }
            Event::Stats { host, data } => _ = self.stats.insert(host.clone(), data.clone()),
            Event::Error(failure) => self.errors.push(failure.clone()),
            Event::Result(result) => {
                if result.part != Part::Item {
                    self.count(result);
                }
                if result.part != Part::LoopEnd && (result.status > Status::Ok || !result.outcome.notes.is_empty()) {
                    self.remember(result);
                }
            }
            _ => {}
        }
    }

    fn count(&mut self, result: &TaskResult) {
        let counts = self.counts.entry(Arc::clone(&result.host)).or_default();
        match result.status {
            Status::Skipped => counts.skipped += 1,
            Status::Ok | Status::Excused | Status::Ignored => {
                counts.ok += 1;
                counts.changed += usize::from(result.changed);
                counts.ignored += usize::from(result.status == Status::Ignored);
            }
            Status::Rescued => counts.rescued += 1,
            Status::Failed | Status::Interrupted => counts.failed += 1,
            Status::Unreachable => counts.unreachable += 1,
        }
        let longest = self.micros.entry(result.task).or_default();
        *longest = result.elapsed_micros.max(*longest);
    }

    fn remember(&mut self, result: &TaskResult) {
        let place =
            self.tasks.get(&result.task).map(|task| (task.name.clone(), format!("{} {:?}", task.at, task.chain)));
        let task = *self.first_at.entry(place.unwrap_or_default()).or_insert(result.task);
        let host = result
            .delegate
            .as_ref()
            .map_or(Arc::clone(&result.host), |delegate| format!("{} -> {delegate}", result.host).into());
        let add = |hosts: &mut Vec<Arc<str>>| hosts.extend((hosts.last() != Some(&host)).then(|| Arc::clone(&host)));
        if result.status >= Status::Failed {
            add(self.failures.entry((task, result.status, cause::details(result))).or_default());
        } else if result.status > Status::Ok {
            add(self.passed_over.entry((task, result.status, result.item.clone(), cause::brief(result))).or_default());
        }
        for note in &result.outcome.notes {
            match note {
                Note::Unverified(text) => add(self.unverified.entry((task, text.clone())).or_default()),
                Note::Tolerated(text) => {
                    add(self.passed_over.entry((task, Status::Excused, result.item.clone(), text.clone())).or_default())
                }
                Note::Warning(_) => {}
            }
        }
    }
}
