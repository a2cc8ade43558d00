use super::execution::{Guards, Streams, execute, report};
use crate::host::Process;
use crate::words::scan_words;
use crate::{Context, Error, Module, Outcome, Result, parameters};

parameters! {
    /// Runs a program, with no shell.
    ///
    /// Returns `cmd`, `rc`, `stdout`, `stderr`, `start`, `end` and `delta`.
    pub struct Command {
        /// The command line. It is split into words as a shell would, but operators such as `|` mean nothing.
        cmd: Option<String>,
        /// The program and its arguments, in place of `cmd`.
        argv: Option<Vec<String>>,
        /// Whether to expand `$NAME` and `~` in the arguments.
        expand_argument_vars: bool = true,
    }
    with { guards: Guards, streams: Streams }
}

impl Module for Command {
    const NAMES: &'static [&'static str] = &["ansible.builtin.command"];
    const FREE_FORM: Option<&'static str> = Some("cmd");

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let mut argv = match (self.cmd.filter(|line| !line.trim().is_empty()), self.argv) {
            (Some(_), Some(_)) => return Err(Error::usage("give a command line or `argv`, not both")),
            (Some(line), None) => split_command(&line, context.strict)?,
            (None, Some(argv)) if !argv.is_empty() => argv,
            (None, _) => return Err(Error::usage("no command given")),
        };
        execute(argv.clone().into(), &self.guards, &self.streams, context, |process| {
            if self.expand_argument_vars {
                argv = argv.iter().map(|word| context.expand(word)).collect::<Result<_>>()?;
            }
            let exit = context.host.run(&Process { argv: &argv, ..process }, &context.watch)?;
            Ok(report(exit, self.streams.strip_empty_ends, context))
        })
    }

    fn is_risky_to_repeat(&self) -> bool {
        true
    }
}

/// The words of a line that no shell will see. When `strict`, a bare shell operator is refused.
pub fn split_command(line: &str, strict: bool) -> Result<Vec<String>> {
    let words = scan_words(line)?;
    match words.iter().find(|word| strict && !word.quoted && matches!(&*word.text, "&&" | "||" | "|" | ">")) {
        Some(word) => Err(Error::usage_with_hint(
            format!("`{}` would be passed to the program as a word, because no shell runs this line", word.text),
            "use `shell` if it is an operator; if it is an argument, quote it or use `argv`",
        )),
        None => Ok(words.into_iter().map(|word| word.text).collect()),
    }
}
