//! The records of a journal. Every later release must read these, so a change needs a default or a new version.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strictplay_modules::{Fields, RenderOptions};

use crate::digest::Digest;
use crate::event::Event;

/// Numbers the steps of a run across all its attempts. A step is one task, or one item of it, on one host.
pub type StepId = u64;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    /// In microseconds since 1970.
    pub time: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub event: Option<Event>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memo: Option<Memo>,
}

/// What only resume needs to know.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Memo {
    /// Starts an attempt.
    Invocation(Invocation),
    Secrets(Vec<String>),
    Environment {
        name: String,
        value: String,
    },
    Drawn {
        slot: Slot,
        task: String,
        draws: Vec<Draw>,
    },
    /// The content of a file that a template or lookup read, in base64.
    Content {
        digest: Digest,
        base64: String,
    },
    Began(Began),
    Process {
        step: StepId,
        handle: String,
    },
    /// Comes with the step's result.
    Finished(Box<Receipt>),
    /// Comes with the step's result, which leaves out the outcome.
    Restored(StepId),
    /// A finished step differs now, so whatever this attempt does not restore is out of date.
    Diverged,
    /// These steps were in a block that cleaned up on the way out.
    Unwound(Vec<StepId>),
    /// Taken over from another run.
    Owed(Owed),
    HandlerRan {
        host: Arc<str>,
        handler: String,
    },
    /// A later run did the same work.
    Superseded {
        by: String,
    },
}

impl Record {
    /// Whether it must be on disk before the run goes on.
    pub fn is_urgent(&self) -> bool {
        match (&self.memo, &self.event) {
            (Some(Memo::Finished(receipt)), _) => receipt.has_effect,
            (
                Some(
                    Memo::Restored(_)
                    | Memo::Secrets(_)
                    | Memo::Drawn { .. }
                    | Memo::Content { .. }
                    | Memo::Environment { .. },
                ),
                _,
            ) => false,
            (Some(_), _) | (None, Some(Event::RunFinished { .. })) => true,
            (None, _) => false,
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Invocation {
    pub folder: PathBuf,
    /// The command line of the first attempt, without the program's name.
    pub arguments: Vec<String>,
    /// The `-e` values that resumes have added.
    pub added_vars: Vec<String>,
    /// The variables that configure the run or choose its cluster.
    pub environment: Vec<(String, String)>,
}

/// Where a step stands, in terms that survive edits elsewhere in the playbook.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Slot {
    pub host: Arc<str>,
    pub shape: Digest,
    /// How many tasks of this shape the host had met before.
    pub occurrence: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item: Option<Digest>,
}

/// The `index`th value that one call gave in a step.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Draw {
    pub call: Digest,
    pub index: u32,
    pub value: serde_json::Value,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Began {
    pub step: StepId,
    pub slot: Slot,
    pub digest: Digest,
    /// The shape of the task that the host met before this one.
    pub after: Digest,
    /// The host that it runs on, if that is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delegate: Option<String>,
    /// The handlers that a change would notify.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notify: Vec<String>,
    /// Of its `creates` argument.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub creates: Option<Digest>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Receipt {
    pub began: Began,
    pub inputs: Vec<Input>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reads: Vec<Read>,
    /// False for `set_fact` and the like, which resume simply does again.
    pub has_effect: bool,
    /// Whether resume must ask before repeating it.
    pub is_risky: bool,
    /// False for clean-up on the way out of a failed run, which runs again in any case.
    pub is_restorable: bool,
    /// Return values that the engine added to the module's, such as `attempts`.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub extra: Fields,
    /// Earlier steps that this one stands in for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replaces: Vec<StepId>,
}

/// One rendered argument, or something else that decides what a step does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    pub digest: Digest,
    /// Its text, if it is short.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
}

/// Something that a module took from the controller.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Read {
    Source { folder: String, name: String, digest: Digest, made_by_run: bool },
    Template { name: String, options: Box<RenderOptions>, digest: Digest },
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Owed {
    pub host: Arc<str>,
    pub handler: String,
    /// The shape of the task that notified it.
    pub by: Digest,
}
