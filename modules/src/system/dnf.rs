#![expect(dead_code, reason = "some parameters are accepted and have no effect")]

use std::collections::BTreeSet;

use super::package::{State, names};
use super::tools::{self, Line};
use crate::{Context, Diff, Error, Module, Outcome, Result, parameters};

parameters! {
    /// Installs, upgrades or removes RPM packages, with `dnf` or `yum`.
    ///
    /// Returns `rc`, `msg`, and as `results`, what was installed and removed.
    pub struct Dnf {
        /// Packages, `@groups`, files or URLs. With `latest`, `*` upgrades everything.
        name | pkg: Vec<String> = [],
        /// `latest` also upgrades them.
        state: State = "present",
        /// Whether to refresh the list of available packages first.
        update_cache | "expire-cache": bool = false,
        /// With `latest`, whether to leave out the packages that are not installed yet.
        update_only: bool = false,
        /// Whether to remove the dependencies that nothing needs any more.
        autoremove: bool = false,
        /// Repositories to use as well.
        enablerepo: Vec<String> = [],
        /// Repositories to leave out.
        disablerepo: Vec<String> = [],
        /// Packages to leave out.
        exclude: Vec<String> = [],
        /// Whose configured exclusions to ignore: `all`, `main` or a repository's.
        disable_excludes: Option<String>,
        /// Plugins to use as well.
        enable_plugin: Vec<String> = [],
        /// Plugins to leave out.
        disable_plugin: Vec<String> = [],
        /// Whether to accept unsigned packages.
        disable_gpg_check: bool = false,
        /// Whether to remove packages that are in the way.
        allowerasing: bool = false,
        /// Whether only the newest version will do.
        best: Option<bool>,
        /// The opposite of `best`.
        nobest: Option<bool>,
        /// Whether to leave out the packages that cannot be installed.
        skip_broken: bool = false,
        /// With `latest`, whether to take only security updates.
        security: bool = false,
        /// With `latest`, whether to take only bug fixes.
        bugfix: bool = false,
        /// Whether to install weak dependencies.
        install_weak_deps: bool = true,
        /// Whether to work from the cache alone.
        cacheonly: bool = false,
        /// Whether to download the packages without installing them.
        download_only: bool = false,
        /// Where `download_only` puts them.
        download_dir: Option<String>,
        /// Another configuration file.
        conf_file: Option<String>,
        /// The root of the system to change.
        installroot: String = "/",
        /// The release to take packages from.
        releasever: Option<String>,
        /// Whether to check the certificates of repositories.
        sslverify: bool = true,
        /// Whether to check the certificate of a package's URL.
        validate_certs: bool = true,
        /// Has no effect: a version that is named is installed, even if it is older.
        allow_downgrade: bool = false,
        /// Has no effect: dnf waits for its lock.
        lock_timeout: u64 = 30,
        /// Has no effect: the host's own `dnf` or `yum` is used.
        use_backend: Option<String>,
    }
}

impl Module for Dnf {
    const NAMES: &'static [&'static str] = &["ansible.builtin.dnf", "ansible.builtin.yum", "ansible.builtin.dnf5"];
    const UNSUPPORTED: &'static [&'static str] = &["list", "install_repoquery"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let names = names(&self.name)?;
        let tool = tools::first_of(&["dnf", "yum"], context)?
            .ok_or_else(|| Error::failed("the host has neither dnf nor yum"))?;
        let line = self.line(tool);
        if self.update_cache {
            tools::change(&line.clone().words(["-y", "clean", "expire-cache"]).0, context)?;
            tools::change(&line.clone().words(["-y", "makecache"]).0, context)?;
        }
        let (mut installed, mut missing) = (Vec::new(), Vec::new());
        for name in &names {
            let is_installed = !name.contains(['*', '/'])
                && tools::ask(&["rpm", "--root", &self.installroot, "-q", name], context)?.0 == 0;
            if is_installed { &mut installed } else { &mut missing }.push(*name);
        }
        let steps = match self.state {
            _ if names.is_empty() => Vec::from_iter(self.autoremove.then(|| vec!["autoremove"])),
            State::Latest if names == ["*"] => vec![vec!["upgrade"]],
            State::Latest if self.update_only => step("upgrade", &installed),
            State::Latest => [step("install", &missing), step("upgrade", &installed)].concat(),
            State::Present | State::Installed => step("install", &missing),
            State::Absent | State::Removed => step("remove", &names),
        };
        self.apply(&line, &steps, context)
    }
}

