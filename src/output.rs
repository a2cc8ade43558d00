//! The one way out of a run: to the journal as it is, and masked to the reporters.

use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;

use crate::event::{Event, Failure};
use crate::journal::{Memo, Record, Writer};
use crate::report::Reporter;
use crate::secrets::Secrets;

pub struct Output {
    secrets: Arc<Secrets>,
    /// Whether any reporter shows a command's output as it comes.
    pub wants_lines: bool,
    sinks: Mutex<Sinks>,
}

struct Sinks {
    journal: Option<Writer>,
    reporters: Vec<Box<dyn Reporter>>,
    is_broken: bool,
}

impl Output {
    pub fn new(secrets: Arc<Secrets>, journal: Option<Writer>, reporters: Vec<Box<dyn Reporter>>) -> Self {
        let wants_lines = reporters.iter().any(|reporter| reporter.wants_lines());
        Self { secrets, wants_lines, sinks: Mutex::new(Sinks { journal, reporters, is_broken: false }) }
    }

    pub fn emit(&self, event: Event) {
        self.record(Some(event), None);
    }

    pub fn note(&self, memo: Memo) {
        self.record(None, Some(memo));
    }

    /// The journal gets both or neither.
    pub fn record(&self, event: Option<Event>, memo: Option<Memo>) {
        let record = Record { time: Timestamp::now().as_microsecond(), event, memo };
        let mut sinks = self.sinks.lock();
        let is_passing = matches!(record.event, Some(Event::Output { .. } | Event::Waiting { .. }));
        if let Some(journal) = sinks.journal.as_mut().filter(|_| !is_passing) {
            let secrets = Some(self.secrets.take_unreported()).filter(|secrets| !secrets.is_empty());
            let secrets =
                secrets.map(|values| Record { time: record.time, event: None, memo: Some(Memo::Secrets(values)) });
            if let Err(problem) = secrets.iter().chain([&record]).try_for_each(|record| journal.append(record)) {
                (sinks.journal, sinks.is_broken) = (None, true);
                sinks.report(record.time, &Event::Error(Failure::from(&problem)));
            }
        }
        if let Some(event) = record.event.filter(|_| !sinks.reporters.is_empty()) {
            sinks.report(record.time, &event.concealed(&self.secrets));
        }
    }

    /// Lets reporters show that time passes.
    pub fn tick(&self) {
        let now = Timestamp::now().as_microsecond();
        self.sinks.lock().reporters.iter_mut().for_each(|reporter| reporter.tick(now));
    }

    /// Keeps reporters off the terminal while `ask` has it.
    pub fn while_asking<T>(&self, ask: impl FnOnce() -> T) -> T {
        let mut sinks = self.sinks.lock();
        sinks.reporters.iter_mut().for_each(|reporter| reporter.clear());
        ask()
    }

    /// Whether the journal could not be written. Nothing more may run then.
    pub fn is_broken(&self) -> bool {
        self.sinks.lock().is_broken
    }

    /// Ends every report, and returns what could not be written.
    pub fn finish(&self) -> Vec<crate::problem::Problem> {
        self.sinks.lock().reporters.drain(..).filter_map(|mut reporter| reporter.finish().err()).collect()
    }
}

impl Sinks {
    fn report(&mut self, time: i64, event: &Event) {
        self.reporters.iter_mut().for_each(|reporter| reporter.report(time, event));
    }
}
