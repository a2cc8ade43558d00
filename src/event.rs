//! Everything that a run has to say. Reporters and the journal consume these; the engine never prints.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strictplay_modules::{Fields, Note, Outcome};

use crate::condition::Tree;
use crate::exit::Exit;
use crate::problem::Problem;
use crate::secrets::Secrets;

/// Numbers the tasks of one attempt in the order in which they start.
pub type TaskId = u32;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// A run, or an attempt to resume one, began.
    RunStarted {
        run: String,
        playbooks: Vec<String>,
        check_mode: bool,
        resumed: bool,
    },
    /// A play, or one `serial` batch of it, began.
    PlayStarted {
        name: String,
        hosts: Vec<Arc<str>>,
    },
    /// A play matched no host.
    PlaySkipped {
        name: String,
        pattern: String,
        at: String,
    },
    TaskStarted(Arc<TaskInfo>),
    /// A module began on a host.
    HostStarted {
        task: TaskId,
        host: Arc<str>,
    },
    /// One line from a command that is still running.
    Output {
        task: TaskId,
        host: Arc<str>,
        stderr: bool,
        line: String,
    },
    /// What a wait is waiting for now.
    Waiting {
        task: TaskId,
        host: Arc<str>,
        text: String,
    },
    /// An attempt fell short, and `left` more may follow.
    Retrying {
        task: TaskId,
        host: Arc<str>,
        left: u64,
        cause: String,
    },
    Result(Box<TaskResult>),
    /// Hosts entered a file or role.
    Included {
        task: TaskId,
        target: String,
        hosts: Vec<Arc<str>>,
        item: Option<String>,
        restored: bool,
    },
    /// The figures of `set_stats`, for a host or for the run.
    Stats {
        host: Option<Arc<str>>,
        data: Fields,
    },
    Notice {
        text: String,
    },
    Warning {
        text: String,
    },
    /// Something outside any task ended the run.
    Error(Failure),
    RunFinished {
        exit: Exit,
        owed_handlers: Vec<OwedHandler>,
        resume_command: Option<String>,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TaskInfo {
    pub task: TaskId,
    pub name: String,
    pub module: String,
    /// How many hosts have reached it.
    #[serde(default)]
    pub hosts: usize,
    /// As `file:line`.
    pub at: String,
    /// The includes, imports and roles that led here, the innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub chain: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub handler: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TaskResult {
    pub task: TaskId,
    pub host: Arc<str>,
    #[serde(skip_serializing_if = "is_default")]
    pub delegate: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub part: Part,
    /// The label of the loop item.
    #[serde(skip_serializing_if = "is_default")]
    pub item: Option<String>,
    pub status: Status,
    pub changed: bool,
    /// What the module reported, before the task's conditions judged it.
    #[schemars(with = "serde_json::Value")]
    pub outcome: Arc<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    #[serde(skip_serializing_if = "is_default")]
    pub no_log: bool,
    /// The result is the point of the task, as with `debug`.
    #[serde(skip_serializing_if = "is_default")]
    pub always_shown: bool,
    /// Taken from the journal, not run.
    #[serde(skip_serializing_if = "is_default")]
    pub restored: bool,
    pub elapsed_micros: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// A task with no loop.
    #[default]
    Whole,
    Item,
    /// The sum of a loop's items.
    LoopEnd,
}

/// In order of weight: a loop has the status of its heaviest item.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Skipped,
    #[default]
    Ok,
    /// It failed, and `failed_when` let that pass.
    Excused,
    Ignored,
    /// It failed, and a `rescue` or a block's `retries` took over.
    Rescued,
    Failed,
    Unreachable,
    Interrupted,
}

impl Status {
    pub fn word(self) -> &'static str {
        match self {
            Self::Skipped => "skipping",
            Self::Ok => "ok",
            Self::Excused => "excused",
            Self::Ignored => "ignored",
            Self::Rescued => "rescued",
            Self::Failed => "failed",
            Self::Unreachable => "unreachable",
            Self::Interrupted => "interrupted",
        }
    }

    /// Whether the host stops at this task.
    pub fn stops(self) -> bool {
        self >= Self::Rescued
    }
}

