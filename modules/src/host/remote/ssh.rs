//! Starts the user's own `ssh`.

use std::collections::BTreeMap;
use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tempfile::TempPath;

use super::gate::Gate;
use super::session::{Event, Session};
use crate::host::pipes::Pipes;
use crate::host::{Connection, Ssh};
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
pub fn log_in(ssh: &Ssh, mark: &str, watch: &Watch<'_>) -> Result<Session> {
    with_attempts(ssh, watch, |mut command, limit| {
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

/// A TCP connection from the host, through an `ssh -W` of its own.
pub fn forward(ssh: &Ssh, address: &str, port: u16, watch: &Watch<'_>) -> Result<Connection> {
    let destination = format!("[{}]:{port}", address.trim_matches(['[', ']']));
    with_attempts(ssh, watch, |mut command, limit| {
        let failed = |cause: io::Error| unreachable(&format!("cannot run ssh: {cause}"));
        let (ours, theirs) = UnixStream::pair().map_err(failed)?;
        // Only its log tells when the far end has accepted.
        command.args(["-vv", "-W", &destination, "--", &ssh.address]).process_group(0).stderr(Stdio::piped());
        command.stdin(OwnedFd::from(theirs.try_clone().map_err(failed)?)).stdout(OwnedFd::from(theirs));
        let mut tunnel = Tunnel(command.spawn().map_err(failed)?);
        let mut pipes = Pipes::of(&mut tunnel.0).map_err(failed)?;
        let mut log = String::new();
        while !log.contains(": open confirm ") && !log.contains("mux_client_request_stdio_fwd: master session id") {
            watch.check()?;
            if pipes.outputs[1].is_none() || Instant::now() > limit {
                let lines: Vec<&str> = log.lines().filter(|line| !line.starts_with("debug")).skip(1).collect();
                return Err(
                    match lines
                        .iter()
                        .find(|line| line.contains("open failed") || line.contains("forwarding request failed"))
                    {
                        Some(line) => {
                            Error::failed(format!("cannot connect to {address}:{port} from {}: {line}", ssh.name))
                        }
                        None => unreachable(&lines.join("\n")),
                    },
                );
            }
            if pipes.wait(false, None, Watch::TICK).map_err(failed)?.outputs[1] {
                log += &String::from_utf8_lossy(pipes.read(1).map_err(failed)?);
            }
        }
        if let Some(rest) = pipes.outputs[1].take() {
            std::thread::Builder::new().spawn(|| io::copy(&mut File::from(rest), &mut io::sink())).map_err(failed)?;
        }
        Ok(Connection::new(ours, tunnel))
    })
}

struct Tunnel(Child);

impl Drop for Tunnel {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn unreachable(cause: &str) -> Error {
    Error::Unreachable(if cause.is_empty() { "ssh ended before the host's shell started" } else { cause }.to_owned())
}

/// Calls `attempt` with an `ssh` command that lacks only its destination, and the time by which it must be in.
/// It is called again only if the server dropped the connection before its greeting, as a busy one does.
fn with_attempts<T>(ssh: &Ssh, watch: &Watch<'_>, attempt: impl Fn(Command, Instant) -> Result<T>) -> Result<T> {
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
            command(ssh, timeout, askpass.as_ref()),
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

fn write_askpass() -> io::Result<TempPath> {
    let mut file =
        tempfile::Builder::new().prefix("strictplay-askpass-").permissions(Permissions::from_mode(0o700)).tempfile()?;
    file.write_all(ASKPASS.as_bytes())?;
    Ok(file.into_temp_path())
}

/// For each option, ssh takes the first value, so the user's arguments go before the defaults.
fn command(ssh: &Ssh, timeout: u64, askpass: Option<&TempPath>) -> Command {
    let mut command = Command::new(ssh.executable.as_deref().unwrap_or("ssh"));
    command.current_dir(crate::start_folder());
    command.args(["-o", "RemoteCommand=none"]).args(&ssh.arguments);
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
