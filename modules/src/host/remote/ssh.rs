//! Starts the user's own `ssh`.

use std::collections::BTreeMap;
use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tempfile::TempPath;

use super::gate::Gate;
use super::session::{Event, Session};
use crate::host::Ssh;
use crate::{Error, Result, Watch, paths};

/// A default sshd starts to drop connections when ten are logging in.
const LOGINS_PER_SERVER: usize = 8;
/// Key exchanges are costly, and too many at once would all run out of time.
static LOGINS: Gate = Gate::new(32);
const ATTEMPTS: u32 = 15;
/// What a login may take once connected, for authentication and the shell's start-up files.
pub const LOGIN_TIME: Duration = Duration::from_secs(60);

/// Gives the password only to a request for one. The question about an unknown host key gets a no.
const ASKPASS: &str = r#"#!/bin/sh
case $1 in *yes/no*) echo no ;; *) printf '%s\n' "$STRICTPLAY_SSH_PASSWORD" ;; esac
"#;

/// A session whose `sh` has said `ready`, after any banner.
pub fn log_in(ssh: &Ssh, options: &[&str], mark: &str, watch: &Watch<'_>) -> Result<Session> {
    with_attempts(ssh, options, watch, |mut command, limit| {
        command.args(["--", &ssh.address, &format!(r"printf '\001{mark} ready\n'; exec sh")]);
        let mut session = Session::spawn(command, true, mark)?;
        loop {
            watch.check()?;
            match session.poll(Watch::TICK) {
                Some(Event::Message { .. }) => return Ok(session),
                Some(Event::Closed) => return Err(unreachable(&session.last_words())),
                _ if Instant::now() > limit => return Err(unreachable("the login did not finish in time")),
                _ => {}
            }
        }
    })
}

pub fn unreachable(cause: &str) -> Error {
    Error::Unreachable(if cause.is_empty() { "ssh ended before the host's shell started" } else { cause }.to_owned())
}

/// Calls `attempt` with an `ssh` command that lacks only its destination, and the time by which it must be in.
/// It is called again only if the server dropped the connection before its greeting, as a busy one does.
///
/// `options` win over the user's own.
pub fn with_attempts<T>(
    ssh: &Ssh,
    options: &[&str],
    watch: &Watch<'_>,
    attempt: impl Fn(Command, Instant) -> Result<T>,
) -> Result<T> {
    type Server = (String, Option<u16>);
    static SERVERS: Mutex<BTreeMap<Server, Arc<Gate>>> = Mutex::new(BTreeMap::new());
    let server = {
        let mut servers = SERVERS.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(
            servers.entry((ssh.address.clone(), ssh.port)).or_insert_with(|| Gate::new(LOGINS_PER_SERVER).into()),
        )
    };
    let _passes = (server.enter(watch)?, LOGINS.enter(watch)?);
    let askpass = ssh.password.as_ref().map(|_| write_askpass()).transpose();
    let askpass = askpass.map_err(|cause| Error::io("write", "the program that gives ssh its password", &cause))?;
    let timeout = ssh.timeout_seconds.unwrap_or(10).min(86_400);
    let mut count = 1;
    loop {
        match attempt(
            command(ssh, options, timeout, askpass.as_ref()),
            Instant::now() + Duration::from_secs(timeout) + LOGIN_TIME,
        ) {
            Err(Error::Unreachable(cause)) if count < ATTEMPTS && was_turned_away(&cause) => {
                let jitter = u32::from(paths::random_name().as_bytes()[0] % 16);
                watch.sleep(Duration::from_millis(2) * count * (16 + jitter))?;
                count += 1;
            }
            result => return result,
        }
    }
}

/// A jump host that cannot reach the host also closes the connection early, but says why.
fn was_turned_away(cause: &str) -> bool {
    let is_early = ["exchange_identification", "Connection reset by", "Connection closed by"]
        .iter()
        .any(|text| cause.contains(text));
    is_early
        && !["open failed", "Permission denied", "connect to host", "Host key"].iter().any(|text| cause.contains(text))
}

pub fn private() -> Permissions {
    Permissions::from_mode(0o700)
}

fn write_askpass() -> io::Result<TempPath> {
    let mut file = tempfile::Builder::new().prefix("strictplay-askpass-").permissions(private()).tempfile()?;
    file.write_all(ASKPASS.as_bytes())?;
    Ok(file.into_temp_path())
}

/// For each option, ssh takes the first value, so the user's arguments go before the defaults.
fn command(ssh: &Ssh, options: &[&str], timeout: u64, askpass: Option<&TempPath>) -> Command {
    let mut command = Command::new(ssh.executable.as_deref().unwrap_or("ssh"));
    command.current_dir(crate::start_folder());
    command.args(options.iter().chain(&["RemoteCommand=none"]).flat_map(|option| ["-o", option])).args(&ssh.arguments);
    let port = ssh.port.map(|port| port.to_string());
    for (flag, value) in [("-p", &port), ("-l", &ssh.user), ("-i", &ssh.private_key_file)] {
        command.args(value.iter().flat_map(|value| [flag, value]));
    }
    if ssh.host_key_checking == Some(false) {
        command.args(["-o", "StrictHostKeyChecking=no"]);
    }
    command.args(["-T", "-o", &format!("ConnectTimeout={timeout}"), "-o", "ServerAliveInterval=15"]);
    // No prompt may reach the terminal, not even that of a jump host's ssh, which inherits only the environment.
    command.env("SSH_ASKPASS_REQUIRE", "force");
    match ssh.password.as_ref().zip(askpass) {
        Some((password, askpass)) => {
            command.env("SSH_ASKPASS", askpass).env("STRICTPLAY_SSH_PASSWORD", &password.0);
            command.args(["-o", "BatchMode=no", "-o", "NumberOfPasswordPrompts=1"])
        }
        None => command.env("SSH_ASKPASS", "false").args(["-o", "BatchMode=yes"]),
    };
    command
}
