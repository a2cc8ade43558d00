use std::io::{ErrorKind, Read};
use std::time::{Duration, Instant};

use super::sockets;
use super::wait_for_connection::within;
use crate::access::unless_failed;
use crate::python_regex::Pattern;
use crate::{Context, Error, Fields, Module, Outcome, Progress, Result, Watch, choices, parameters};

/// How much of what a server says is searched.
const GREETING_BYTES: usize = 1 << 20;

choices! {
    pub enum State { Started = "started", Present = "present", Stopped = "stopped", Absent = "absent", Drained = "drained" }
}

parameters! {
    /// Waits for a port or a file, as seen from the host. With neither, it waits for `timeout`.
    ///
    /// Returns `elapsed`, `state`, `port`, `path`, `search_regex`, `match_groups` and `match_groupdict`.
    pub struct WaitFor {
        /// The address that `port` is on.
        host: String = "127.0.0.1",
        /// A TCP port.
        port: Option<u64>,
        /// A file, in place of `port`.
        path: Option<String>,
        /// Whether to wait for it to be there, to be gone, or to have no active connections.
        state: State = "started",
        /// A pattern that must be in the file, or in what the server says first.
        search_regex: Option<String>,
        /// The seconds after which the task fails.
        timeout: u64 = 300,
        /// The seconds to wait before the first look.
        delay: u64 = 0,
        /// The seconds between looks.
        sleep: u64 = 1,
        /// The seconds that one connection may take.
        connect_timeout: u64 = 5,
        /// The message of a failure.
        msg: Option<String>,
        /// Peers whose connections `drained` ignores.
        exclude_hosts: Vec<String> = [],
        /// The TCP states that `drained` counts as active.
        active_connection_states: Vec<String> = ["ESTABLISHED", "FIN_WAIT1", "FIN_WAIT2", "SYN_RECV", "SYN_SENT", "TIME_WAIT"],
    }
}

impl Module for WaitFor {
    const NAMES: &'static [&'static str] = &["ansible.builtin.wait_for"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let port = self.port.map(u16::try_from).transpose().map_err(|_| Error::usage("`port` is at most 65535"))?;
        let path = self.path.as_deref().map(|path| context.expand(path)).transpose()?;
        self.validate()?;
        if context.check_mode {
            return Ok(Outcome::skipped("wait_for does not run in check mode"));
        }
        let pattern = self.search_regex.as_ref().map(|pattern| Pattern::new(&format!("(?m){pattern}"))).transpose()?;
        let start = Instant::now();
        context.watch.sleep(Duration::from_secs(self.delay))?;
        let mut outcome = loop {
            let seen = match (port, &path) {
                (Some(port), _) if self.state == State::Drained => {
                    self.has_connections(port, context)?.then(String::new)
                }
                (Some(port), _) => self.listen(port, pattern.as_ref(), context)?,
                (None, Some(path)) => read(path, pattern.is_some(), context)?,
                (None, None) => {
                    break context.watch.sleep(Duration::from_secs(self.timeout)).map(|()| Outcome::unchanged())?;
                }
            };
            let matched = seen.map(|text| search(pattern.as_ref(), &text)).transpose()?.flatten();
            if matched.is_some() == matches!(self.state, State::Started | State::Present) {
                break matched.unwrap_or_else(no_groups);
            }
            let Some(left) = Duration::from_secs(self.timeout).checked_sub(start.elapsed()) else {
                break Outcome::failed(
                    self.msg.clone().unwrap_or_else(|| format!("Timeout when waiting for {}", self.goal())),
                );
            };
            (context.watch.progress)(Progress::Waiting(&self.goal()));
            context.watch.sleep(Duration::from_secs(self.sleep).min(left).max(Watch::TICK))?;
        };
        outcome.set("elapsed", start.elapsed().as_secs());
        Ok(outcome
            .with("state", self.state.as_str())
            .with("port", port)
            .with("path", path)
            .with("search_regex", self.search_regex))
    }
}

