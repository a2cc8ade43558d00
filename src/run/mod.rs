//! The engine: walks plays over hosts, and reports what happens as events.

mod argument_spec;
mod block;
mod builtins;
mod controller;
mod follow_up;
mod foreign;
mod frame;
mod handlers;
mod hosts;
mod include;
mod include_vars;
mod job;
mod judge;
mod looping;
mod meta;
mod no_log;
mod notifications;
mod options;
mod parallel;
mod perform;
mod play;
mod play_vars;
mod prepare;
mod receipt;
mod restore;
mod scope;
mod selection;
mod special;
mod step;
mod tape;
mod target;
mod task;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64};

use indexmap::IndexSet;
pub use options::{Options, Project};
use parking_lot::Mutex;
pub use selection::names_task;
use strictplay_modules::host::Target;
use strictplay_modules::{Fields, Interrupt, Shared};

use self::frame::Frame;
use self::hosts::Hosts;
use crate::digest::Digest;
use crate::event::{Event, Failure, OwedHandler};
use crate::exit::Exit;
use crate::journal::Owed;
use crate::output::Output;
use crate::problem::Problem;
use crate::resume::Replay;

/// What a run is given, beside the project.
pub struct Setup {
    pub output: Arc<Output>,
    pub interrupt: Interrupt,
    pub replay: Option<Replay>,
    /// Only walks the playbook, to find out what a resume would do. Nothing runs.
    pub is_planning: bool,
    /// The task that `resume --from` names.
    pub from: Option<String>,
    /// Handlers that earlier runs or attempts notified and never ran.
    pub carried: IndexSet<Owed>,
}

pub struct Ending {
    pub exit: Exit,
    pub owed_handlers: Vec<OwedHandler>,
    /// The carried handlers that have now run, by host.
    pub settled: Vec<(Arc<str>, String)>,
    pub has_run_a_task: bool,
    pub errors: Vec<Problem>,
}

/// Reasons to stop only escalate.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Stop {
    #[default]
    No,
    /// Only `rescue` and `always` go on.
    Halt,
    Abort,
}

#[derive(Default)]
struct State {
    stop: Stop,
    exit: Exit,
    errors: Vec<Problem>,
    has_run_a_task: bool,
    owed: Vec<(String, Arc<str>)>,
    settled: Vec<(Arc<str>, String)>,
    stats: HashMap<Option<Arc<str>>, Fields>,
    /// The environment variables and file contents that are in the journal already.
    noted: HashSet<Digest>,
}

pub struct Run {
    project: Arc<Project>,
    pub setup: Setup,
    hosts: Hosts,
    state: Mutex<State>,
    selection: Mutex<selection::Progress>,
    carried: Mutex<IndexSet<Owed>>,
    follow_ups: Mutex<follow_up::Pending>,
    connections: Mutex<HashMap<Target, Arc<dyn strictplay_modules::Host>>>,
    shared: Shared,
    /// Holds decrypted copies of vault files.
    scratch: Mutex<Option<tempfile::TempDir>>,
    started_micros: i64,
    next_task: AtomicU32,
    next_step: AtomicU64,
}

impl Run {
    pub fn new(project: Arc<Project>, setup: Setup) -> Arc<Self> {
        let history = setup.replay.as_ref().map(|replay| &replay.history);
        let first_start = history.and_then(|history| history.attempts.first()).map(|attempt| *attempt.start());
        let shared = Shared::default();
        *shared.get::<crate::pause::Console>().0.lock() =
            Some((Arc::clone(&setup.output), Arc::clone(&project.files.secrets)));
        Arc::new(Self {
            hosts: Hosts::new(project.inventory.clone(), Arc::clone(&project.files)),
            selection: Mutex::new(selection::Progress::new(&project.options, setup.from.clone())),
            carried: Mutex::new(setup.carried.clone()),
            started_micros: first_start.unwrap_or_else(|| jiff::Timestamp::now().as_microsecond()),
            next_step: AtomicU64::new(history.map_or(0, |history| history.next_step)),
            next_task: AtomicU32::new(1),
            state: Mutex::default(),
            follow_ups: Mutex::default(),
            connections: Mutex::default(),
            scratch: Mutex::default(),
            shared,
            project,
            setup,
        })
    }

