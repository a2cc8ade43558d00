//! The shell that reads a session's requests. `keeper.sh` starts it, and `worker.sh` has its functions.

use std::sync::Arc;

use super::session::{Event, Session};
use crate::host::Account;
use crate::host::process::{CHILD, group_of, handle_of, id_in};
use crate::{Error, Result, Watch};

/// What asks `keeper.sh` for a new worker.
const REPLACE: &str = "exit 75";

#[derive(Default)]
pub struct Worker {
    /// Stands for whichever command it is running.
    pub handle: String,
    pub id: i32,
    /// Its commands' process group too.
    pub group: i32,
    pub account: Arc<Account>,
}

/// Turns the shell of a login into a keeper with a worker.
pub fn start(session: &mut Session, watch: &Watch<'_>) -> Result<()> {
    let keeper = program(session, include_str!("keeper.sh"));
    await_worker(session, &keeper, watch)
}

/// Leaves the process group and the pipes to whatever the last command left behind.
pub fn replace(session: &mut Session, watch: &Watch<'_>) -> Result<()> {
    await_worker(session, REPLACE, watch)
}

fn await_worker(session: &mut Session, request: &str, watch: &Watch<'_>) -> Result<()> {
    let keeper = output_of(session, request, watch)?;
    let lifeline = keeper.trim().parse().map_err(|_| unfit(&keeper))?;
    let functions = program(session, include_str!("worker.sh"));
    let request = format!("{functions}\nsp_say account; umask; cat /proc/$$/stat /proc/$$/environ; sp_end $?");
    let description = output_of(session, &request, watch)?;
    let (umask, rest) = description.split_once('\n').unwrap_or_default();
    let (stat, variables) = rest.split_once('\n').unwrap_or_default();
    let variables = variables.split('\0').filter_map(|variable| variable.split_once('='));
    let environment = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let account = Arc::new(Account { environment, umask: u32::from_str_radix(umask, 8).unwrap_or(0o022), lifeline });
    let worker = handle_of(stat).and_then(|handle| {
        Some(Worker { id: id_in(&handle)?, group: group_of(stat)?, handle: handle + CHILD, account })
    });
    session.worker = worker.ok_or_else(|| unfit(stat))?;
    Ok(())
}

fn program(session: &Session, source: &str) -> String {
    let lines = include_str!("messages.sh").lines().chain(source.lines()).map(str::trim_start);
    let lines: Vec<_> = lines.filter(|line| !line.starts_with('#')).collect();
    format!("sp_mark={}\n{}", session.mark(), lines.join("\n"))
}

/// What the request printed after its last message. A new shell's start-up files may print before that.
fn output_of(session: &mut Session, request: &str, watch: &Watch<'_>) -> Result<String> {
    session.request(request);
    let mut output = Vec::new();
    let answer = session.answer(watch, |_, event| {
        match event {
            Event::Message { .. } => output.clear(),
            Event::Output { stderr: false, bytes } => output.extend(bytes),
            _ => {}
        }
        Ok(())
    })?;
    if answer.status != 0 {
        return Err(unfit(&session.last_words()));
    }
    Ok(String::from_utf8_lossy(&output).into_owned())
}

fn unfit(cause: &str) -> Error {
    Error::Unreachable(format!("the host needs /proc and a writable temporary folder: {cause}"))
}
