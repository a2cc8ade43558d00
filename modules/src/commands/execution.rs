//! What the modules that run a program have in common.

use jiff::Timestamp;
use serde_json::Value;

use crate::host::{Exit, Process};
use crate::{Context, Outcome, Result, clock, parameters, paths};

parameters! {
    /// Where a command runs, and whether it needs to.
    pub struct Guards {
        /// The folder to run it in.
        chdir: Option<String>,
        /// A path or pattern. If something matches, the command does not run.
        creates: Option<String>,
        /// A path or pattern. If nothing matches, the command does not run.
        removes: Option<String>,
    }
}

impl Guards {
    pub fn directory(&self, context: &Context<'_>) -> Result<Option<String>> {
        given(&self.chdir).map(|directory| context.expand(directory)).transpose()
    }

    pub fn is_guarded(&self) -> bool {
        given(&self.creates).or(given(&self.removes)).is_some()
    }

    /// The path that makes the command needless, and what is so about it.
    pub fn reason_to_skip(&self, context: &Context<'_>) -> Result<Option<(String, &'static str)>> {
        let creates = given(&self.creates).filter(|_| context.first_attempt);
        for (pattern, skip_if, state) in [(creates, true, "exists"), (given(&self.removes), false, "does not exist")] {
            let Some(pattern) = pattern else { continue };
            let pattern = context.expand(pattern)?;
            let directory = glob::Pattern::escape(&self.directory(context)?.unwrap_or_default());
            if context.any_match(&paths::join(&directory, &pattern))? == skip_if {
                return Ok(Some((pattern, state)));
            }
        }
        Ok(None)
    }
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

parameters! {
    /// A command's input and output.
    pub struct Streams {
        /// Text for the command to read.
        stdin: Option<String>,
        /// Whether to add a line break to `stdin`.
        stdin_add_newline: bool = true,
        /// Whether to remove line breaks from the end of the output.
        strip_empty_ends: bool = true,
    }
}

/// Calls `run` unless a guard or check mode forbids it, and adds the return values of `command` and `shell`.
/// `run` fills in the process's `argv`.
pub fn execute(
    cmd: Value,
    guards: &Guards,
    streams: &Streams,
    context: &Context<'_>,
    run: impl FnOnce(Process<'_>) -> Result<Outcome>,
) -> Result<Outcome> {
    let not_run = |outcome: Outcome, stdout: String, message: String| {
        let outcome = ["start", "end", "delta"].iter().fold(outcome, |outcome, name| outcome.with(name, Value::Null));
        Ok(outcome
            .with("cmd", cmd.clone())
            .with("rc", 0)
            .with("stdout", stdout)
            .with("stderr", "")
            .with("msg", message))
    };
    if let Some((path, state)) = guards.reason_to_skip(context)? {
        let verb = if context.check_mode { "Would" } else { "Did" };
        let message = format!("{verb} not run command since '{path}' {state}");
        return not_run(Outcome::unchanged(), format!("skipped, since {path} {state}"), message);
    }
    if context.check_mode {
        let outcome = Outcome { changed: guards.is_guarded(), skipped: !guards.is_guarded(), ..Outcome::default() };
        return not_run(outcome, String::new(), "Command would have run if not in check mode".to_owned());
    }
    let directory = guards.directory(context)?;
    let stdin = given(&streams.stdin).map(|text| [text, if streams.stdin_add_newline { "\n" } else { "" }].concat());
    let start = Timestamp::now();
    let outcome = run(Process {
        argv: &[],
        environment: context.environment,
        directory: directory.as_deref(),
        stdin: stdin.as_deref().map(str::as_bytes),
    })?;
    Ok(with_times(outcome.with("cmd", cmd), start, Timestamp::now()))
}

/// Adds `start`, `end` and `delta`.
pub fn with_times(outcome: Outcome, start: Timestamp, end: Timestamp) -> Outcome {
    let spell = |time| format!("{:.6}", clock::zone().to_datetime(time)).replace('T', " ");
    let taken = end.duration_since(start).unsigned_abs();
    let (seconds, microseconds) = (taken.as_secs(), taken.subsec_micros());
    let delta = format!("{}:{:02}:{:02}.{microseconds:06}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    outcome.with("start", spell(start)).with("end", spell(end)).with("delta", delta)
}

/// The outcome of a process: changed, with `rc`, `stdout`, `stderr` and `msg`.
pub fn report(exit: Exit, strip_empty_ends: bool, context: &Context<'_>) -> Outcome {
    let text = |bytes| {
        let mut text = String::from_utf8(bytes).unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into());
        if strip_empty_ends {
            text.truncate(text.trim_end_matches(['\r', '\n']).len());
        }
        text
    };
    let (rc, stderr, message) = match (exit.never_started, context.strict) {
        (true, true) => (exit.rc, text(exit.stderr), "the program could not be started".to_owned()),
        // Ansible gives the number of the system's error as the status.
        (true, false) => {
            let (rc, cause) = if exit.rc == 127 { (2, "No such file or directory") } else { (13, "Permission denied") };
            (rc, String::new(), format!("Error executing command: [Errno {rc}] {cause}"))
        }
        _ => (exit.rc, text(exit.stderr), if exit.rc == 0 { "" } else { "non-zero return code" }.to_owned()),
    };
    let outcome = Outcome { changed: !exit.never_started, failed: rc != 0, ..Outcome::default() };
    outcome.with("rc", rc).with("stdout", text(exit.stdout)).with("stderr", stderr).with("msg", message)
}
