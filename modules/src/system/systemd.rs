use super::service::State;
use super::tools::{self, Line};
use crate::{Context, Error, Fields, Module, Outcome, Result, choices, parameters};

choices! {
    pub enum Scope { System = "system", User = "user", Global = "global" }
}

parameters! {
    /// Starts, stops, enables or masks a systemd unit.
    ///
    /// Returns `name`, `state`, `enabled`, and as `status`, the unit's properties before the change.
    pub struct Systemd {
        /// The unit. Without a suffix, it is a service.
        name | service | unit: Option<String>,
        /// `started` and `stopped` act only if they need to.
        state: Option<State>,
        /// Whether it starts at boot.
        enabled: Option<bool>,
        /// Whether it is impossible to start.
        masked: Option<bool>,
        /// Whether to override existing links.
        force: bool = false,
        /// Whether systemd rereads its unit files first.
        daemon_reload | "daemon-reload": bool = false,
        /// Whether systemd restarts itself first.
        daemon_reexec | "daemon-reexec": bool = false,
        /// Whose systemd: the system's, this user's, or every user's.
        scope: Scope = "system",
        /// Whether to return without waiting for the unit.
        no_block: bool = false,
    }
}

impl Module for Systemd {
    const NAMES: &'static [&'static str] = &["ansible.builtin.systemd_service", "ansible.builtin.systemd"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let has_goal = self.state.is_some() || self.enabled.is_some() || self.masked.is_some();
        if has_goal && self.name.is_none() {
            return Err(Error::usage("`state`, `enabled` and `masked` need `name`"));
        } else if !(has_goal || self.daemon_reload || self.daemon_reexec || self.name.is_some()) {
            return Err(Error::usage("give `name`, `daemon_reload` or `daemon_reexec`"));
        }
        let mut environment = context.environment.to_vec();
        if self.scope == Scope::User && context.variable("XDG_RUNTIME_DIR")?.is_none() {
            let uid = tools::output(&["id", "-u"], context)?;
            environment.push(("XDG_RUNTIME_DIR".to_owned(), format!("/run/user/{}", uid.trim())));
        }
        let context = &Context { environment: &environment, ..*context };
        for (action, _) in
            [("daemon-reload", self.daemon_reload), ("daemon-reexec", self.daemon_reexec)].iter().filter(|step| step.1)
        {
            tools::change(&self.systemctl(&[action]), context)?;
        }
        let outcome = match &self.name {
            Some(name) => self.manage(tools::plain("name", name)?, context)?,
            None => Outcome::unchanged().with("status", Fields::new()),
        };
        Ok(outcome.with("name", self.name))
    }
}

impl Systemd {
    fn systemctl(&self, words: &[&str]) -> Vec<String> {
        let line = Line::new(&["systemctl"]).flag(&format!("--{}", self.scope.as_str()), self.scope != Scope::System);
        line.flag("--no-block", self.no_block).flag("--force", self.force).words(words).0
    }

    fn manage(&self, name: &str, context: &Context<'_>) -> Result<Outcome> {
        if name.contains(['*', '?', '[']) {
            return Err(Error::usage(format!("`{name}` is a pattern; name one unit")));
        }
        // Unit files can be enabled and masked while systemd is not running.
        let show = self.systemctl(&["show", name]);
        let shown = if self.state.is_some() { tools::output(&show, context)? } else { tools::ask(&show, context)?.1 };
        let pairs = shown.lines().filter_map(|line| line.split_once('='));
        let status: Fields = pairs.map(|(key, value)| (key.to_owned(), value.into())).collect();
        let property = |key| status.get(key).and_then(|value| value.as_str());
        let file_state =
            || Ok::<_, Error>(tools::ask(&self.systemctl(&["is-enabled", name]), context)?.1.trim().to_owned());
        let mut file = file_state()?;
        let is_known =
            !matches!(&*file, "" | "not-found") || property("LoadState").is_some_and(|state| state != "not-found");
        if !is_known && (self.state.is_some() || self.enabled.is_some()) {
            return Err(Error::failed(format!("Could not find the requested service {name}: host")));
        }
        let mut outcome = Outcome::unchanged();
        if let Some(masked) = self.masked.filter(|masked| *masked != file.starts_with("masked")) {
            tools::change(&self.systemctl(&[if masked { "mask" } else { "unmask" }, name]), context)?;
            (outcome.changed, file) = (true, file_state()?);
        }
        if let Some(enabled) = self.enabled {
            let is_fixed = matches!(&*file, "static" | "generated" | "transient");
            if !is_fixed && enabled != (file == "enabled" || file == "alias") {
                tools::change(&self.systemctl(&[if enabled { "enable" } else { "disable" }, name]), context)?;
                outcome.changed |= context.check_mode || file_state()? != file;
            }
            outcome.set("enabled", enabled);
        }
        if let Some(state) = self.state {
            let activity = property("ActiveState")
                .ok_or_else(|| Error::failed(format!("systemd gave no state for {name}: it is not running")))?;
            let is_running = matches!(activity, "active" | "activating" | "reloading")
                || state == State::Stopped && activity == "deactivating";
            if let Some(action) = state.action(is_running) {
                tools::change(&self.systemctl(&[action, name]), context)
                    .map_err(|error| with_log(error, name, context))?;
                outcome.changed = true;
            }
            outcome.set("state", state.result());
        }
        Ok(outcome.with("status", status))
    }
}

/// `systemctl` itself only says where to look.
fn with_log(error: Error, name: &str, context: &Context<'_>) -> Error {
    let Error::Failed(message) = error else { return error };
    let log =
        tools::output(&["journalctl", "--quiet", "--no-pager", "--lines=10", "--output=cat", "--unit", name], context);
    Error::failed(format!("{message}\n{}", log.unwrap_or_default()).trim_end())
}
