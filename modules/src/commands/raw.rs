use crate::host::Process;
use crate::shell::Script;
use crate::{Context, Module, Outcome, Result, parameters};

parameters! {
    /// Runs a shell script as `shell` does, and returns its output untrimmed.
    ///
    /// Returns `rc`, `stdout` and `stderr`.
    pub struct Raw {
        /// The script.
        cmd: String,
        /// The shell to use in place of `/bin/sh`.
        executable: Option<String>,
    }
}

impl Module for Raw {
    const NAMES: &'static [&'static str] = &["ansible.builtin.raw"];
    const FREE_FORM: Option<&'static str> = Some("cmd");

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        if context.check_mode {
            return Ok(Outcome::skipped("raw does not run in check mode"));
        }
        let process = Process { environment: context.environment, ..Process::default() };
        let script = Script { text: &self.cmd, shell: self.executable.as_deref() };
        Ok(script.run(process, false, context)?.with("cmd", self.cmd))
    }

    fn is_risky_to_repeat(&self) -> bool {
        true
    }
}
