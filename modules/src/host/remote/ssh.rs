//! Starts the user's own `ssh`.

use std::collections::BTreeMap;
use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use tempfile::TempPath;

use super::gate::Gate;
use super::session::{Event, Route, Session};
use super::share::Share;
use crate::host::{Exit, Host, Local, Process, Ssh};
use crate::{Error, Interrupt, Result, Watch, paths};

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

/// The way to one host.
pub struct Client {
    pub ssh: Ssh,
    share: OnceLock<Option<Share>>,
}

impl Client {
    pub fn new(ssh: Ssh) -> Self {
        Self { ssh, share: OnceLock::new() }
    }

    /// A session whose `sh` has said `ready`, after any banner.
    pub fn log_in(&self, mark: &str, watch: &Watch<'_>) -> Result<Session> {
        self.with_attempts(watch, |mut command, share| {
            command.args(share.iter().flat_map(|share| share.leading_words()));
            command.args(["--", &self.ssh.address, &format!(r"printf '\001{mark} ready\n'; exec sh")]);
            // An old login may lead to a host that has gone silent.
            let is_old = share.is_some_and(Share::is_logged_in);
            let limit = if is_old { Instant::now() + self.timeout() } else { self.login_limit() };
            let mut session = Session::spawn(command, Route::Ssh(share.map(Share::log)), mark)?;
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

    /// Makes the next `ssh` log in afresh, even if the last login was another run's. Those that are open go on.
    pub fn log_out(&self) {
        let never = Interrupt::default();
        let watch = Watch::brief(&never);
        if let Some(share) = self.share(&watch).ok().flatten().filter(|share| share.is_logged_in()) {
            let words = share.joining_words();
            _ = self.ask_ssh(&Vec::from_iter(words.iter().map(String::as_str).chain(["-O", "stop"])), &watch);
        }
    }

    /// Calls `attempt` with an `ssh` command that lacks only its destination.
    ///
    /// It is called again if an old login failed, or the server dropped the connection before its greeting, as a busy
    /// one does. Those attempts share nothing, as sharing hides what a jump host has to say.
    pub fn with_attempts<T>(
        &self,
        watch: &Watch<'_>,
        attempt: impl Fn(Command, Option<&Share>) -> Result<T>,
    ) -> Result<T> {
        type Server = (String, Option<u16>);
        static SERVERS: Mutex<BTreeMap<Server, Arc<Gate>>> = Mutex::new(BTreeMap::new());
        let server = {
            let mut servers = SERVERS.lock().unwrap_or_else(PoisonError::into_inner);
            let gate = servers.entry((self.ssh.address.clone(), self.ssh.port));
            Arc::clone(gate.or_insert_with(|| Gate::new(LOGINS_PER_SERVER).into()))
        };
        let mut share = self.share(watch)?;
        let _passes = (server.enter(watch)?, LOGINS.enter(watch)?);
        let askpass = self.ssh.password.as_ref().map(|_| write_askpass()).transpose();
        let askpass = askpass.map_err(|cause| Error::io("write", "the program that gives ssh its password", &cause))?;
        let mut count = 1;
        loop {
            let is_old = share.is_some_and(Share::is_logged_in);
            match attempt(self.command(askpass.as_ref()), share.take()) {
                Err(Error::Unreachable(_)) if is_old => self.log_out(),
                Err(Error::Unreachable(cause)) if count < ATTEMPTS && was_turned_away(&cause) => {
                    let jitter = u32::from(paths::random_name().as_bytes()[0] % 16);
                    watch.sleep(Duration::from_millis(2) * count * (16 + jitter))?;
                    count += 1;
                }
                result => return result,
            }
        }
    }

    /// When an `ssh` that starts now must be in.
    pub fn login_limit(&self) -> Instant {
        Instant::now() + self.timeout() + LOGIN_TIME
    }

    fn timeout(&self) -> Duration {
        Duration::from_secs(self.ssh.timeout_seconds.unwrap_or(10).min(86_400))
    }

    /// If ssh cannot list its settings, the login will say why.
    fn share(&self, watch: &Watch<'_>) -> Result<Option<&Share>> {
        if self.share.get().is_none() {
            let listed = self.ask_ssh(&["-G"], watch)?;
            let settings = String::from_utf8_lossy(&listed.stdout);
            _ = self.share.set(Share::of(&self.ssh, &settings).filter(|_| listed.rc == 0));
        }
        Ok(self.share.get().and_then(Option::as_ref))
    }

    /// Runs an `ssh` that makes no connection.
    fn ask_ssh(&self, words: &[&str], watch: &Watch<'_>) -> Result<Exit> {
        let mut argv = self.words();
        argv.extend(words.iter().chain(&["--", &self.ssh.address]).map(|word| (*word).to_owned()));
        let folder = crate::start_folder();
        Local.run(&Process { argv: &argv, directory: folder.to_str(), ..Process::default() }, &watch.silent())
    }

    /// For each option, ssh takes the first value, so the user's arguments go before the defaults.
    fn words(&self) -> Vec<String> {
        let ssh = &self.ssh;
        let mut words = vec![ssh.executable.as_deref().unwrap_or("ssh"), "-o", "RemoteCommand=none"];
        words.extend(ssh.arguments.iter().map(String::as_str));
        let port = ssh.port.map(|port| port.to_string());
        for (flag, value) in [("-p", &port), ("-l", &ssh.user), ("-i", &ssh.private_key_file)] {
            words.extend(value.iter().flat_map(|value| [flag, value]));
        }
        if ssh.host_key_checking == Some(false) {
            words.extend(["-o", "StrictHostKeyChecking=no"]);
        }
        let timeout = format!("ConnectTimeout={}", self.timeout().as_secs());
        words.extend(["-T", "-o", &timeout, "-o", "ServerAliveInterval=15"]);
        match ssh.password {
            Some(_) => words.extend(["-o", "BatchMode=no", "-o", "NumberOfPasswordPrompts=1"]),
            None => words.extend(["-o", "BatchMode=yes"]),
        }
        words.into_iter().map(str::to_owned).collect()
    }

    fn command(&self, askpass: Option<&TempPath>) -> Command {
        let words = self.words();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(crate::start_folder());
        // No prompt may reach the terminal, not even that of a jump host's ssh, which inherits only the environment.
        command.env("SSH_ASKPASS_REQUIRE", "force");
        match self.ssh.password.as_ref().zip(askpass) {
            Some((password, askpass)) => {
                command.env("SSH_ASKPASS", askpass).env("STRICTPLAY_SSH_PASSWORD", &password.0)
            }
            None => command.env("SSH_ASKPASS", "false"),
        };
        command
    }
}

pub fn unreachable(cause: &str) -> Error {
    Error::Unreachable(if cause.is_empty() { "ssh ended before the host's shell started" } else { cause }.to_owned())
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
