#![expect(dead_code, reason = "some parameters are accepted and have no effect")]

use std::time::Duration;

use jiff::Timestamp;

use super::dpkg::{Known, is_satisfied, known};
use super::package::names;
use super::tools::{self, Line};
use crate::host::Change;
use crate::network::download_to;
use crate::{Context, Diff, Error, Module, Outcome, Result, choices, parameters, paths};

/// apt touches the first after each update, on hosts that are set up for that.
const STAMPS: [&str; 2] = ["/var/lib/apt/periodic/update-success-stamp", "/var/lib/apt/lists"];

choices! {
    pub enum State { Present = "present", Latest = "latest", Absent = "absent", BuildDep = "build-dep", Fixed = "fixed" }
}

choices! {
    pub enum Upgrade { No = "no", False = "False", Yes = "yes", True = "True", Safe = "safe", Full = "full", Dist = "dist" }
}

parameters! {
    /// Installs, upgrades or removes Debian packages, with `apt-get`.
    ///
    /// Returns `cache_updated` and `cache_update_time`, and after a change, `stdout` and `stderr`.
    pub struct Apt {
        /// The packages, as `name`, `name=1.2*` or `name>=1.2`. With `latest`, `*` upgrades everything.
        name | package | pkg: Vec<String> = [],
        /// `latest` also upgrades them, and `fixed` repairs broken dependencies.
        state: State = "present",
        /// The path or URL of a `.deb` file to install.
        deb: Option<String>,
        /// Upgrades every package. `dist` and `full` may also remove some.
        upgrade: Upgrade = "no",
        /// Whether to refresh the list of available packages first.
        update_cache | "update-cache": bool = false,
        /// Refreshes the list only if it is older than this many seconds.
        cache_valid_time: u64 = 0,
        /// How often to try refreshing it.
        update_cache_retries: u64 = 5,
        /// The longest pause between those attempts, in seconds.
        update_cache_retry_max_delay: u64 = 12,
        /// Whether removing a package also removes its configuration.
        purge: bool = false,
        /// Whether to remove the dependencies that nothing needs any more.
        autoremove: bool = false,
        /// Whether to delete downloaded packages that are no longer available.
        autoclean: bool = false,
        /// Whether to delete all downloaded packages.
        clean: bool = false,
        /// The release to prefer.
        default_release | "default-release": Option<String>,
        /// Whether to install recommended packages. The default is the host's.
        install_recommends | "install-recommends": Option<bool>,
        /// Whether to leave out the packages that are not installed yet.
        only_upgrade: bool = false,
        /// Whether to fail rather than remove a package.
        fail_on_autoremove: bool = false,
        /// Whether a package may go back to an older version.
        allow_downgrade | allow_downgrades | "allow-downgrade" | "allow-downgrades": bool = false,
        /// Whether to accept unsigned packages.
        allow_unauthenticated | "allow-unauthenticated": bool = false,
        /// Whether held packages may change.
        allow_change_held_packages: bool = false,
        /// Turns on the three `allow_` parameters.
        force: bool = false,
        /// Options for dpkg, without their `--`.
        dpkg_options: Vec<String> = ["force-confdef", "force-confold"],
        /// The seconds to wait for another package manager to finish.
        lock_timeout: u64 = 60,
        /// Has no effect: `apt-get` is always used.
        force_apt_get: bool = false,
        /// Has no effect: nothing is needed on the host.
        auto_install_module_deps: bool = true,
    }
}

impl Module for Apt {
    const NAMES: &'static [&'static str] = &["ansible.builtin.apt"];
    const UNSUPPORTED: &'static [&'static str] = &["policy_rc_d"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let names = names(&self.name)?;
        let upgrades = !matches!(self.upgrade, Upgrade::No | Upgrade::False);
        if [!names.is_empty(), self.deb.is_some(), upgrades].iter().filter(|given| **given).count() > 1 {
            return Err(Error::usage("give only one of `name`, `deb` and `upgrade`"));
        }
        let cache_updated = self.refresh(context)?;
        let mut outcome = match (&self.deb, self.state) {
            (Some(deb), State::Present) => self.install_file(deb, context)?,
            (Some(_), _) => return Err(Error::usage("`deb` works only with `state: present`")),
            _ if matches!(self.upgrade, Upgrade::Dist | Upgrade::Full) => {
                self.apply(&["dist-upgrade"], &[], context)?
            }
            _ if upgrades || self.state == State::Latest && names == ["*"] => {
                self.apply(&["upgrade", "--with-new-pkgs"], &[], context)?
            }
            (_, State::Fixed) => self.apply(&["install", "--fix-broken"], &names, context)?,
            _ if names.is_empty() && self.autoremove => self.apply(&["autoremove"], &[], context)?,
            _ if names.is_empty() => Outcome::changed(cache_updated),
            (_, State::BuildDep) => self.apply(&["build-dep"], &names, context)?,
            (_, State::Absent) => self.remove(&names, context)?,
            _ => self.install(&names, context)?,
        };
        for (action, _) in
            [("autoclean", self.autoclean), ("clean", self.clean)].iter().filter(|step| step.1 && !context.check_mode)
        {
            outcome.changed |= tools::output(&["apt-get", action], context)?.contains("Del ") || *action == "clean";
        }
        Ok(outcome.with("cache_updated", cache_updated).with("cache_update_time", cache_time(context)?))
    }
}

