//! Calls a step's module, and follows it while it runs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use strictplay_modules::{Context, Error, Outcome, Progress, Watch};

use super::controller::StepController;
use super::step::{Prepared, Step, Trouble};
use crate::event::Event;
use crate::journal::Memo;
use crate::playbook::{Action, Setting};
use crate::problem::Problem;

/// How much of a command's output is kept in case it is cut off, and the longest line that is shown live.
const TAIL_BYTES: usize = 16 << 10;

#[derive(Default)]
struct Stream {
    tail: Vec<u8>,
    line: Vec<u8>,
    is_in_long_line: bool,
}

impl Step<'_> {
    /// Puts the outcome of one attempt into `self.result`.
    pub fn perform(&mut self, prepared: &Prepared, is_first: bool) -> Result<(), Trouble> {
        let outcome = match &prepared.action {
            Action::Builtin(builtin, _) => self.builtin(*builtin, prepared)?,
            Action::Assert(condition) => self.assert(condition, prepared)?,
            _ => self.call_module(prepared, is_first)?,
        };
        self.result.outcome = Arc::new(outcome);
        self.adopt_outcome(prepared);
        Ok(())
    }

    /// Takes over the secrets and follow-ups of an outcome, whether new or restored.
    pub fn adopt_outcome(&self, prepared: &Prepared) {
        let (run, outcome) = (&self.job.run, &self.result.outcome);
        outcome.secrets.iter().for_each(|secret| run.project.files.secrets.keep(secret));
        self.keep_secrets_of_result();
        outcome.follow_ups.iter().for_each(|follow_up| run.add_follow_up(follow_up, self, prepared));
    }

    pub fn ignores_errors(&self) -> crate::problem::Result<bool> {
        let is_literal_false =
            self.job.task.failed_when.as_ref().is_some_and(|condition| condition.literal() == Some(false));
        Ok(is_literal_false || self.scope.flag(Setting::IgnoreErrors)?)
    }

    fn call_module(&mut self, prepared: &Prepared, is_first: bool) -> Result<Outcome, Trouble> {
        let (run, task, scope) = (&self.job.run, &self.job.task, &self.scope);
        let background: Option<f64> =
            scope.read("async", task.async_seconds.as_ref())?.filter(|seconds| *seconds > 0.0);
        let is_detached = background.is_some() && scope.read::<f64>("poll", task.poll.as_ref())? == Some(0.0);
        let timeout = scope.setting::<f64>(Setting::Timeout)?.filter(|seconds| *seconds > 0.0);
        let limit = timeout.into_iter().chain(background.filter(|_| !is_detached)).reduce(f64::min);
        let deadline = limit.and_then(|seconds| Instant::now().checked_add(Duration::try_from_secs_f64(seconds).ok()?));
        let streams: Mutex<[Stream; 2]> = Mutex::default();
        let progress = |progress: Progress<'_>| self.follow(progress, &streams);
        let is_local =
            matches!(prepared.action, Action::Module(definition) if std::ptr::eq(definition, &crate::pause::PAUSE));
        let host = run.connection(&if is_local { Default::default() } else { prepared.on.target()? })?;
        let controller = StepController::new(scope, &self.recording.reads);
        let context = Context {
            host: &host,
            controller: &controller,
            watch: Watch { deadline, interrupt: &run.setup.interrupt, progress: &progress },
            shared: &run.shared,
            environment: &prepared.environment,
            check_mode: prepared.check_mode,
            diff: scope.setting(Setting::Diff)?.unwrap_or(run.options().diff),
            strict: task.place.strict,
            errors_ignored: self.ignores_errors()?,
            first_attempt: is_first || !task.place.strict,
        };
        let outcome = match (&prepared.action, background.filter(|_| is_detached)) {
            (_, seconds) if prepared.is_foreign() => self.call_foreign(prepared, seconds, &context),
            (Action::Module(definition), Some(seconds)) => {
                strictplay_modules::background::start(definition, prepared.arguments.to_fields(), seconds, &context)
            }
            (Action::Module(definition), None) => (definition.run)(prepared.arguments.to_fields(), &context),
            _ => Err(Error::usage(format!("`{}` cannot be called here", task.module))),
        };
        let [stdout, stderr] = std::mem::take(&mut *streams.lock());
        [(false, &stdout), (true, &stderr)]
            .into_iter()
            .for_each(|(is_stderr, stream)| self.show_line(is_stderr, &stream.line));
        let trouble = match (outcome, controller.take_problem()) {
            (Ok(outcome), _) if background.is_some() && !is_detached => {
                return Ok(outcome.with("finished", true).with("started", true));
            }
            (Ok(outcome), _) => return Ok(outcome),
            (Err(_), Some(problem)) => Trouble::Wrong(problem),
            (Err(Error::Failed(message)), _) => return Ok(Outcome::failed(message)),
            (Err(usage @ Error::Usage { .. }), _) => Trouble::Wrong(Problem::from(usage)),
            (Err(Error::Unreachable(message)), _) => Trouble::Unreachable(message),
            (Err(Error::TimedOut), _) => {
                Trouble::TimedOut(format!("it did not finish within {} s", limit.unwrap_or_default()))
            }
            (Err(Error::Interrupted), _) => Trouble::Interrupted,
        };
        let mut partial = Outcome { failed: true, ..Outcome::default() };
        partial
            .fields
            .extend(prepared.arguments.0.get("cmd").map(|cmd| ("cmd".to_owned(), crate::template::to_json(cmd))));
        for (name, stream) in
            [("stdout", stdout), ("stderr", stderr)].into_iter().filter(|(_, stream)| !stream.tail.is_empty())
        {
            partial.set(name, String::from_utf8_lossy(&stream.tail));
        }
        self.result.outcome = Arc::new(partial);
        Err(trouble)
    }

    fn follow(&self, progress: Progress<'_>, streams: &Mutex<[Stream; 2]>) {
        let output = &self.job.run.setup.output;
        match progress {
            Progress::Started { handle } => self
                .recording
                .step()
                .into_iter()
                .for_each(|step| output.note(Memo::Process { step, handle: handle.to_owned() })),
            Progress::Waiting(_) if self.result.no_log => {}
            Progress::Waiting(text) => output.emit(Event::Waiting {
                task: self.result.task,
                host: Arc::clone(&self.result.host),
                text: text.to_owned(),
            }),
            Progress::Output { stderr, bytes } => {
                let stream = &mut streams.lock()[usize::from(stderr)];
                stream.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(2 * TAIL_BYTES)..]);
                if stream.tail.len() >= 2 * TAIL_BYTES {
                    // Only whole lines are kept, as masking would miss half a secret.
                    let cut = stream.tail.len() - TAIL_BYTES;
                    let line_start = stream.tail[cut..]
                        .iter()
                        .position(|byte| *byte == b'\n')
                        .map_or(stream.tail.len(), |at| cut + at + 1);
                    stream.tail.drain(..line_start);
                }
                for piece in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')).filter(|_| output.wants_lines)
                {
                    stream.is_in_long_line |= stream.line.len() + piece.len() > TAIL_BYTES;
                    if stream.is_in_long_line {
                        stream.line = b"[a line that is too long to show live]".to_vec();
                    } else {
                        stream.line.extend_from_slice(piece);
                    }
                    if matches!(piece.last(), Some(b'\n' | b'\r')) {
                        self.show_line(stderr, &std::mem::take(&mut stream.line));
                        stream.is_in_long_line = false;
                    }
                }
            }
        }
    }

    fn show_line(&self, stderr: bool, line: &[u8]) {
        if !self.result.no_log && !line.trim_ascii().is_empty() {
            let line = String::from_utf8_lossy(line.trim_ascii_end()).into_owned();
            self.job.run.emit(Event::Output {
                task: self.result.task,
                host: Arc::clone(&self.result.host),
                stderr,
                line,
            });
        }
    }
}
