//! One long-lived `sh`, which answers one request at a time.

use std::collections::VecDeque;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::decoder::{Decoder, Piece};
use super::share::Log;
use super::worker::Worker;
use crate::host::pipes::Pipes;
use crate::{Error, Result, Watch};

/// How much of stderr is kept to explain a lost session.
const TAIL_BYTES: usize = 4096;

#[derive(Debug)]
pub enum Event {
    Output {
        stderr: bool,
        bytes: Vec<u8>,
    },
    Message {
        stderr: bool,
        text: String,
    },
    /// Everything given to `send` has been written.
    Sent,
    Closed,
}

/// The end of an answer.
#[derive(Default)]
pub struct Answer {
    pub status: i32,
    /// The command may have left a process in its group, or one that holds its pipes.
    pub has_leftovers: bool,
}

pub enum Route {
    Local,
    /// With the file that ssh reports to, if that is not its stderr.
    Ssh(Option<Log>),
}

pub struct Session {
    pub worker: Worker,
    mark: String,
    child: Option<Child>,
    route: Route,
    pipes: Pipes,
    decoders: [Decoder; 2],
    events: VecDeque<Event>,
    outbox: Vec<u8>,
    written: usize,
    stderr_tail: Vec<u8>,
    /// False from a request until the end of its answer. A session that is left so cannot be used again.
    is_idle: bool,
}

