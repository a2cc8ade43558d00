use super::execution::{Guards, Streams, execute};
use crate::shell::Script;
use crate::{Context, Error, Module, Outcome, Result, parameters};

parameters! {
    /// Runs a shell script. A failed line, pipeline stage or `$(...)` stops it and fails the task.
    ///
    /// Returns `cmd`, `rc`, `stdout`, `stderr`, `start`, `end` and `delta`.
    pub struct Shell {
        /// The script.
        cmd: String,
        /// The shell to use in place of `/bin/sh`.
        executable: Option<String>,
    }
    with { guards: Guards, streams: Streams }
}

impl Module for Shell {
    const NAMES: &'static [&'static str] = &["ansible.builtin.shell"];
    const FREE_FORM: Option<&'static str> = Some("cmd");

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        if self.cmd.trim().is_empty() {
            return Err(Error::usage("no command given"));
        }
        let script = Script { text: &self.cmd, shell: self.executable.as_deref() };
        execute(self.cmd.as_str().into(), &self.guards, &self.streams, context, |process| {
            script.run(process, self.streams.strip_empty_ends, context)
        })
    }

    fn is_risky_to_repeat(&self) -> bool {
        true
    }
}
