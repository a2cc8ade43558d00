//! Gathers a whole run, for the reports that are written at its end.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Reporter, Summary, cause, text};
use crate::event::{Event, OwedHandler, Part, Status, TaskId};
use crate::exit::Exit;
use crate::problem::{Problem, Result};

#[derive(Default)]
pub struct Chronicle {
    pub summary: Summary,
    pub playbooks: Vec<String>,
    /// In microseconds since 1970.
    pub start: i64,
    pub end: i64,
    pub exit: Exit,
    pub owed_handlers: Vec<OwedHandler>,
    pub resume_command: Option<String>,
    /// Each play's name, with its results in the order in which they came.
    pub plays: Vec<(String, Vec<Entry>)>,
}

/// The result of a task, or of one item of it, on one host.
pub struct Entry {
    pub task: TaskId,
    pub host: Arc<str>,
    pub item: Option<String>,
    pub status: Status,
    pub changed: bool,
    pub restored: bool,
    pub end: i64,
    pub micros: u64,
    /// Why it failed, in one line.
    pub cause: String,
    pub details: Vec<(String, String)>,
    pub diff: String,
}

impl Entry {
    pub fn word(&self) -> &'static str {
        match self.status {
            Status::Ok if self.changed => "changed",
            Status::Skipped => "skipped",
            status => status.word(),
        }
    }
}

impl Chronicle {
    fn add(&mut self, time: i64, event: &Event) {
        self.summary.add(event);
        self.end = time;
        match event {
            Event::RunStarted { playbooks, .. } => (self.playbooks, self.start) = (playbooks.clone(), time),
            Event::PlayStarted { name, .. } => self.plays.push((name.clone(), Vec::new())),
            Event::RunFinished { exit, owed_handlers, resume_command } => {
                (self.exit, self.owed_handlers, self.resume_command) =
                    (*exit, owed_handlers.clone(), resume_command.clone());
            }
            Event::Result(result) if result.part != Part::LoopEnd => {
                let entry = Entry {
                    task: result.task,
                    host: Arc::clone(&result.host),
                    item: result.item.as_ref().map(|item| text::one_line(item, 200)),
                    status: result.status,
                    changed: result.changed,
                    restored: result.restored,
                    end: time,
                    micros: result.elapsed_micros,
                    cause: if result.status > Status::Ok { cause::brief(result) } else { String::new() },
                    details: cause::details(result),
                    diff: text::plain(&result.outcome.diffs.iter().map(text::unified_diff).collect::<String>())
                        .into_owned(),
                };
                if let Some((_, entries)) = self.plays.last_mut() {
                    entries.push(entry);
                }
            }
            _ => {}
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.plays.iter().flat_map(|(_, entries)| entries)
    }

    /// A task's name and place.
    pub fn task(&self, task: TaskId) -> (String, String) {
        self.summary
            .tasks
            .get(&task)
            .map(|task| (text::one_line(&task.name, 400), text::one_line(&task.at, 400)))
            .unwrap_or_default()
    }
}

/// Writes a file from the chronicle once the run has ended.
pub struct AtEnd {
    chronicle: Chronicle,
    path: PathBuf,
    file: File,
    render: fn(&Chronicle) -> String,
}

impl AtEnd {
    pub fn new(path: PathBuf, file: File, render: fn(&Chronicle) -> String) -> Self {
        Self { chronicle: Chronicle::default(), path, file, render }
    }
}

impl Reporter for AtEnd {
    fn report(&mut self, time: i64, event: &Event) {
        self.chronicle.add(time, event);
    }

    fn finish(&mut self) -> Result<()> {
        let written = self.file.write_all((self.render)(&self.chronicle).as_bytes());
        written.map_err(|cause| Problem::new(format!("cannot write {}: {cause}", self.path.display())))
    }
}
