use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Fields;

/// What a module did. The engine judges it against the task's conditions.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub changed: bool,
    pub failed: bool,
    pub skipped: bool,
    /// The return values that `register` keeps, besides the three flags.
    ///
    /// The engine derives `stdout_lines` and `stderr_lines`, stores `ansible_facts` as the host's facts, and
    /// shows `cmd`, `rc`, `msg`, `stderr` and `stdout` of a failure in the recap.
    pub fields: Fields,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diffs: Vec<Diff>,
    /// Values to mask in all output from here on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub follow_ups: Vec<FollowUp>,
}

impl Outcome {
    pub fn unchanged() -> Self {
        Self::default()
    }

    pub fn changed(changed: bool) -> Self {
        Self { changed, ..Self::default() }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self { failed: true, ..Self::default() }.with("msg", message.into())
    }

    pub fn skipped(message: impl Into<String>) -> Self {
        Self { skipped: true, ..Self::default() }.with("msg", message.into())
    }

    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.set(name, value);
        self
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.fields.insert(name.to_owned(), value.into());
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.fields.get(name)?.as_str()
    }

    pub fn rc(&self) -> Option<i64> {
        self.fields.get("rc")?.as_i64()
    }
}

/// One thing's text before and after a change. Only made under `--diff`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    pub subject: String,
    pub before: String,
    pub after: String,
}

/// A line for the recap about a task that did not fail.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "kind", content = "text")]
pub enum Note {
    /// Something whose success could not be checked.
    Unverified(String),
    /// A failure that `strict: false` let pass.
    Tolerated(String),
    Warning(String),
}

/// Work that is judged at the end of the run, such as a rollout or a background job.
///
/// Only the last follow-up with a given `key` counts. At the end, the engine calls `module` once for each
/// host that has any, as the task that left them would be run, with the argument `items`: the list of every `item`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FollowUp {
    pub key: String,
    pub module: String,
    /// `None` withdraws the earlier follow-up with this key.
    pub item: Option<Value>,
}
