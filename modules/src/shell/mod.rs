//! Runs shell scripts so that a failed line, stage or substitution cannot pass. `docs/shell.md` has the rules.

mod command;
mod source;
mod splice;
mod substitution;
mod walk;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::access::unless_failed;
use crate::commands::report;
use crate::host::{Exit, Process};
use crate::{Context, Note, Outcome, Result, paths};

pub const DEFAULT: &str = "/bin/sh";

/// The shells that the spliced checks are written for.
const CHECKED_SHELLS: &[&str] = &["sh", "dash", "bash", "ash"];
const OTHER_SHELLS: &[&str] = &["ksh", "mksh", "zsh"];

/// Linux refuses a variable of 128 KiB.
const VARIABLE_BYTES: usize = 100_000;

pub struct Script<'a> {
    pub text: &'a str,
    pub shell: Option<&'a str>,
}

impl Script<'_> {
    /// Runs the script with the environment, folder and input of `process`.
    pub fn run(&self, process: Process<'_>, strip_empty_ends: bool, context: &Context<'_>) -> Result<Outcome> {
        let shell = context.expand(self.shell.filter(|shell| !shell.is_empty()).unwrap_or(DEFAULT))?;
        let name = paths::file_name(&shell);
        let finish = |exit| report(exit, strip_empty_ends, context);
        if is_plain_command(self.text) || !(CHECKED_SHELLS.contains(&name) || OTHER_SHELLS.contains(&name)) {
            let argv = [shell.clone(), "-c".to_owned(), self.text.to_owned()];
            return context.host.run(&Process { argv: &argv, ..process }, &context.watch).map(finish);
        }
        if !context.strict || context.errors_ignored {
            return evaluate(&shell, self.text, process, context).map(finish);
        }
        let record = paths::join(&context.temporary_folder()?, &format!(".strictplay-{}", paths::random_name()));
        let checked = if CHECKED_SHELLS.contains(&name) {
            splice::add_checks(self.text, &record)
        } else {
            Err(format!("it is for {name}"))
        };
        let checked = match checked {
            Ok(checked) => checked,
            Err(reason) => {
                let errexit = if self.text.contains("$?") { "" } else { "set -e; " };
                let mut outcome = finish(evaluate(&shell, &format!("{errexit}{}", self.text), process, context)?);
                let note = format!("the stages and substitutions of a script were not checked: {reason}");
                outcome.notes.push(Note::Unverified(note));
                return Ok(outcome);
            }
        };
        let exit = evaluate(&shell, &checked.text, process, context)?;
        let is_deferred = exit.deferred;
        let outcome = finish(exit);
        if !(is_deferred || outcome.failed || checked.may_hide_status) {
            return Ok(outcome);
        }
        let checks = Checks { record, sites: checked.sites.iter().map(ToString::to_string).collect() };
        if is_deferred { Ok(outcome.with(Checks::FIELD, json!(checks))) } else { checks.judge(outcome, context) }
    }
}

/// How to find out where a checked script failed.
#[derive(Serialize, Deserialize)]
pub struct Checks {
    record: String,
    sites: Vec<String>,
}

impl Checks {
    /// The return value that holds these, when the script is to run as a background job.
    pub const FIELD: &str = "checks";

    /// Corrects the outcome of a script that has ended by the failure that it recorded, if any.
    pub fn judge(&self, outcome: Outcome, context: &Context<'_>) -> Result<Outcome> {
        let failure = take_record(&self.record, context)?.and_then(|(rc, site)| Some((rc, self.sites.get(site)?)));
        let Some((rc, site)) = failure else { return Ok(outcome) };
        Ok(Outcome { failed: true, ..outcome }.with("rc", rc).with("msg", format!("non-zero return code from {site}")))
    }
}

/// Whether the script only starts one program, whose arguments will then show all of its text anyway.
fn is_plain_command(text: &str) -> bool {
    let text = text.trim();
    let program = text.split_whitespace().next().unwrap_or_default();
    !text.contains(['|', '&', ';', '<', '>', '(', '`', '#', '\n'])
        && !program.contains('=')
        && !matches!(program, "echo" | "printf" | "test" | "[" | "[[" | "export" | "eval" | ":" | ".")
}

/// Has `shell` run `text`, which travels in the environment: any user can read a process's arguments.
pub fn evaluate(shell: &str, text: &str, process: Process<'_>, context: &Context<'_>) -> Result<Exit> {
    let mut environment = process.environment.to_vec();
    let (mut names, mut values) = (String::new(), String::new());
    let mut rest = text;
    while !rest.is_empty() {
        let (part, tail) = rest.split_at(rest.floor_char_boundary(VARIABLE_BYTES));
        let name = format!("_sp_text{}", environment.len());
        names += &format!(" {name}");
        values += &format!("${name}");
        environment.push((name, part.to_owned()));
        rest = tail;
    }
    let argv = [shell.to_owned(), "-c".to_owned(), format!("eval \"unset{names}; {values}\"")];
    let mut exit = context.host.run(&Process { argv: &argv, environment: &environment, ..process }, &context.watch)?;
    exit.stderr = without_eval(exit.stderr, shell);
    Ok(exit)
}

/// Takes the word `eval` out of the shell's own messages, as the script has no such command.
fn without_eval(stderr: Vec<u8>, shell: &str) -> Vec<u8> {
    const WORD: &[u8] = b"eval: ";
    if memchr::memmem::find(&stderr, WORD).is_none() {
        return stderr;
    }
    let parts = stderr.split_inclusive(|byte| *byte == b'\n').flat_map(|line| match memchr::memmem::find(line, WORD) {
        Some(at) if line.starts_with(shell.as_bytes()) => [&line[..at], &line[at + WORD.len()..]],
        _ => [line, &[]],
    });
    parts.flatten().copied().collect()
}

/// The status and site of the first failure that the script recorded.
fn take_record(path: &str, context: &Context<'_>) -> Result<Option<(i32, usize)>> {
    let record = unless_failed(context.read(path))?;
    if !record.is_empty() {
        context.discard(path);
    }
    let record = String::from_utf8_lossy(&record);
    let mut lines = record.lines();
    Ok(lines.next().and_then(|rc| rc.parse().ok()).zip(lines.next().and_then(|site| site.parse().ok())))
}
