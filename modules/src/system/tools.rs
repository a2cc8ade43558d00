//! Runs the host's administration programs.

use crate::commands::report;
use crate::host::{Exit, Process};
use crate::{Context, Error, Outcome, Result, Watch, quote};

/// Runs a program in English and with no questions. It is also looked for in the `sbin` folders.
fn start(argv: &[impl AsRef<str>], stdin: Option<&[u8]>, watch: &Watch<'_>, context: &Context<'_>) -> Result<Exit> {
    let path =
        context.variable("PATH")?.unwrap_or_else(|| "/usr/bin:/bin".to_owned()) + ":/usr/local/sbin:/usr/sbin:/sbin";
    let own = [("PATH", &*path), ("LC_ALL", "C"), ("LANGUAGE", "C"), ("DEBIAN_FRONTEND", "noninteractive")];
    let environment = [context.environment, &own.map(|(name, value)| (name.to_owned(), value.to_owned()))].concat();
    let argv: Vec<String> = argv.iter().map(|word| word.as_ref().to_owned()).collect();
    context.host.run(&Process { argv: &argv, environment: &environment, directory: None, stdin }, watch)
}

/// The status and stdout of a program whose failure is an answer too. Only a missing program is an error.
pub fn ask(argv: &[impl AsRef<str>], context: &Context<'_>) -> Result<(i32, String)> {
    match start(argv, None, &context.watch.silent(), context)? {
        exit if exit.never_started => Err(failure(argv, &exit)),
        exit => Ok((exit.rc, String::from_utf8_lossy(&exit.stdout).into_owned())),
    }
}

/// The stdout of a program that must succeed.
pub fn output(argv: &[impl AsRef<str>], context: &Context<'_>) -> Result<String> {
    feed(argv, None, context)
}

pub fn feed(argv: &[impl AsRef<str>], stdin: Option<&[u8]>, context: &Context<'_>) -> Result<String> {
    let exit = start(argv, stdin, &context.watch.silent(), context)?;
    if exit.rc == 0 { Ok(String::from_utf8_lossy(&exit.stdout).into_owned()) } else { Err(failure(argv, &exit)) }
}

/// Runs a program that must succeed, or in check mode does nothing.
pub fn change(argv: &[impl AsRef<str>], context: &Context<'_>) -> Result<()> {
    if context.check_mode { Ok(()) } else { output(argv, context).map(drop) }
}

/// Runs the task's main program, with live output. The outcome is that of a command, but unchanged.
pub fn perform(argv: &[impl AsRef<str>], context: &Context<'_>) -> Result<Outcome> {
    let exit = start(argv, None, &context.watch, context)?;
    let message = if exit.rc == 0 { String::new() } else { failure(argv, &exit).to_string() };
    Ok(Outcome { changed: false, ..report(exit, false, context) }.with("msg", message))
}

/// The first of these programs that the host has.
pub fn first_of<'a>(programs: &[&'a str], context: &Context<'_>) -> Result<Option<&'a str>> {
    let script = r#"for name; do command -v "$name" >/dev/null && printf %s "$name" && exit; done"#;
    let (_, found) = ask(&[&["/bin/sh", "-c", script, "sh"], programs].concat(), context)?;
    Ok(programs.iter().copied().find(|program| *program == found))
}

/// Refuses a name that a program would take for an option, or that would break a line of a file.
pub fn plain<'a>(parameter: &str, name: &'a str) -> Result<&'a str> {
    if name.is_empty() || name.starts_with('-') || name.contains(char::is_control) {
        return Err(Error::usage(format!("{name:?} cannot be a `{parameter}`")));
    }
    Ok(name)
}

fn failure(argv: &[impl AsRef<str>], exit: &Exit) -> Error {
    let line: Vec<_> = argv.iter().map(|word| quote(word.as_ref())).collect();
    let said = String::from_utf8_lossy(if exit.stderr.trim_ascii().is_empty() { &exit.stdout } else { &exit.stderr });
    let lines: Vec<_> = said.trim().lines().collect();
    let last_words = lines[lines.len().saturating_sub(10)..].join("\n");
    Error::failed(format!("`{}` failed with status {}: {last_words}", line.join(" "), exit.rc))
}

/// A command line under construction.
#[derive(Clone)]
pub struct Line(pub Vec<String>);

impl Line {
    pub fn new(words: &[&str]) -> Self {
        Self(Vec::new()).words(words)
    }

    pub fn words(mut self, words: impl IntoIterator<Item = impl ToString>) -> Self {
        self.0.extend(words.into_iter().map(|word| word.to_string()));
        self
    }

    pub fn flag(self, flag: &str, is_wanted: bool) -> Self {
        self.words(is_wanted.then_some(flag))
    }

    pub fn option(self, flag: &str, value: Option<impl ToString>) -> Self {
        self.words(value.into_iter().flat_map(|value| [flag.to_owned(), value.to_string()]))
    }

    /// `-K NAME=VALUE`, which overrides `login.defs`.
    pub fn login_setting(self, name: &str, value: Option<impl ToString>) -> Self {
        self.option("-K", value.map(|value| format!("{name}={}", value.to_string())))
    }
}
