//! A host that is reached through a shell: over SSH, through `become`, or both. `docs/hosts.md` has the protocol.

mod command;
mod decoder;
mod files;
mod gate;
mod login;
mod pool;
mod session;
mod share;
mod ssh;
mod tunnel;
mod worker;

use std::io::Write;
use std::sync::Arc;

use self::gate::Gate;
use self::pool::Pool;
pub(super) use self::pool::make_way_for;
use self::session::{Event, Session};
use self::ssh::Client;
use super::process::{CHILD, id_in, named_in};
use super::{Account, Change, Connection, Escalation, Exit, Host, Local, Metadata, NewFile, Probe, Process, Target};
use crate::{Error, Result, Watch};

/// How many tasks can use one host at once, as when many hosts delegate to it.
const SESSIONS: usize = 16;

pub struct Remote {
    client: Option<Client>,
    escalation: Option<Escalation>,
    machine: String,
    gate: Gate,
    pool: Arc<Pool>,
}

/// What a request printed.
#[derive(Default)]
struct Reply {
    stdout: Vec<u8>,
    /// Its stderr, if it failed.
    failure: Option<String>,
}

impl Reply {
    /// Its stdout. `action` goes after "cannot".
    fn or_fail(self, action: impl FnOnce() -> String) -> Result<Vec<u8>> {
        self.failure.map_or(Ok(self.stdout), |cause| Err(Error::failed(format!("cannot {}: {cause}", action()))))
    }
}

impl Remote {
    pub fn new(target: Target) -> Result<Self> {
        if let Some(escalation) = &target.escalation {
            login::escalation_words(escalation, "")?;
        }
        let machine = target.ssh.as_ref().map(|ssh| format!("{}:{:?}", ssh.address, ssh.port)).unwrap_or_default();
        let pool = Pool::new(&target);
        let (client, escalation) = (target.ssh.map(Client::new), target.escalation);
        Ok(Self { client, escalation, machine, gate: Gate::new(SESSIONS), pool })
    }

    fn with_session<T>(&self, watch: &Watch<'_>, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        watch.check()?;
        let _pass = self.gate.enter(watch)?;
        self.with_extra_session(watch, work)
    }

    /// Does not wait its turn, so that a task can be stopped while every session is busy.
    fn with_extra_session<T>(&self, watch: &Watch<'_>, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        let idle =
            std::iter::from_fn(|| self.pool.lock().idle.pop()).find_map(|mut idle| idle.is_usable().then_some(idle));
        let mut session =
            idle.map_or_else(|| login::open(self.client.as_ref(), self.escalation.as_ref(), watch), Ok)?;
        let result = work(&mut session);
        self.pool.lock().account = session.is_idle().then(|| Arc::clone(&session.worker.account));
        match result {
            // The other sessions are most likely dead too, without knowing it yet.
            Err(Error::Unreachable(_)) => self.reset(),
            _ if session.is_idle() => self.pool.lock().idle.push(session),
            _ => {}
        }
        result
    }

    fn ask(&self, script: &str, watch: &Watch<'_>) -> Result<Reply> {
        self.with_session(watch, |session| ask(session, script, watch))
    }
}

fn ask(session: &mut Session, script: &str, watch: &Watch<'_>) -> Result<Reply> {
    exchange(session, &with_end(script), watch)
}

fn with_end(script: &str) -> String {
    format!("{{ {script}\n}} </dev/null; sp_end $?")
}

/// `request` ends its own answer.
fn exchange(session: &mut Session, request: &str, watch: &Watch<'_>) -> Result<Reply> {
    let mut stdout = Vec::new();
    let failure = stream(session, request, watch, |bytes| {
        stdout.extend(bytes);
        Ok(())
    })?;
    Ok(Reply { stdout, failure })
}

/// Runs `request` in the session's own shell, and returns its stderr if it fails.
fn stream(
    session: &mut Session,
    request: &str,
    watch: &Watch<'_>,
    mut sink: impl FnMut(Vec<u8>) -> Result<()>,
) -> Result<Option<String>> {
    if request.contains('\0') {
        return Err(Error::failed("a path cannot hold a NUL character"));
    }
    session.request(request);
    let answer = session.answer(watch, |_, event| match event {
        Event::Output { stderr: false, bytes } => sink(bytes),
        _ => Ok(()),
    })?;
    Ok((answer.status != 0).then(|| session.last_words()))
}

impl Host for Remote {
    fn run(&self, process: &Process<'_>, watch: &Watch<'_>) -> Result<Exit> {
        make_way_for(process, self.client.as_ref().map(|client| &*client.ssh.name), watch)?;
        command::run(self, process, watch)
    }

    fn find_process(&self, handle: &str, watch: &Watch<'_>) -> Result<Option<i32>> {
        let Some(id) = id_in(handle) else { return Ok(None) };
        let ids = if handle.ends_with(CHILD) { "[0-9]*".to_owned() } else { id.to_string() };
        let stats = self.ask(&format!("cat /proc/{ids}/stat"), watch)?.stdout;
        Ok(named_in(&String::from_utf8_lossy(&stats), handle))
    }

    fn account(&self, watch: &Watch<'_>) -> Result<Arc<Account>> {
        loop {
            if let Some(account) = self.pool.lock().account.clone() {
                return Ok(account);
            }
            self.with_session(watch, |_| Ok(()))?;
        }
    }

    fn stat(&self, path: &str, probe: Probe, watch: &Watch<'_>) -> Result<Option<Metadata>> {
        files::stat(self, path, probe, watch)
    }

    fn list(&self, path: &str, watch: &Watch<'_>) -> Result<Vec<(String, Metadata)>> {
        files::list(self, path, watch)
    }

    fn read(&self, path: &str, sink: &mut dyn Write, watch: &Watch<'_>) -> Result<()> {
        files::read(self, path, sink, watch)
    }

    fn create(&self, file: NewFile<'_>, then: &[Change<'_>], watch: &Watch<'_>) -> Result<()> {
        files::create(self, file, then, watch)
    }

    fn apply(&self, changes: &[Change<'_>], watch: &Watch<'_>) -> Result<()> {
        files::apply(self, None, changes, watch)
    }

    fn connect(&self, address: &str, port: u16, watch: &Watch<'_>) -> Result<Connection> {
        let Some(client) = &self.client else { return Local.connect(address, port, watch) };
        // A session makes the login that tunnels share.
        self.with_session(watch, |_| Ok(()))?;
        tunnel::connect(client, address, port, watch)
    }

    fn machine(&self) -> &str {
        &self.machine
    }

    fn generation(&self) -> u64 {
        self.pool.lock().generation
    }

    fn close(&self) {
        self.pool.close();
    }

    fn reset(&self) {
        self.pool.close_for_every_user();
        self.client.iter().for_each(Client::log_out);
    }
}

/// A word that makes `printf` print exactly `bytes`. It is part of the shell, so they are in no process's arguments.
fn printf_format(bytes: &[u8]) -> String {
    let mut word = String::from("'");
    for (index, byte) in bytes.iter().enumerate() {
        match byte {
            b'%' => word += "%%",
            b'-' if index == 0 => word += r"\055",
            b'\'' | b'\\' | 0..=9 | 11..=31 | 127.. => {
                word.push('\\');
                word.extend([6, 3, 0].map(|shift| char::from(b'0' + (byte >> shift & 7))));
            }
            _ => word.push(char::from(*byte)),
        }
    }
    word + "'"
}

/// A path as one word that no program takes for an option.
fn path_word(path: &str) -> String {
    crate::quote(&if path.starts_with('-') { format!("./{path}") } else { path.to_owned() }).into_owned()
}
