use std::any::Any;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::time::Duration;

use socket2::Socket;

/// A TCP connection that starts on a host. Clones share it, so one thread can read while another writes.
#[derive(Clone)]
pub struct Connection {
    socket: Arc<Socket>,
    _tunnel: Arc<dyn Any + Send + Sync>,
}

impl Connection {
    /// `tunnel` is dropped with the last clone.
    pub(super) fn new(socket: impl Into<OwnedFd>, tunnel: impl Any + Send + Sync) -> Self {
        Self { socket: Arc::new(Socket::from(socket.into())), _tunnel: Arc::new(tunnel) }
    }

    /// A read or write that waits longer fails with [`io::ErrorKind::WouldBlock`].
    pub fn set_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
        self.socket.set_read_timeout(timeout)?;
        self.socket.set_write_timeout(timeout)
    }

    pub fn shutdown(&self, direction: Shutdown) -> io::Result<()> {
        self.socket.shutdown(direction)
    }
}

impl Read for Connection {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self.socket).read(buffer)
    }
}

impl Write for Connection {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&*self.socket).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl AsFd for Connection {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}
