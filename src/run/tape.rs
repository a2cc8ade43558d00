//! Keeps the values that one step took from the world, so that a resumed run renders it the same.

use std::collections::HashMap;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use parking_lot::Mutex;

use super::Run;
use crate::digest::Digest;
use crate::journal::{Draw, Memo, Slot};
use crate::problem::{Problem, Result};
use crate::resume::change_time;
use crate::template::{self, Value};

#[derive(Default)]
pub struct Tape {
    /// With the task's name. `None` keeps nothing.
    slot: Option<(Slot, String)>,
    counts: Mutex<HashMap<Digest, u32>>,
    pending: Mutex<Vec<Draw>>,
}

/// A file's content, whether the run had made the file, and whether it is a vault.
type FileDraw = (Digest, bool, bool);

fn file_call(path: &Path) -> Digest {
    Digest::of_bytes(&[b"file ", path.as_os_str().as_encoded_bytes()].concat())
}

impl Tape {
    pub fn new(slot: Slot, task: &str) -> Self {
        Self { slot: Some((slot, task.to_owned())), ..Self::default() }
    }

    fn earlier<'a>(&self, run: &'a Run, call: Digest, index: u32) -> Option<&'a serde_json::Value> {
        let (slot, task) = self.slot.as_ref()?;
        run.setup.replay.as_ref()?.draws(slot, task)?.values.get(&(call, index))
    }

    pub fn draw(&self, run: &Run, key: &str, fresh: &mut dyn FnMut() -> Result<Value>) -> Result<Value> {
        let call = Digest::of_bytes(key.as_bytes());
        let index = *self.counts.lock().entry(call).and_modify(|count| *count += 1).or_default();
        let value = match self.earlier(run, call, index) {
            Some(value) => template::from_json(value),
            None if run.setup.is_planning && self.slot.is_some() => {
                return Err(Problem::new("this value is not known until the task runs"));
            }
            None => fresh()?,
        };
        self.pending.lock().push(Draw { call, index, value: template::to_json(&value) });
        Ok(value)
    }

    pub fn has_read(&self, run: &Run, path: &Path) -> bool {
        self.content_at_the_time(run, path).is_some()
    }

    /// What the step read before, if it is the run itself that has changed or removed the file since.
    fn content_at_the_time(&self, run: &Run, path: &Path) -> Option<(Vec<u8>, FileDraw)> {
        let (host, history) = (&self.slot.as_ref()?.0.host, &run.setup.replay.as_ref()?.history);
        let draw @ (digest, made_by_run, _): FileDraw =
            serde::Deserialize::deserialize(self.earlier(run, file_call(path), 0)?).ok()?;
        let content = BASE64_STANDARD.decode(history.contents.get(&digest)?).ok()?;
        let is_same = || std::fs::read(path).is_ok_and(|now| now == content);
        (run.is_replaying(host) && (is_same() || history.changed_it_itself(path, made_by_run)))
            .then_some((content, draw))
    }

    /// The content, and whether the file is a vault.
    pub fn read_file(&self, run: &Run, path: &Path) -> Result<(Vec<u8>, bool)> {
        let (content, draw) = match self.content_at_the_time(run, path) {
            Some(known) => known,
            None => {
                let (content, is_vault) = run.project.files.read(path)?;
                let draw = (Digest::of_bytes(&content), run.has_made(path), is_vault);
                (content, draw)
            }
        };
        if self.slot.is_some() && !run.setup.is_planning {
            let is_stored =
                run.setup.replay.as_ref().is_some_and(|replay| replay.history.contents.contains_key(&draw.0));
            if !is_stored && run.state.lock().noted.insert(draw.0) {
                run.setup.output.note(Memo::Content { digest: draw.0, base64: BASE64_STANDARD.encode(&content) });
            }
            self.pending.lock().push(Draw { call: file_call(path), index: 0, value: serde_json::json!(draw) });
        }
        Ok((content, draw.2))
    }

    /// Runs `look`, and then forgets that it drew anything.
    pub fn peek<T>(&self, look: impl FnOnce() -> T) -> T {
        let (counts, pending) = (self.counts.lock().clone(), self.pending.lock().len());
        let seen = look();
        *self.counts.lock() = counts;
        self.pending.lock().truncate(pending);
        seen
    }

    /// Called once the step has passed. A failed step draws afresh, as the user may have mended what it read.
    pub fn commit(&self, run: &Run) {
        let draws = std::mem::take(&mut *self.pending.lock());
        if let Some((slot, task)) = self.slot.clone().filter(|_| !draws.is_empty()) {
            run.setup.output.note(Memo::Drawn { slot, task, draws });
        }
    }
}

impl Run {
    pub(super) fn has_made(&self, path: &Path) -> bool {
        change_time(path).is_some_and(|changed| changed >= self.started_micros)
    }

    pub(super) fn environment_variable(&self, name: &str) -> Option<String> {
        let Some(value) = std::env::var_os(name).map(|value| value.to_string_lossy().into_owned()) else {
            return self.setup.replay.as_ref()?.history.environment.get(name).cloned();
        };
        if crate::vars::is_password_name(name) {
            self.project.files.secrets.keep(&value);
        }
        if self.state.lock().noted.insert(Digest::of_bytes(format!("environment {name}").as_bytes())) {
            self.setup.output.note(Memo::Environment { name: name.to_owned(), value: value.clone() });
        }
        Some(value)
    }
}
