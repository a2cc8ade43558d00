use serde_json::Value;

use super::tools::{self, Line};
use crate::{Context, Error, Fields, Module, Outcome, Result, choices, parameters, paths};

choices! {
    pub enum State { Present = "present", Installed = "installed", Latest = "latest", Absent = "absent", Removed = "removed" }
}

impl State {
    pub fn is_absent(self) -> bool {
        matches!(self, Self::Absent | Self::Removed)
    }
}

parameters! {
    /// Installs or removes packages with the host's own manager: apt, dnf, yum or apk.
    ///
    /// Returns what that manager's module does.
    pub struct Package {
        /// The packages.
        name | pkg: Vec<String>,
        /// `latest` also upgrades them.
        state: State = "present",
        /// Whether to refresh the list of available packages first.
        update_cache: bool = false,
        /// The manager, or `auto`.
        r#use: String = "auto",
    }
}

impl Module for Package {
    const NAMES: &'static [&'static str] = &["ansible.builtin.package"];
    /// Ansible hands these on to the manager's module.
    const UNSUPPORTED: &'static [&'static str] = &[
        "allow_downgrade",
        "allowerasing",
        "autoremove",
        "cache_valid_time",
        "default_release",
        "disable_excludes",
        "disable_gpg_check",
        "disablerepo",
        "enablerepo",
        "exclude",
        "force",
        "install_recommends",
        "lock_timeout",
        "nobest",
        "purge",
        "skip_broken",
    ];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let manager = match self.r#use.rsplit('.').next().unwrap_or_default() {
            "auto" => tools::first_of(&["apt-get", "dnf", "yum", "apk"], context)?.unwrap_or_default(),
            named => named,
        };
        let module = match manager {
            "apt" | "apt-get" => "apt",
            "dnf" | "dnf5" | "yum" => "dnf",
            "apk" => return self.apk(context),
            _ => {
                return Err(Error::failed(
                    "`package` works only with apt, dnf, yum and apk; call the host's manager by its own module",
                ));
            }
        };
        let state = if self.state.is_absent() {
            State::Absent
        } else if self.state == State::Latest {
            State::Latest
        } else {
            State::Present
        };
        let arguments = [
            ("name", Value::from(self.name)),
            ("state", state.as_str().into()),
            ("update_cache", self.update_cache.into()),
        ];
        let definition =
            crate::find(module).ok_or_else(|| Error::failed(format!("there is no module named {module}")))?;
        (definition.run)(Fields::from_iter(arguments.map(|(name, value)| (name.to_owned(), value))), context)
    }
}

impl Package {
    fn apk(&self, context: &Context<'_>) -> Result<Outcome> {
        let names = names(&self.name)?;
        if names.is_empty() {
            return Ok(Outcome::unchanged());
        }
        let line = Line::new(&["apk", if self.state.is_absent() { "del" } else { "add" }])
            .flag("--simulate", context.check_mode);
        let line = line.flag("--upgrade", self.state == State::Latest).flag("--update-cache", self.update_cache);
        let outcome = tools::perform(&line.words(names).0, context)?;
        // Each step is announced as `(1/3) Installing ...`.
        let changed = outcome.text("stdout").unwrap_or_default().lines().any(|line| line.starts_with('('));
        Ok(Outcome { changed, ..outcome })
    }
}

/// The packages that a task lists, without blanks.
pub fn names(listed: &[String]) -> Result<Vec<&str>> {
    listed
        .iter()
        .map(|name| name.trim())
        .filter(|name| !name.is_empty())
        .map(|name| tools::plain("name", name))
        .collect()
}

pub fn matches(pattern: &str, text: &str) -> bool {
    paths::name_pattern(pattern).matches(text)
}
