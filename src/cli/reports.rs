//! Opens the reports that the flags ask for.

use std::fs::File;
use std::path::Path;

use super::arguments::OutputArguments;
use crate::config::Config;
use crate::problem::{Problem, Result};
use crate::report::{AtEnd, Chronicle, JsonLines, Reporter, Screen, Terminal, TerminalOptions, html, junit};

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
    if let Some(path) = &arguments.json {
        reporters.push(Box::new(JsonLines::new(if is_stdout_taken {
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
    File::create(path).map_err(|cause| unwritable(path, &cause))
}

fn unwritable(path: &Path, cause: &std::io::Error) -> Problem {
    Problem::new(format!("cannot write {}: {cause}", path.display()))
}