    pub fn execute(self: &Arc<Self>) -> Ending {
        for (index, play) in self.project.plays.iter().enumerate() {
            if let Some(Err(problem)) = (self.stop() == Stop::No).then(|| self.play(index, play)) {
                self.abort(problem.at(&play.node.at));
            }
        }
        if self.stop() == Stop::No && !self.setup.is_planning {
            self.settle_follow_ups();
        }
        if self.stop() == Stop::No {
            self.shortfalls().into_iter().for_each(|problem| self.abort(problem));
        }
        self.close_connections();
        self.scratch.lock().take();
        let carried = self.carried.lock().drain(..).map(|owed| (owed.handler, owed.host)).collect::<Vec<_>>();
        let state = std::mem::take(&mut *self.state.lock());
        let mut owed = indexmap::IndexMap::<String, IndexSet<Arc<str>>>::new();
        state
            .owed
            .into_iter()
            .chain(carried)
            .for_each(|(handler, host)| _ = owed.entry(handler).or_default().insert(host));
        let broken = if self.setup.output.is_broken() { Exit::Failed } else { Exit::Done };
        let interrupted = if self.setup.interrupt.is_raised() { Exit::Interrupted } else { Exit::Done };
        Ending {
            exit: state.exit.max(broken).max(interrupted),
            owed_handlers: owed
                .into_iter()
                .map(|(name, hosts)| OwedHandler { name, hosts: hosts.into_iter().collect() })
                .collect(),
            settled: state.settled,
            has_run_a_task: state.has_run_a_task,
            errors: state.errors,
        }
    }

    fn options(&self) -> &Options {
        &self.project.options
    }

    fn emit(&self, event: Event) {
        self.setup.output.emit(event);
    }

    fn stop(&self) -> Stop {
        let is_planned = self.setup.is_planning && self.setup.replay.as_ref().is_some_and(Replay::is_planned);
        if self.setup.interrupt.is_raised() || is_planned || self.setup.output.is_broken() {
            Stop::Abort
        } else {
            self.state.lock().stop
        }
    }

    fn may_start(&self, frame: &Frame) -> bool {
        self.stop() <= if frame.is_cleanup { Stop::Halt } else { Stop::No }
    }

    fn escalate(&self, stop: Stop, exit: Exit) {
        let mut state = self.state.lock();
        (state.stop, state.exit) = (state.stop.max(stop), state.exit.max(exit));
    }

    /// Ends the run for something that is no task's failure.
    fn abort(&self, problem: Problem) {
        let has_run_a_task = self.state.lock().has_run_a_task;
        self.abort_as(if has_run_a_task { Exit::Failed } else { Exit::Refused }, problem);
    }

    fn abort_as(&self, exit: Exit, problem: Problem) {
        self.escalate(Stop::Abort, exit);
        let problem = problem.detached();
        let mut state = self.state.lock();
        if !state.errors.iter().any(|known| known.message == problem.message) {
            state.errors.push(problem.clone());
            drop(state);
            self.emit(Event::Error(Failure::from(&problem)));
        }
    }

    /// Whether the host is still going over work that an earlier attempt finished.
    fn is_replaying(&self, host: &str) -> bool {
        self.setup.replay.as_ref().is_some_and(|replay| replay.is_replaying(host))
    }
}

/// A variable's value, and where it is defined.
pub struct Explained {
    pub name: String,
    pub value: crate::problem::Result<Option<crate::template::Value>>,
    /// The kind and place of each definition, the winning one first.
    pub definitions: Vec<(&'static str, Option<crate::source::Position>)>,
}
