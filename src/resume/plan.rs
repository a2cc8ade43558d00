//! What a resume would do, in words.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::sync::Arc;

use crate::event::{TaskId, TaskInfo};

#[derive(Debug, Default)]
pub struct Plan {
    /// Tasks of which at least one result is restored, and none runs.
    pub restored: usize,
    pub start: Option<Start>,
    /// Finished, unchanged commands and deletions that come after the start, with their hosts.
    pub repeats: BTreeMap<TaskId, (Arc<TaskInfo>, Vec<Arc<str>>)>,
}

#[derive(Debug)]
pub struct Start {
    pub task: Arc<TaskInfo>,
    pub host: Arc<str>,
    pub reason: Reason,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Reason {
    Failed,
    Unknown,
    NotReached,
    Unwound,
    AfterDifference,
    Asked,
    New,
    /// What changed, as a clause.
    Changed(String),
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Failed => "it failed",
            Self::Unknown => "it was running when the run was cut off, so its outcome is unknown",
            Self::NotReached => "it has not finished yet",
            Self::Unwound => "its block ran `rescue` or `always` on the way out, so the block starts again",
            Self::AfterDifference => "a task before it has changed since it ran",
            Self::Asked => "--from names it",
            Self::New => "it is new, or was edited, or did not run before",
            Self::Changed(what) => what,
        })
    }
}

impl Plan {
    pub fn summary(&self) -> String {
        let restored = format!("{} restored from the journal.", crate::report::count(self.restored, "task"));
        match &self.start {
            Some(Start { task, host, reason }) => {
                format!("{restored}\nStarting at \"{}\" ({}) on {host}: {reason}.", task.name, task.at)
            }
            None => format!("{restored}\nNo task is left to run before the end of the run."),
        }
    }

    pub fn list_of_repeats(&self) -> String {
        self.repeats.values().fold(String::new(), |mut list, (task, hosts)| {
            _ = write!(list, "\n  {} ({}) on {}", task.name, task.at, crate::report::host_list(hosts));
            list
        })
    }
}