fn step<'a>(action: &'a str, names: &[&'a str]) -> Vec<Vec<&'a str>> {
    Vec::from_iter((!names.is_empty()).then(|| [&[action], names].concat()))
}

impl Dnf {
    fn line(&self, tool: &str) -> Line {
        let lists = [
            ("disablerepo", &self.disablerepo),
            ("enablerepo", &self.enablerepo),
            ("exclude", &self.exclude),
            ("enableplugin", &self.enable_plugin),
            ("disableplugin", &self.disable_plugin),
        ];
        let best = self.best.or(self.nobest.map(|nobest| !nobest));
        Line::new(&[tool])
            .words(
                lists
                    .iter()
                    .flat_map(|(option, items)| items.iter().map(move |item| format!("--{option}={}", item.trim()))),
            )
            .option("--disableexcludes", self.disable_excludes.as_ref())
            .option("--config", self.conf_file.as_ref())
            .option("--releasever", self.releasever.as_ref())
            .option("--installroot", Some(&self.installroot).filter(|root| *root != "/"))
            .words(best.map(|best| format!("--setopt=best={best}")))
            .flag("--nogpgcheck", self.disable_gpg_check)
            .flag("--cacheonly", self.cacheonly)
            .flag("--setopt=install_weak_deps=False", !self.install_weak_deps)
            .flag("--setopt=sslverify=False", !(self.sslverify && self.validate_certs))
            .flag(&format!("--setopt=clean_requirements_on_remove={}", self.autoremove), true)
            // Without this, yum succeeds when only some of the names exist.
            .flag("--setopt=skip_missing_names_on_install=False", tool == "yum")
    }

    fn apply(&self, line: &Line, steps: &[Vec<&str>], context: &Context<'_>) -> Result<Outcome> {
        let mut outcome =
            Outcome::unchanged().with("rc", 0).with("msg", "Nothing to do").with("results", Vec::<String>::new());
        if steps.is_empty() {
            return Ok(outcome);
        }
        let before = self.inventory(context)?;
        let mut is_planned = false;
        for step in steps {
            let (adds, upgrades) = (matches!(step[0], "install" | "upgrade"), step[0] == "upgrade");
            let line = line.clone().words([if context.check_mode { "--assumeno" } else { "-y" }]).words(step);
            let line = line
                .flag("--allowerasing", adds && self.allowerasing)
                .flag("--skip-broken", adds && self.skip_broken)
                .flag("--security", upgrades && self.security)
                .flag("--bugfix", upgrades && self.bugfix)
                .flag("--downloadonly", adds && self.download_only)
                .option("--destdir", self.download_dir.as_ref().filter(|_| adds && self.download_only));
            outcome = tools::perform(&line.0, context)?;
            let has_plan = outcome.text("stdout").is_some_and(|stdout| stdout.contains("Transaction Summary"));
            is_planned |= has_plan;
            if has_plan && context.check_mode {
                outcome = Outcome::unchanged()
                    .with("rc", 0)
                    .with("msg", "Check mode: No changes made, but would have if not in check mode");
            } else if outcome.failed {
                break;
            }
        }
        let after = self.inventory(context)?;
        let (added, removed): (Vec<_>, Vec<_>) =
            (after.difference(&before).collect(), before.difference(&after).collect());
        outcome.changed = before != after || is_planned && (context.check_mode || self.download_only);
        if context.diff && before != after {
            let lines = |packages: &[&String]| packages.iter().map(|package| format!("{package}\n")).collect();
            outcome.diffs.push(Diff { subject: "packages".to_owned(), before: lines(&removed), after: lines(&added) });
        }
        let added = added.iter().map(|package| format!("Installed: {package}"));
        Ok(outcome.with(
            "results",
            added.chain(removed.iter().map(|package| format!("Removed: {package}"))).collect::<Vec<_>>(),
        ))
    }

    fn inventory(&self, context: &Context<'_>) -> Result<BTreeSet<String>> {
        Ok(tools::output(&["rpm", "--root", &self.installroot, "-qa"], context)?.lines().map(str::to_owned).collect())
    }
}
