use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// Counts the requests to stop the run. The first is polite; the second skips the grace period.
#[derive(Debug, Clone, Default)]
pub struct Interrupt(Arc<AtomicUsize>);

impl Interrupt {
    pub fn raise(&self) {
        self.0.fetch_add(1, Ordering::SeqCst);
    }

    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::SeqCst) > 0
    }

    pub fn is_urgent(&self) -> bool {
        self.0.load(Ordering::SeqCst) > 1
    }
}

/// News from work that is still running.
#[derive(Debug, Clone, Copy)]
pub enum Progress<'a> {
    /// A process began. `handle` lets [`Host::find_process`](crate::Host::find_process) find it after this one has died.
    Started { handle: &'a str },
    /// A piece of a process's output, cut anywhere.
    Output { stderr: bool, bytes: &'a [u8] },
    /// What a wait is waiting for now.
    Waiting(&'a str),
}

/// When running work must stop, and where it reports. Whatever blocks calls [`check`](Self::check) every `TICK`.
#[derive(Clone, Copy)]
pub struct Watch<'a> {
    pub deadline: Option<Instant>,
    pub interrupt: &'a Interrupt,
    pub progress: &'a (dyn Fn(Progress<'_>) + Sync),
}

impl<'a> Watch<'a> {
    pub const TICK: Duration = Duration::from_millis(50);

    /// No deadline and no listener.
    pub fn quiet(interrupt: &'a Interrupt) -> Self {
        Self { deadline: None, interrupt, progress: &|_| {} }
    }

    /// For cleaning up: no listener, and a deadline some seconds from now.
    pub fn brief(interrupt: &'a Interrupt) -> Self {
        Self { deadline: Some(Instant::now() + Duration::from_secs(15)), ..Self::quiet(interrupt) }
    }

    pub fn check(&self) -> Result<()> {
        if self.interrupt.is_raised() {
            Err(Error::Interrupted)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Error::TimedOut)
        } else {
            Ok(())
        }
    }

    /// The same deadline and interrupt, with no listener: for a process that is not the task's own.
    pub fn silent(&self) -> Self {
        Self { progress: &|_| {}, ..*self }
    }

    /// `source`, failing once the work must stop. Pass its errors to [`explain`](Self::explain).
    pub fn reader(&self, source: impl Read) -> impl Read {
        Watched { source, watch: *self }
    }

    /// Why the work must stop, if it must, and otherwise [`Error::io`].
    pub fn explain(&self, action: &str, subject: impl std::fmt::Display, cause: &io::Error) -> Error {
        self.check().err().unwrap_or_else(|| Error::io(action, subject, cause))
    }

    pub fn sleep(&self, duration: Duration) -> Result<()> {
        let start = Instant::now();
        loop {
            self.check()?;
            match duration.checked_sub(start.elapsed()) {
                Some(left) if !left.is_zero() => std::thread::sleep(left.min(Self::TICK)),
                _ => return Ok(()),
            }
        }
    }
}

struct Watched<'a, R> {
    source: R,
    watch: Watch<'a>,
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.watch.check().map_err(io::Error::other)?;
        self.source.read(buffer)
    }
}