impl Session {
    /// The process gets a group of its own, so that Ctrl-C does not cut the session before its command is ended.
    pub fn spawn(mut command: Command, route: Route, mark: &str) -> Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let program = command.get_program().display().to_string();
        let failed = |cause| Error::Unreachable(format!("cannot run {program}: {cause}"));
        let mut child = command.spawn().map_err(failed)?;
        Ok(Self {
            pipes: Pipes::of(&mut child).map_err(failed)?,
            worker: Worker::default(),
            mark: mark.to_owned(),
            child: Some(child),
            route,
            decoders: [Decoder::new(mark), Decoder::new(mark)],
            events: VecDeque::new(),
            outbox: Vec::new(),
            written: 0,
            stderr_tail: Vec::new(),
            is_idle: false,
        })
    }

    pub fn use_mark(&mut self, mark: &str) {
        self.decoders = [Decoder::new(mark), Decoder::new(mark)];
        mark.clone_into(&mut self.mark);
    }

    pub fn mark(&self) -> &str {
        &self.mark
    }

    /// Whether it can take a request. An idle connection may have been closed since its last one.
    pub fn is_usable(&mut self) -> bool {
        while self.is_idle {
            match self.poll(Duration::ZERO) {
                None => return true,
                Some(Event::Closed) => break,
                Some(_) => {}
            }
        }
        false
    }

    pub fn is_idle(&self) -> bool {
        self.is_idle
    }

    pub fn retire(&mut self) {
        self.is_idle = false;
    }

    pub fn send(&mut self, bytes: &[u8]) {
        self.is_idle = false;
        self.stderr_tail.clear();
        self.outbox.extend_from_slice(bytes);
    }

    /// The braces keep a request that arrives in part from running at all.
    pub fn request(&mut self, script: &str) {
        self.send(format!("{{ {script}\n}}\n").as_bytes());
    }

    /// The next event, if there is one within `timeout`.
    pub fn poll(&mut self, timeout: Duration) -> Option<Event> {
        if self.events.is_empty() && self.pipes.outputs[0].is_some() && self.serve(timeout).is_err() {
            self.pipes.outputs[0] = None;
        }
        self.events.pop_front().or_else(|| self.pipes.outputs[0].is_none().then_some(Event::Closed))
    }

    pub fn next(&mut self, watch: &Watch<'_>) -> Result<Event> {
        loop {
            watch.check()?;
            if let Some(event) = self.poll(Watch::TICK) {
                return Ok(event);
            }
        }
    }

    /// Reads an answer to its end, and passes all else to `handle`.
    pub fn answer(
        &mut self,
        watch: &Watch<'_>,
        mut handle: impl FnMut(&mut Self, Event) -> Result<()>,
    ) -> Result<Answer> {
        let (mut answer, mut has_stderr_ended) = (None, false);
        loop {
            match self.next(watch)? {
                Event::Closed => return Err(self.loss()),
                Event::Message { stderr: true, .. } => has_stderr_ended = true,
                Event::Message { text, .. } if text == "done" => {
                    (answer, has_stderr_ended) = (Some(Answer::default()), true);
                }
                Event::Message { text, .. } if text.starts_with("end ") => {
                    let status = text.split(' ').nth(1).and_then(|word| word.parse().ok()).unwrap_or(1);
                    answer = Some(Answer { status, has_leftovers: text.ends_with("leftovers") });
                }
                // What follows the end is a daemon's.
                Event::Output { stderr, .. } if if stderr { has_stderr_ended } else { answer.is_some() } => {}
                event => handle(self, event)?,
            }
            if let Some(answer) = answer.take_if(|_| has_stderr_ended) {
                self.is_idle = self.outbox.is_empty();
                return Ok(answer);
            }
        }
    }

    /// The last lines on stderr since the last request. After `Closed`, they are ssh's or sudo's own account.
    pub fn last_words(&mut self) -> String {
        let start = Instant::now();
        while self.pipes.outputs[0].is_none() && self.pipes.outputs[1].is_some() && start.elapsed() < Watch::TICK * 4 {
            _ = self.serve(Watch::TICK);
        }
        last_lines(&format!("{}\n{}", String::from_utf8_lossy(&self.stderr_tail), self.logged().unwrap_or_default()))
    }

    /// What ssh has reported, if it has ended and reports to a file.
    fn logged(&self) -> Option<String> {
        let (Route::Ssh(Some(log)), None) = (&self.route, &self.pipes.outputs[0]) else { return None };
        // Refused tunnels are in there too.
        Some(log.tail().split_inclusive('\n').filter(|line| !line.starts_with("channel ")).collect())
    }

    fn is_ssh(&self) -> bool {
        matches!(self.route, Route::Ssh(_))
    }

    fn loss(&mut self) -> Error {
        // The ssh that holds a shared login logs a timeout or a reset, but not a plain close.
        let words = self.last_words();
        let words = self.logged().map_or(words, |logged| last_lines(&logged));
        let cause = if words.is_empty() { "the other end closed it" } else { &words };
        let what = if self.is_ssh() { "the connection" } else { "the shell that `become` opened" };
        Error::Unreachable(format!("{what} was lost, and the task's outcome is unknown: {cause}"))
    }

    fn serve(&mut self, timeout: Duration) -> std::io::Result<()> {
        let ready = self.pipes.wait(!self.outbox.is_empty(), None, timeout)?;
        if ready.stdin {
            self.written = self.outbox.len() - self.pipes.write(&self.outbox[self.written..])?.len();
            if self.written == self.outbox.len() {
                (self.outbox, self.written) = (Vec::new(), 0);
                self.events.push_back(Event::Sent);
            }
        }
        for stderr in [true, false].into_iter().filter(|stderr| ready.outputs[usize::from(*stderr)]) {
            self.decoders[usize::from(stderr)].feed(self.pipes.read(stderr.into())?, |piece| match piece {
                Piece::Message(text) => self.events.push_back(Event::Message { stderr, text }),
                Piece::Output(bytes) => {
                    if stderr {
                        self.stderr_tail.extend_from_slice(&bytes);
                        self.stderr_tail.drain(..self.stderr_tail.len().saturating_sub(TAIL_BYTES));
                    }
                    self.events.push_back(Event::Output { stderr, bytes });
                }
            });
        }
        Ok(())
    }
}

fn last_lines(text: &str) -> String {
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    lines[lines.len().saturating_sub(4)..].join("\n")
}

impl Drop for Session {
    /// The shell ends when its input does. Nothing waits for that, as a dead network would hold up the run.
    fn drop(&mut self) {
        self.pipes.stdin = None;
        let Some(mut child) = self.child.take() else { return };
        if self.is_ssh() && !self.is_idle {
            _ = child.kill();
        }
        _ = std::thread::Builder::new().spawn(move || child.wait());
    }
}