/// What a failure has to say beyond the module's own `msg`, `rc` and output.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Failure {
    pub reason: Option<String>,
    pub hint: Option<String>,
    /// For a wrong playbook: the reason with its source excerpt and hint.
    pub excerpt: Option<String>,
    pub conditions: Vec<ShownCondition>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ShownCondition {
    pub keyword: String,
    /// Each leaf's text and value. A leaf that could not be evaluated has none.
    pub tree: Tree<(String, Option<bool>)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OwedHandler {
    pub name: String,
    pub hosts: Vec<Arc<str>>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Failure {
    pub fn because(reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..Self::default() }
    }

    fn conceal(&mut self, secrets: &Secrets) {
        [&mut self.reason, &mut self.hint, &mut self.excerpt].into_iter().flatten().for_each(|text| secrets.mask(text));
        for condition in &mut self.conditions {
            condition.tree = condition.tree.map(&mut |(text, value)| (secrets.masked(text), *value));
        }
    }
}

impl From<&Problem> for Failure {
    fn from(problem: &Problem) -> Self {
        Self { excerpt: Some(crate::excerpt::render(problem)), ..Self::because(&problem.message) }
    }
}

impl Event {
    /// The event as it may be shown. This is the only way from the engine to any output.
    pub fn concealed(mut self, secrets: &Secrets) -> Self {
        if let Self::Result(result) = &mut self {
            result.hide_if_no_log();
        }
        if secrets.is_empty() {
            return self;
        }
        match &mut self {
            Self::PlayStarted { name: text, .. }
            | Self::Output { line: text, .. }
            | Self::Waiting { text, .. }
            | Self::Retrying { cause: text, .. }
            | Self::Notice { text }
            | Self::Warning { text } => secrets.mask(text),
            Self::PlaySkipped { name, pattern, .. } => [name, pattern].into_iter().for_each(|text| secrets.mask(text)),
            Self::TaskStarted(info) => secrets.mask(&mut Arc::make_mut(info).name),
            Self::Included { target, item, .. } => item.iter_mut().chain([target]).for_each(|text| secrets.mask(text)),
            Self::Stats { data, .. } => secrets.mask_fields(data),
            Self::Error(failure) => failure.conceal(secrets),
            Self::Result(result) => result.conceal(secrets),
            Self::RunFinished { owed_handlers, .. } => {
                owed_handlers.iter_mut().for_each(|owed| secrets.mask(&mut owed.name))
            }
            Self::RunStarted { .. } | Self::HostStarted { .. } => {}
        }
        self
    }
}

impl TaskResult {
    fn hide_if_no_log(&mut self) {
        if !self.outcome.secrets.is_empty() || !self.outcome.follow_ups.is_empty() {
            let outcome = Arc::make_mut(&mut self.outcome);
            (outcome.secrets, outcome.follow_ups) = Default::default();
        }
        if !self.no_log {
            return;
        }
        let mut hidden = Outcome { changed: self.outcome.changed, failed: self.outcome.failed, ..Outcome::default() };
        hidden.fields.extend(self.outcome.rc().map(|rc| ("rc".to_owned(), rc.into())));
        self.outcome = Arc::new(hidden.with("msg", "the output is hidden by no_log"));
        self.item = self.item.as_ref().map(|_| "hidden by no_log".to_owned());
    }

    fn conceal(&mut self, secrets: &Secrets) {
        self.item.iter_mut().for_each(|item| secrets.mask(item));
        self.failure.iter_mut().for_each(|failure| failure.conceal(secrets));
        let outcome = Arc::make_mut(&mut self.outcome);
        secrets.mask_fields(&mut outcome.fields);
        for diff in &mut outcome.diffs {
            [&mut diff.subject, &mut diff.before, &mut diff.after].into_iter().for_each(|text| secrets.mask(text));
        }
        for Note::Unverified(text) | Note::Tolerated(text) | Note::Warning(text) in &mut outcome.notes {
            secrets.mask(text);
        }
    }
}
