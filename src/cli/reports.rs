//! Opens the reports that the flags ask for.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use super::arguments::{OutputArguments, RunArguments};
use crate::config::Config;
use crate::event::Event;
use crate::exit::Exit;
use crate::output::Output;
use crate::problem::{Problem, Result};
use crate::report::{AtEnd, Chronicle, JsonLines, Reporter, Screen, Terminal, TerminalOptions, html, junit};
use crate::secrets::Secrets;

pub fn open(arguments: &OutputArguments, config: &Config, only_recap: bool) -> Result<Vec<Box<dyn Reporter>>> {
    let options = TerminalOptions {
        verbosity: arguments.verbose,
        hides_skipped: config.flag("display_skipped_hosts")? == Some(false),
        hides_ok: config.flag("display_ok_hosts")? == Some(false),
        streams: arguments.stream,
        only_recap,
    };
    let is_stdout_taken = arguments.json.as_deref() == Some(Path::new("-"));
    let screen = if is_stdout_taken { Screen::of(std::io::stderr()) } else { Screen::of(std::io::stdout()) };
    let mut reporters: Vec<Box<dyn Reporter>> = vec![Box::new(Terminal::new(screen, options))];
    for path in config.paths("log_path") {
        let log = File::options().append(true).create(true).open(&path).map_err(|cause| unwritable(&path, &cause))?;
        reporters.push(Box::new(Terminal::new(Screen::file(log), options)));
    }
    reporters.extend(for_programs(arguments)?);
    Ok(reporters)
}

/// Writes the reports of a run that never started, so that none is missing or left over from an earlier run.
pub fn refused(arguments: &RunArguments, problems: &[Problem], secrets: &Arc<Secrets>) {
    let output = Output::new(Arc::clone(secrets), None, for_programs(&arguments.output).unwrap_or_default());
    output.emit(Event::RunStarted {
        run: String::new(),
        playbooks: arguments.playbooks.clone(),
        check_mode: arguments.check,
        resumed: false,
    });
    problems.iter().for_each(|problem| output.emit(Event::Error(problem.into())));
    output.emit(Event::RunFinished { exit: Exit::Refused, owed_handlers: Vec::new(), resume_command: None });
    output.finish();
}

fn for_programs(arguments: &OutputArguments) -> Result<Vec<Box<dyn Reporter>>> {
    let mut reporters: Vec<Box<dyn Reporter>> = Vec::new();
    if let Some(path) = &arguments.json {
        reporters.push(Box::new(JsonLines::new(if path == Path::new("-") {
            Box::new(std::io::stdout())
        } else {
            Box::new(create(path)?)
        })));
    }
    for (path, render) in
        [(&arguments.junit, junit::render as fn(&Chronicle) -> String), (&arguments.html, html::render)]
    {
        if let Some(path) = path {
            reporters.push(Box::new(AtEnd::new(path.clone(), create(path)?, render)));
        }
    }
    Ok(reporters)
}

fn create(path: &Path) -> Result<File> {
    File::create(crate::source::absolute(path)).map_err(|cause| unwritable(path, &cause))
}

fn unwritable(path: &Path, cause: &std::io::Error) -> Problem {
    Problem::new(format!("cannot write {}: {cause}", path.display()))
}
