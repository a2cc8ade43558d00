use std::path::Path;

use super::execution::{Guards, report};
use crate::host::{Change, Exit, Process};
use crate::words::first_word;
use crate::{Context, Module, Outcome, Result, parameters, paths, quote, shell};

parameters! {
    /// Copies a program from the controller to the host, runs it there and removes it.
    ///
    /// Returns `rc`, `stdout` and `stderr`.
    pub struct Script {
        /// The program's path, looked for in `files`, and then its arguments as a shell reads them.
        cmd: String,
        /// The interpreter to run it with.
        executable: Option<String>,
    }
    with { guards: Guards }
}

impl Module for Script {
    const NAMES: &'static [&'static str] = &["ansible.builtin.script"];
    const FREE_FORM: Option<&'static str> = Some("cmd");
    const UNSUPPORTED: &'static [&'static str] = &["decrypt"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        if let Some((path, state)) = self.guards.reason_to_skip(context)? {
            return Ok(Outcome::skipped(format!("not run, since {path} {state}")));
        }
        let (name, arguments) = first_word(&self.cmd)?;
        let source = context.controller.find_source("files", &name)?;
        if context.check_mode && self.guards.is_guarded() {
            return Ok(Outcome::changed(true));
        } else if context.check_mode {
            return Ok(Outcome::skipped("a script with neither `creates` nor `removes` does not run in check mode"));
        }
        let folder = paths::join(&context.temporary_folder()?, &format!("strictplay-{}", paths::random_name()));
        context.apply(&[Change::MakeDirectory { path: &folder, mode: 0o700 }])?;
        let exit = self.run_as(&source, &paths::join(&folder, paths::file_name(&name)), arguments, context);
        context.discard(&folder);
        Ok(report(exit?, false, context).with("cmd", self.cmd.as_str()))
    }

    fn is_risky_to_repeat(&self) -> bool {
        true
    }
}

impl Script {
    fn run_as(&self, source: &Path, path: &str, arguments: &str, context: &Context<'_>) -> Result<Exit> {
        context.upload(source, path, &[Change::SetMode { path, mode: 0o700 }])?;
        let line = format!("{} {} {arguments}", self.executable.as_deref().unwrap_or_default(), quote(path));
        let directory = self.guards.directory(context)?;
        let process =
            Process { environment: context.environment, directory: directory.as_deref(), ..Process::default() };
        shell::evaluate(shell::DEFAULT, &line, process, context)
    }
}
