//! A child's three pipes, served by one `poll` loop.

use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

const CHUNK_BYTES: usize = 64 << 10;

/// A pipe is `None` once it has ended.
pub struct Pipes {
    pub stdin: Option<OwnedFd>,
    /// Stdout, then stderr.
    pub outputs: [Option<OwnedFd>; 2],
    buffer: Vec<u8>,
}

/// What can be served without blocking.
#[derive(Default)]
pub struct Ready {
    pub stdin: bool,
    pub outputs: [bool; 2],
    pub other: bool,
}

impl Pipes {
    pub fn of(child: &mut Child) -> io::Result<Self> {
        let stdin: Option<OwnedFd> = child.stdin.take().map(Into::into);
        if let Some(stdin) = &stdin {
            rustix::io::ioctl_fionbio(stdin, true)?;
        }
        let outputs = [child.stdout.take().map(Into::into), child.stderr.take().map(Into::into)];
        Ok(Self { stdin, outputs, buffer: Vec::with_capacity(CHUNK_BYTES) })
    }

    /// Waits for output, for room in stdin if `writing`, or for `other` to be readable.
    pub fn wait(&self, writing: bool, other: Option<BorrowedFd<'_>>, timeout: Duration) -> io::Result<Ready> {
        let [stdout, stderr] = self.outputs.each_ref().map(|pipe| pipe.as_ref().map(AsFd::as_fd));
        let stdin = self.stdin.as_ref().filter(|_| writing).map(AsFd::as_fd);
        let wanted =
            [(stdin, PollFlags::OUT), (stdout, PollFlags::IN), (stderr, PollFlags::IN), (other, PollFlags::IN)];
        let mut polled: Vec<_> =
            wanted.iter().filter_map(|(fd, flags)| Some(PollFd::from_borrowed_fd((*fd)?, *flags))).collect();
        match poll(&mut polled, Timespec::try_from(timeout).ok().as_ref()) {
            Err(Errno::INTR) => return Ok(Ready::default()),
            result => result?,
        };
        let mut events = polled.iter().map(|fd| !fd.revents().is_empty());
        let [stdin, stdout, stderr, other] = wanted.map(|(fd, _)| fd.is_some() && events.next() == Some(true));
        Ok(Ready { stdin, outputs: [stdout, stderr], other })
    }

    /// Reads from an output that is ready. No bytes means that it has ended.
    pub fn read(&mut self, output: usize) -> io::Result<&[u8]> {
        self.buffer.clear();
        if let Some(pipe) = &self.outputs[output]
            && rustix::io::retry_on_intr(|| rustix::io::read(pipe, spare_capacity(&mut self.buffer)))? == 0
        {
            self.outputs[output] = None;
        }
        Ok(&self.buffer)
    }

    /// Writes what fits and returns the rest. If the reader has gone, nothing is left.
    pub fn write<'a>(&mut self, bytes: &'a [u8]) -> io::Result<&'a [u8]> {
        let Some(pipe) = &self.stdin else { return Ok(&[]) };
        match rustix::io::write(pipe, bytes).map_err(io::Error::from) {
            Ok(count) => Ok(&bytes[count..]),
            Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Ok(bytes),
            Err(cause) if cause.kind() == ErrorKind::BrokenPipe => {
                self.stdin = None;
                Ok(&[])
            }
            Err(cause) => Err(cause),
        }
    }

    /// Leaves each output that is still open to a `cat` that discards it for as long as it is written, even after
    /// this program has ended. Closing it would kill the writer with SIGPIPE.
    pub fn abandon(self) {
        for pipe in self.outputs.into_iter().flatten() {
            let mut cat = Command::new("cat");
            cat.stdin(pipe).stdout(Stdio::null()).stderr(Stdio::null()).current_dir("/").process_group(0);
            if let Ok(mut child) = cat.spawn() {
                _ = std::thread::Builder::new().spawn(move || child.wait());
            }
        }
    }
}
