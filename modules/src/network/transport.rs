//! Carries the HTTP client's bytes over [`Host::connect`].

use std::fmt;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, LazyBuffers, NextTimeout, Transport};

use crate::host::Connection;
use crate::{Context, Error, Host, Interrupt, Watch};

/// Opens connections from a host. It owns its part of the task's [`Watch`], as the client cannot borrow.
#[derive(Clone)]
pub struct Dialer {
    host: Arc<dyn Host>,
    interrupt: Interrupt,
    deadline: Option<Instant>,
    /// How long a server may be silent.
    patience: Duration,
}

impl Dialer {
    pub fn new(patience: Duration, context: &Context<'_>) -> Self {
        let (interrupt, deadline) = (context.watch.interrupt.clone(), context.watch.deadline);
        Self { host: Arc::clone(context.host), interrupt, deadline, patience }
    }

    fn watch(&self) -> Watch<'_> {
        Watch { deadline: self.deadline, ..Watch::quiet(&self.interrupt) }
    }

    /// Repeats a read or a write that found the socket not ready.
    fn persist(&self, mut step: impl FnMut() -> io::Result<usize>) -> io::Result<usize> {
        let start = Instant::now();
        loop {
            self.watch().check().map_err(io::Error::other)?;
            match step() {
                Err(cause) if matches!(cause.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => {}
                result => return result,
            }
            if start.elapsed() > self.patience {
                return Err(io::Error::other("timed out waiting for the server"));
            }
        }
    }
}

impl fmt::Debug for Dialer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Dialer")
    }
}

/// A proxy's connector may have made the connection already.
impl<In: Transport> Connector<In> for Dialer {
    type Out = Box<dyn Transport>;

    fn connect(&self, details: &ConnectionDetails<'_>, chained: Option<In>) -> Result<Option<Self::Out>, ureq::Error> {
        if let Some(transport) = chained {
            return Ok(Some(Box::new(transport)));
        }
        let port = details.uri.port_u16().unwrap_or(if details.needs_tls() { 443 } else { 80 });
        let connection =
            self.host.connect(details.uri.host().unwrap_or_default(), port, &self.watch()).map_err(io::Error::other)?;
        connection.set_timeout(Some(Watch::TICK))?;
        let buffers = LazyBuffers::new(details.config.input_buffer_size(), details.config.output_buffer_size());
        Ok(Some(Box::new(Wire { dialer: self.clone(), connection, buffers })))
    }
}

/// Names are resolved by the host, when it connects.
impl Resolver for Dialer {
    fn resolve(&self, _: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        Ok(self.empty())
    }
}

struct Wire {
    dialer: Dialer,
    connection: Connection,
    buffers: LazyBuffers,
}

impl fmt::Debug for Wire {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Wire")
    }
}

impl Transport for Wire {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, _: NextTimeout) -> Result<(), ureq::Error> {
        let mut rest = &self.buffers.output()[..amount];
        while !rest.is_empty() {
            rest = &rest[self.dialer.persist(|| self.connection.write(rest))?..];
        }
        Ok(())
    }

    fn await_input(&mut self, _: NextTimeout) -> Result<bool, ureq::Error> {
        let amount = self.dialer.persist(|| self.connection.read(self.buffers.input_append_buf()))?;
        self.buffers.input_appended(amount);
        Ok(amount > 0)
    }

    /// A connection is never used twice.
    fn is_open(&mut self) -> bool {
        false
    }
}

/// Recovers the error that a [`Dialer`] gave the client.
pub fn explain(error: ureq::Error) -> Error {
    match error {
        ureq::Error::Io(cause) => cause.downcast().unwrap_or_else(|cause| Error::failed(cause.to_string())),
        other => Error::failed(other.to_string()),
    }
}
