//! The machine that a module works on.

mod local;
mod process;

use std::sync::Arc;

pub use local::Local;
pub use process::{Exit, Process};

use crate::parameter::Secret;
use crate::{Error, Result, Watch};

pub trait Host: Send + Sync {
    /// Runs a process to its end. When `watch` says stop, the whole process group is ended.
    fn run(&self, process: &Process<'_>, watch: &Watch<'_>) -> Result<Exit>;

    /// Whether the process that [`Progress::Started`](crate::Progress::Started) announced is still running.
    fn is_alive(&self, handle: &str, watch: &Watch<'_>) -> Result<bool>;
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
        _ => Err(Error::usage("only the local connection, without `become`, is supported")),
    }
}
