//! One attempt at a run, new or resumed: its journal, its neighbours in the state folder, and its end.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indexmap::IndexSet;

use super::{Result, Session};
use crate::event::Event;
use crate::exit::Exit;
use crate::journal::{Identity, Invocation, Memo, Owed, Record, Store, Unfinished, Writer};
use crate::output::Output;
use crate::report::Reporter;
use crate::resume::{History, Replay};
use crate::run::{Ending, Project, Run, Setup};

const TICK: Duration = Duration::from_millis(100);

pub struct Attempt<'a> {
    pub session: &'a Session,
    pub store: &'a Store,
    pub marker: Unfinished,
    pub invocation: Invocation,
    pub playbooks: &'a [String],
    pub project: Arc<Project>,
    pub resumed: Option<Resumed>,
}

pub struct Resumed {
    pub replay: Replay,
    pub from: Option<String>,
    /// How many tasks are restored, where the run starts and why.
    pub notice: String,
}

impl Attempt<'_> {
    pub fn run(mut self, journal: Writer, reporters: Vec<Box<dyn Reporter>>) -> Result<Exit> {
        let output = Arc::new(Output::new(Arc::clone(&self.session.secrets), Some(journal), reporters));
        let (run, is_resumed) = (self.marker.run.clone(), self.resumed.is_some());
        let started = Event::RunStarted {
            run: run.clone(),
            playbooks: self.playbooks.to_vec(),
            check_mode: self.project.options.check_mode,
            resumed: is_resumed,
        };
        output.record(Some(started), Some(Memo::Invocation(self.invocation.clone())));
        let others = self.related_runs();
        if !output.is_broken() {
            self.store.mark_unfinished(&self.marker)?;
        }
        self.project.config.warnings().iter().for_each(|text| output.emit(Event::Warning { text: text.clone() }));
        let (replay, from, carried) = match self.resumed.take() {
            Some(Resumed { replay, from, notice }) => {
                output.emit(Event::Notice { text: notice });
                let owed = replay.history.owed();
                (Some(replay), from, owed)
            }
            None => (None, None, self.take_over_handlers(&others, &output)),
        };
        let setup = Setup {
            output: Arc::clone(&output),
            interrupt: self.session.interrupt.clone(),
            replay,
            is_planning: false,
            from,
            carried,
        };
        let engine = Run::new(Arc::clone(&self.project), setup);
        let ending = with_ticks(&output, || engine.execute());
        let is_resumable =
            ending.exit != Exit::Done && (is_resumed || ending.exit != Exit::Refused || ending.has_run_a_task);
        self.tell_related_runs(&others, &ending);
        let resume_command = is_resumable.then(|| format!("strictplay resume {run}"));
        output.emit(Event::RunFinished { exit: ending.exit, owed_handlers: ending.owed_handlers, resume_command });
        if !is_resumable {
            self.store.mark_finished(&self.marker);
        }
        self.store.prune();
        let unwritten = output.finish();
        let exit = ending.exit.max(if unwritten.is_empty() { Exit::Done } else { Exit::Failed });
        if !unwritten.is_empty() {
            self.session.complain(unwritten);
        }
        // The process is about to end, and freeing a large run takes time.
        std::mem::forget((engine, self.project));
        Ok(exit)
    }

    /// The other unfinished runs of the same playbooks and inventories.
    fn related_runs(&self) -> Vec<Unfinished> {
        let own = &self.marker;
        let is_real = |run: &Unfinished| run.identity.selection != Identity::CHECK;
        let is_related = |other: &Unfinished| {
            other.run != own.run && other.identity.subject == own.identity.subject && is_real(other) == is_real(own)
        };
        self.store.unfinished().into_iter().filter(is_related).collect()
    }

    /// Returns the handlers that other runs still owe.
    fn take_over_handlers(&self, others: &[Unfinished], output: &Output) -> IndexSet<Owed> {
        let mut all = IndexSet::new();
        for other in others.iter().filter(|other| other.may_owe && !self.project.options.check_mode) {
            match self.store.open(&other.run, true).map(|journal| History::of(journal.into_parts().0).owed()) {
                Ok(owed) if owed.is_empty() => {
                    _ = self.store.mark_unfinished(&Unfinished { may_owe: false, ..other.clone() })
                }
                Ok(owed) => {
                    let names: IndexSet<&str> = owed.iter().map(|owed| owed.handler.as_str()).collect();
                    output.emit(Event::Notice {
                        text: format!(
                            "Run {} still owes handlers, which this run takes over: {}",
                            other.run,
                            Vec::from_iter(names).join(", ")
                        ),
                    });
                    all.extend(owed);
                }
                Err(problem) if problem.code == Some("in-use") => {}
                Err(problem) => output.emit(Event::Warning {
                    text: format!("run {} may still owe handlers, but {}", other.run, problem.message),
                }),
            }
        }
        all.iter().for_each(|owed| output.note(Memo::Owed(owed.clone())));
        all
    }

    /// Notes in their journals which handlers have now run, and which runs this one has made needless.
    fn tell_related_runs(&self, others: &[Unfinished], ending: &Ending) {
        for other in others {
            let is_superseded = ending.exit == Exit::Done && other.identity.selection == self.marker.identity.selection;
            let settled = ending
                .settled
                .iter()
                .filter(|_| other.may_owe)
                .map(|(host, handler)| Memo::HandlerRan { host: Arc::clone(host), handler: handler.clone() });
            let memos: Vec<Memo> =
                settled.chain(is_superseded.then(|| Memo::Superseded { by: self.marker.run.clone() })).collect();
            let Some(Ok(journal)) = (!memos.is_empty()).then(|| self.store.open(&other.run, true)) else { continue };
            let ((_, mut writer), time) = (journal.into_parts(), jiff::Timestamp::now().as_microsecond());
            _ = memos.into_iter().try_for_each(|memo| writer.append(&Record { time, event: None, memo: Some(memo) }));
            if is_superseded {
                self.store.mark_finished(other);
            }
        }
    }
}

fn with_ticks<T>(output: &Output, work: impl FnOnce() -> T) -> T {
    let (done, is_done) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        _ = std::thread::Builder::new().spawn_scoped(scope, move || {
            while is_done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                output.tick();
            }
        });
        let _done = done;
        work()
    })
}