impl WaitFor {
    fn validate(&self) -> Result<()> {
        if self.port.is_some() && self.path.is_some() {
            return Err(Error::usage("give `port` or `path`, not both"));
        } else if self.port.is_none() && matches!(self.state, State::Stopped | State::Drained) {
            return Err(Error::usage(format!("`state: {}` needs `port`", self.state.as_str())));
        }
        match self.active_connection_states.iter().find(|state| !sockets::STATES.contains(&state.as_str())) {
            Some(state) => Err(Error::usage(format!("`{state}` is not one of {}", sockets::STATES.join(", ")))),
            None => Ok(()),
        }
    }

    fn goal(&self) -> String {
        let place = self.port.map(|port| format!("{}:{port}", self.host)).or(self.path.clone()).unwrap_or_default();
        match (self.state, &self.search_regex) {
            (State::Drained, _) => format!("{place} to drain"),
            (State::Stopped | State::Absent, _) if self.port.is_some() => format!("{place} to stop."),
            (State::Stopped | State::Absent, _) => format!("{place} to be absent."),
            (_, Some(pattern)) => format!("search string {pattern} in {place}"),
            (_, None) if self.port.is_some() => place,
            (_, None) => format!("file {place}"),
        }
    }

    /// What the server says until `pattern` is found, if it accepts a connection.
    fn listen(&self, port: u16, pattern: Option<&Pattern>, context: &Context<'_>) -> Result<Option<String>> {
        // A host that cannot be reached says nothing about the port.
        context.host.account(&context.watch)?;
        let watch = within(self.connect_timeout, context);
        let mut connection = match context.host.connect(&self.host, port, &watch) {
            Err(Error::Failed(cause)) if cause.contains("administratively prohibited") => {
                return Err(Error::Failed(cause));
            }
            Err(Error::Failed(_) | Error::TimedOut) => return context.watch.check().map(|()| None),
            other => other?,
        };
        let Some(pattern) = pattern else { return Ok(Some(String::new())) };
        connection.set_timeout(Some(Watch::TICK)).map_err(|cause| Error::io("read from", &self.host, &cause))?;
        let (mut text, mut buffer) = (String::new(), [0; 16 << 10]);
        while text.len() < GREETING_BYTES && watch.check().is_ok() && !pattern.is_in(&text)? {
            match connection.read(&mut buffer) {
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => {}
                Ok(0) | Err(_) => break,
                Ok(count) => text += &String::from_utf8_lossy(&buffer[..count]),
            }
        }
        Ok(Some(text))
    }

    fn has_connections(&self, port: u16, context: &Context<'_>) -> Result<bool> {
        let own = sockets::resolve(&self.host, context)?;
        let excluded =
            self.exclude_hosts.iter().map(|name| sockets::resolve(name, context)).collect::<Result<Vec<_>>>()?.concat();
        Ok(sockets::list(context)?.iter().any(|socket| {
            socket.port == port
                && own.iter().any(|address| address.is_unspecified() || *address == socket.address)
                && self.active_connection_states.iter().any(|state| state == socket.state)
                && !excluded.contains(&socket.peer)
        }))
    }
}

fn read(path: &str, needs_content: bool, context: &Context<'_>) -> Result<Option<String>> {
    let Some(_) = context.stat(path, true)? else { return Ok(None) };
    let content = if needs_content { unless_failed(context.read(path))? } else { Vec::new() };
    Ok(Some(String::from_utf8_lossy(&content).into_owned()))
}

fn no_groups() -> Outcome {
    Outcome::unchanged().with("match_groups", Vec::<String>::new()).with("match_groupdict", Fields::new())
}

/// The groups of the first match, if there is one.
fn search(pattern: Option<&Pattern>, text: &str) -> Result<Option<Outcome>> {
    let Some(regex) = pattern.map(Pattern::regex) else { return Ok(Some(no_groups())) };
    let captures =
        regex.captures(text).map_err(|cause| Error::failed(format!("cannot search for `search_regex`: {cause}")))?;
    Ok(captures.map(|captures| {
        let groups: Vec<_> = captures.iter().skip(1).map(|group| group.map(|group| group.as_str())).collect();
        let named = regex
            .capture_names()
            .flatten()
            .map(|name| (name.to_owned(), captures.name(name).map(|group| group.as_str()).into()));
        Outcome::unchanged().with("match_groups", groups).with("match_groupdict", named.collect::<Fields>())
    }))
}
