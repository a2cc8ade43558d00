use std::time::Duration;

use super::systemd::{Scope, Systemd};
use super::tools::{self, Line};
use crate::{Context, Error, Module, Outcome, Result, choices, parameters, split_words};

choices! {
    pub enum State { Started = "started", Stopped = "stopped", Restarted = "restarted", Reloaded = "reloaded" }
}

impl State {
    /// What to tell the service manager, if anything.
    pub fn action(self, is_running: bool) -> Option<&'static str> {
        match (self, is_running) {
            (Self::Started, true) | (Self::Stopped, false) => None,
            (Self::Stopped, true) => Some("stop"),
            (_, false) => Some("start"),
            (Self::Restarted, true) => Some("restart"),
            (Self::Reloaded, true) => Some("reload"),
        }
    }

    pub fn result(self) -> &'static str {
        if self == Self::Stopped { "stopped" } else { "started" }
    }
}

parameters! {
    /// Starts, stops or enables a service, through systemd, OpenRC or its init script.
    ///
    /// Returns `name`, `state` and `enabled`, and under systemd, `status`.
    pub struct Service {
        /// The service.
        name: String,
        /// `started` and `stopped` act only if they need to.
        state: Option<State>,
        /// Whether it starts at boot.
        enabled: Option<bool>,
        /// Further arguments for an init script.
        arguments | args: String = "",
        /// Text in the command line of the running service, for an init script that has no `status`.
        pattern: Option<String>,
        /// The OpenRC runlevel to enable it in.
        runlevel: String = "default",
        /// The seconds between stopping and starting, when an init script restarts.
        sleep: Option<u64>,
        /// `systemd`, or another word for init scripts. `auto` takes systemd if it is running.
        r#use: String = "auto",
        /// Whether systemd rereads its unit files first.
        daemon_reload: bool = false,
        /// Whether systemd restarts itself first.
        daemon_reexec: bool = false,
        /// Whether it is impossible to start, under systemd.
        masked: Option<bool>,
        /// Whether systemd overrides existing links.
        force: bool = false,
        /// Whose systemd: the system's, this user's, or every user's.
        scope: Scope = "system",
        /// Whether to return without waiting for systemd.
        no_block: bool = false,
    }
}

impl Module for Service {
    const NAMES: &'static [&'static str] = &["ansible.builtin.service"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        if self.state.is_none() && self.enabled.is_none() && self.masked.is_none() && !self.daemon_reload {
            return Err(Error::usage("give `state` or `enabled`"));
        }
        let script = format!("/etc/init.d/{}", tools::plain("name", &self.name)?);
        let uses_systemd = match &*self.r#use {
            "auto" => context.stat("/run/systemd/system", true)?.is_some(),
            manager => manager.contains("systemd"),
        };
        if uses_systemd {
            let Self { name, state, enabled, daemon_reload, daemon_reexec, masked, force, scope, no_block, .. } = self;
            let name = Some(name);
            let unit = Systemd { name, state, enabled, daemon_reload, daemon_reexec, masked, force, scope, no_block };
            return unit.run(context);
        }
        if self.masked == Some(true) {
            return Err(Error::failed("`masked` needs systemd, which is not running"));
        }
        if context.stat(&script, true)?.is_none() {
            return Err(Error::failed(format!(
                "Could not find the requested service {}: there is no {script}",
                self.name
            )));
        }
        let mut outcome = Outcome::unchanged().with("name", &*self.name);
        if let Some(enabled) = self.enabled {
            outcome.changed |= self.enable(enabled, context)?;
            outcome.set("enabled", enabled);
        }
        if let Some(state) = self.state {
            outcome.changed |= self.control(&script, state, context)?;
            outcome.set("state", state.result());
        }
        Ok(outcome)
    }
}

impl Service {
    fn control(&self, script: &str, state: State, context: &Context<'_>) -> Result<bool> {
        let arguments = split_words(&self.arguments)?;
        let line = |action| Line::new(&[script, action]).words(&arguments).0;
        let is_running = match &self.pattern {
            Some(pattern) => {
                tools::ask(&["/bin/sh", "-c", r"cat /proc/[0-9]*/cmdline | tr '\0' ' '"], context)?.1.contains(pattern)
            }
            None => tools::ask(&line("status"), context)?.0 == 0,
        };
        match (state.action(is_running), self.sleep) {
            (None, _) => return Ok(false),
            (Some("restart"), Some(seconds)) if !context.check_mode => {
                tools::change(&line("stop"), context)?;
                context.watch.sleep(Duration::from_secs(seconds))?;
                tools::change(&line("start"), context)?;
            }
            (Some(action), _) => tools::change(&line(action), context)?,
        }
        Ok(true)
    }

    fn enable(&self, enabled: bool, context: &Context<'_>) -> Result<bool> {
        let (name, runlevel) = (&*self.name, tools::plain("runlevel", &self.runlevel)?);
        let tool = tools::first_of(&["rc-update", "update-rc.d", "chkconfig"], context)?;
        let tool = tool.ok_or_else(|| Error::failed("the host has none of rc-update, update-rc.d and chkconfig"))?;
        let links = if tool == "rc-update" {
            format!("/etc/runlevels/{runlevel}/{name}")
        } else {
            format!("/etc/rc[2-5S].d/S??{name}")
        };
        if context.any_match(&links)? == enabled {
            return Ok(false);
        }
        match tool {
            "rc-update" => tools::change(&[tool, if enabled { "add" } else { "delete" }, name, runlevel], context)?,
            "chkconfig" => tools::change(&[tool, name, if enabled { "on" } else { "off" }], context)?,
            _ => {
                tools::change(&[tool, name, "defaults"], context)?;
                tools::change(&[tool, name, if enabled { "enable" } else { "disable" }], context)?;
            }
        }
        Ok(true)
    }
}
