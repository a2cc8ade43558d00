use crate::host::Process;
use crate::{Context, Error, Module, Outcome, Result, parameters};

parameters! {
    /// Runs a program, with no shell.
    pub struct Command {
        /// The command line.
        cmd: String,
        /// The folder to run it in.
        chdir: Option<String>,
        /// Whether to remove line breaks from the end of the output.
        strip_empty_ends: bool = true,
    }
}

impl Module for Command {
    const NAMES: &'static [&'static str] = &["ansible.builtin.command"];
    const FREE_FORM: Option<&'static str> = Some("cmd");

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let argv = shlex::split(&self.cmd).ok_or_else(|| Error::usage("the command has an unclosed quote"))?;
        let process =
            Process { argv: &argv, environment: context.environment, directory: self.chdir.as_deref(), stdin: None };
        let exit = context.host.run(&process, &context.watch)?;
        let text = |bytes| {
            let text = String::from_utf8_lossy(bytes);
            if self.strip_empty_ends { text.trim_end_matches(['\r', '\n']).to_owned() } else { text.into_owned() }
        };
        let outcome = Outcome { changed: true, failed: exit.rc != 0, ..Outcome::default() };
        Ok(outcome
            .with("cmd", argv)
            .with("rc", exit.rc)
            .with("stdout", text(&exit.stdout))
            .with("stderr", text(&exit.stderr)))
    }

    fn is_risky_to_repeat(&self) -> bool {
        true
    }
}
