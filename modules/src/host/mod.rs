//! The machine that a module works on.

mod account;
mod checksum;
mod connection;
mod file;
mod local;
mod pipes;
mod process;
mod remote;

use std::io::Write;
use std::sync::Arc;

pub use account::Account;
pub use checksum::Algorithm;
pub use connection::Connection;
pub use file::{Change, FileKind, Metadata, NewFile, Probe};
pub use local::Local;
pub(crate) use process::handle_of;
pub use process::{Exit, Process};

use crate::parameter::Secret;
use crate::{Result, Watch};

/// Processes, files and sockets on one machine, as one user. Over SSH, each call is one round trip.
///
/// Modules mostly use the shorter methods of [`Context`](crate::Context).
pub trait Host: Send + Sync {
    /// Runs a process to its end. When `watch` says stop, the whole process group is ended.
    fn run(&self, process: &Process<'_>, watch: &Watch<'_>) -> Result<Exit>;

    /// The id of the process that [`Progress::Started`](crate::Progress::Started) announced, if it is still running.
    fn find_process(&self, handle: &str, watch: &Watch<'_>) -> Result<Option<i32>>;

    /// Costs nothing once the host has been used.
    fn account(&self, watch: &Watch<'_>) -> Result<Arc<Account>>;

    /// `None` if nothing is at `path`.
    fn stat(&self, path: &str, probe: Probe, watch: &Watch<'_>) -> Result<Option<Metadata>>;

    /// A folder's entries, sorted by name. Links are not followed.
    fn list(&self, path: &str, watch: &Watch<'_>) -> Result<Vec<(String, Metadata)>>;

    /// Streams a file into `sink`.
    fn read(&self, path: &str, sink: &mut dyn Write, watch: &Watch<'_>) -> Result<()>;

    /// Writes a file that only its owner can read, and then makes the changes. Fails if the file exists.
    fn create(&self, file: NewFile<'_>, then: &[Change<'_>], watch: &Watch<'_>) -> Result<()>;

    /// Makes the changes in order, and stops at the first that fails.
    fn apply(&self, changes: &[Change<'_>], watch: &Watch<'_>) -> Result<()>;

    /// Opens a TCP connection from this host, which also resolves `address`.
    fn connect(&self, address: &str, port: u16, watch: &Watch<'_>) -> Result<Connection>;

    /// The same text for hosts that are known to be one machine.
    fn machine(&self) -> &str {
        ""
    }

    /// Rises each time that what was open is closed. Processes that were started before then have a stale login.
    fn generation(&self) -> u64 {
        0
    }

    /// Closes what is open. The login is left for a while, in case another run follows.
    fn close(&self) {}

    /// Closes what is open to this host, as any user. The next use logs in again.
    fn reset(&self) {}
}

/// Where a task runs, and as whom. Equal targets can share one [`Host`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Target {
    /// `None` is this machine.
    pub ssh: Option<Ssh>,
    pub escalation: Option<Escalation>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Ssh {
    /// The inventory name. Hosts that share an address still get a connection each.
    pub name: String,
    pub address: String,
    pub port: Option<u16>,
    pub user: Option<String>,
    pub password: Option<Secret>,
    pub private_key_file: Option<String>,
    pub executable: Option<String>,
    /// Further words for `ssh`, already split.
    pub arguments: Vec<String>,
    pub timeout_seconds: Option<u64>,
    /// `None` leaves it to the user's ssh configuration.
    pub host_key_checking: Option<bool>,
}

/// Ansible's `become`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Escalation {
    pub method: String,
    pub user: String,
    pub password: Option<Secret>,
    pub executable: Option<String>,
    pub flags: Option<String>,
}

/// A host for `target`. Nothing is opened until its first use, and dropping it closes what was.
pub fn open(target: &Target) -> Result<Arc<dyn Host>> {
    match target {
        Target { ssh: None, escalation: None } => Ok(Arc::new(Local)),
        _ => Ok(Arc::new(remote::Remote::new(target.clone())?)),
    }
}
