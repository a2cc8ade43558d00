//! The sessions that wait for a request, and what makes them stale.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use super::session::Session;
use crate::host::{Account, Process, Target};
use crate::words::names_a_program;
use crate::{Result, Watch};

/// They change a user's groups, or refuse to work while the user has a process.
const ACCOUNT_TOOLS: &[&str] =
    &["usermod", "userdel", "groupmod", "groupdel", "gpasswd", "adduser", "deluser", "addgroup", "delgroup"];
/// How long a closed session's processes may need to end, with those that follow its lifeline.
const ENDING_TIME: Duration = Duration::from_secs(1);

/// The pools of each host, by inventory name. `None` is this machine.
static POOLS: Mutex<BTreeMap<Option<String>, Vec<Weak<Pool>>>> = Mutex::new(BTreeMap::new());

/// The sessions of one user on one host.
pub struct Pool {
    host: Option<String>,
    /// Whether they have become a user other than root.
    is_ordinary_user: bool,
    content: Mutex<Content>,
}

#[derive(Default)]
pub struct Content {
    pub idle: Vec<Session>,
    /// That of a session which is still open.
    pub account: Option<Arc<Account>>,
    /// How often the pool has been closed.
    pub generation: u64,
}

impl Pool {
    pub fn new(target: &Target) -> Arc<Self> {
        let pool = Arc::new(Self {
            host: target.ssh.as_ref().map(|ssh| ssh.name.clone()),
            is_ordinary_user: target.escalation.as_ref().is_some_and(|escalation| escalation.user != "root"),
            content: Mutex::default(),
        });
        let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
        pools.entry(pool.host.clone()).or_default().push(Arc::downgrade(&pool));
        pool
    }

    pub fn lock(&self) -> MutexGuard<'_, Content> {
        self.content.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns whether any session was open.
    pub fn close(&self) -> bool {
        let mut content = self.lock();
        let next = Content { generation: content.generation + 1, ..Content::default() };
        !std::mem::replace(&mut *content, next).idle.is_empty()
    }

    /// A host that has restarted has lost every user's sessions, though they may not know it yet.
    pub fn close_for_every_user(&self) {
        pools_of(&self.host).iter().for_each(|pool| _ = pool.close());
    }
}

fn pools_of(host: &Option<String>) -> Vec<Arc<Pool>> {
    let pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    pools.get(host).into_iter().flatten().filter_map(Weak::upgrade).collect()
}

/// If `process` is about to change accounts, ends the shells that `become` keeps for ordinary users.
/// They would go on with their old groups, and make `userdel` and `usermod` fail.
pub fn make_way_for(process: &Process<'_>, host: Option<&str>, watch: &Watch<'_>) -> Result<()> {
    let mut pools = pools_of(&host.map(str::to_owned));
    pools.retain(|pool| pool.is_ordinary_user);
    // A script may travel in the environment.
    let mut texts = process.argv.iter().chain(process.environment.iter().map(|(_, value)| value));
    if pools.is_empty() || !texts.any(|text| names_a_program(text, ACCOUNT_TOOLS)) {
        return Ok(());
    }
    pools.retain(|pool| pool.close());
    if pools.is_empty() { Ok(()) } else { watch.sleep(ENDING_TIME) }
}