impl Apt {
    fn refresh(&self, context: &Context<'_>) -> Result<bool> {
        let age = || Ok::<_, Error>(Timestamp::now().as_second().abs_diff(cache_time(context)?));
        let is_due = if self.cache_valid_time > 0 { age()? >= self.cache_valid_time } else { self.update_cache };
        if !is_due || context.check_mode {
            return Ok(is_due);
        }
        // apt-get only warns of a source that it could not reach, unless it is told otherwise.
        let line = ["apt-get", "update", "-q", "-o", "APT::Update::Error-Mode=any"];
        let mut attempt = 1;
        while let Err(error) = tools::output(&line, context) {
            if attempt >= self.update_cache_retries || !matches!(error, Error::Failed(_)) {
                return Err(error);
            }
            context.watch.sleep(Duration::from_secs((1 << attempt.min(16)).min(self.update_cache_retry_max_delay)))?;
            attempt += 1;
        }
        tools::ask(&["touch", "-c", STAMPS[0], STAMPS[1]], context).map(|_| true)
    }

    fn install(&self, names: &[&str], context: &Context<'_>) -> Result<Outcome> {
        let known = known(context)?;
        let mut wanted = Vec::new();
        for spec in names {
            let is_there = is_satisfied(spec, &known, context)?;
            if !is_there || self.state == State::Latest || self.only_upgrade {
                wanted.push(spec.split_once(">=").map_or(*spec, |(name, _)| name));
            }
        }
        if wanted.is_empty() {
            return Ok(Outcome::unchanged());
        }
        let outcome = self.apply(&["install"], &wanted, context)?;
        for spec in names.iter().filter(|spec| spec.contains(">=") && !outcome.failed && !context.check_mode) {
            if !is_satisfied(spec, &self::known(context)?, context)? {
                return Ok(
                    Outcome { failed: true, ..outcome }.with("msg", format!("no available version satisfies {spec}"))
                );
            }
        }
        Ok(outcome)
    }

    fn remove(&self, names: &[&str], context: &Context<'_>) -> Result<Outcome> {
        let is_there =
            |package: &&Known| package.status != "not-installed" && (self.purge || package.status != "config-files");
        let known = known(context)?;
        let doomed = known.iter().filter(is_there).filter(|package| names.iter().any(|spec| package.answers_to(spec)));
        let doomed: Vec<_> = doomed.map(|package| format!("{}:{}", package.name, package.architecture)).collect();
        if doomed.is_empty() && !self.autoremove {
            return Ok(Outcome::unchanged());
        }
        self.apply(&["remove"], &doomed.iter().map(String::as_str).collect::<Vec<_>>(), context)
    }

    fn install_file(&self, deb: &str, context: &Context<'_>) -> Result<Outcome> {
        if !deb.contains("://") {
            return self.apply(&["install"], &[&paths::join(".", &context.expand(deb)?)], context);
        }
        let folder = paths::join(&context.temporary_folder()?, &format!("strictplay-{}", paths::random_name()));
        context.host.apply(&[Change::MakeDirectory { path: &folder, mode: 0o755 }], &context.watch)?;
        let path = paths::join(&folder, "package.deb");
        let outcome = download_to(deb, &path, true, context).and_then(|()| self.apply(&["install"], &[&path], context));
        context.discard(&folder);
        outcome
    }

    /// Asks apt what it would do, and has it done if that is anything.
    fn apply(&self, action: &[&str], packages: &[&str], context: &Context<'_>) -> Result<Outcome> {
        let dpkg_options = self.dpkg_options.iter().filter(|option| !option.is_empty());
        let line = Line::new(&["apt-get", "-y", "-q", "-o", &format!("DPkg::Lock::Timeout={}", self.lock_timeout)])
            .words(dpkg_options.flat_map(|option| ["-o".to_owned(), format!("Dpkg::Options::=--{}", option.trim())]))
            .option("-o", self.install_recommends.map(|wanted| format!("APT::Install-Recommends={wanted}")))
            .option("-t", self.default_release.as_ref())
            .words(action)
            .flag("--purge", self.purge)
            .flag("--auto-remove", self.autoremove)
            .flag("--only-upgrade", self.only_upgrade)
            .flag("--no-remove", self.fail_on_autoremove)
            .flag("--allow-downgrades", self.allow_downgrade || self.force)
            .flag("--allow-unauthenticated", self.allow_unauthenticated || self.force)
            .flag("--allow-change-held-packages", self.allow_change_held_packages || self.force)
            .words(packages);
        let plan = tools::perform(
            &line.clone().flag("--simulate", true).0,
            &Context { watch: context.watch.silent(), ..*context },
        )?;
        let is_step = |line: &&str| ["Inst ", "Conf ", "Remv ", "Purg "].iter().any(|step| line.starts_with(step));
        let steps: String = plan.text("stdout").unwrap_or_default().split_inclusive('\n').filter(is_step).collect();
        if plan.failed || steps.is_empty() {
            return Ok(plan);
        }
        let mut outcome = if context.check_mode { plan } else { tools::perform(&line.0, context)? };
        outcome.changed = !outcome.failed;
        outcome.diffs.extend(context.diff.then(|| Diff {
            subject: "packages".to_owned(),
            before: String::new(),
            after: steps,
        }));
        Ok(outcome)
    }
}

fn cache_time(context: &Context<'_>) -> Result<i64> {
    let stamp =
        context.stat(STAMPS[0], true)?.map_or_else(|| context.stat(STAMPS[1], true), |found| Ok(Some(found)))?;
    Ok(stamp.map_or(0, |found| found.modified.as_second()))
}
