//! The command line.

mod arguments;
mod attempt;
mod check;
mod extra_vars;
mod fix;
mod list;
mod passwords;
mod past;
mod process;
mod project;
mod reference;
mod reports;
mod resume;
mod start;

use std::io::Write;
use std::sync::Arc;

pub use arguments::Cli;
use arguments::Command;
use clap::Parser;
use strictplay_modules::Interrupt;

use crate::exit::Exit;
use crate::problem::{self, Problem};
use crate::report::{count, plain};
use crate::secrets::Secrets;
use crate::{excerpt, limits};

/// Why a command does not start.
pub struct Refusal(Vec<Problem>);

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl From<Vec<Problem>> for Refusal {
    fn from(problems: Vec<Problem>) -> Self {
        Self(problems)
    }
}

type Result<T, E = Refusal> = std::result::Result<T, E>;

/// What every command shares.
pub struct Session {
    secrets: Arc<Secrets>,
    interrupt: Interrupt,
}

impl Session {
    /// Prints masked, plain text. A reader that has gone away is no error.
    fn print(&self, text: &str) {
        _ = std::io::stdout().write_all(plain(&self.secrets.masked(text)).as_bytes());
    }

    fn complain(&self, problems: Vec<Problem>) {
        let problems = problem::in_order(problems);
        let mut text: String = problems.iter().map(|problem| excerpt::render(problem) + "\n\n").collect();
        if problems.len() > 1 {
            text += &format!("{}; nothing was run\n", count(problems.len(), "problem"));
        }
        self.tell(text.trim_end());
    }

    /// The same as [`print`](Self::print), for a line on stderr.
    fn tell(&self, line: &str) {
        _ = writeln!(std::io::stderr(), "{}", plain(&self.secrets.masked(line)));
    }
}

pub fn main() -> Exit {
    let words = std::env::args_os().skip(1).map(|word| word.into_string()).collect::<Result<Vec<_>, _>>();
    let session = Session { secrets: Arc::default(), interrupt: Interrupt::default() };
    let run = || {
        let words = words.map_err(|word| Problem::new(format!("the argument {} is not UTF-8 text", word.display())))?;
        match parse(&words) {
            Ok(cli) => dispatch(cli.command, words, &session),
            Err(error) => {
                _ = error.print();
                Ok(if error.use_stderr() { Exit::Refused } else { Exit::Done })
            }
        }
    };
    let outcome = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(limits::STACK_BYTES).spawn_scoped(scope, run);
        thread
            .map_err(|cause| Problem::new(format!("cannot start a thread: {cause}")))?
            .join()
            .unwrap_or(Ok(Exit::Failed))
    });
    outcome.unwrap_or_else(|Refusal(problems)| {
        session.complain(problems);
        if session.interrupt.is_raised() { Exit::Interrupted } else { Exit::Refused }
    })
}

/// `run` is the command if no other is named.
fn parse(words: &[String]) -> Result<Cli, clap::Error> {
    let names_a_command = words.first().is_none_or(|first| {
        matches!(first.as_str(), "help" | "-h" | "--help" | "-V" | "--version")
            || <Command as clap::Subcommand>::has_subcommand(first)
    });
    let start = ["strictplay".to_owned()].into_iter().chain((!names_a_command).then(|| "run".to_owned()));
    Cli::try_parse_from(start.chain(words.iter().cloned()))
}

fn dispatch(command: Command, words: Vec<String>, session: &Session) -> Result<Exit> {
    match command {
        Command::Run(arguments) => start::run(&arguments, words, session)
            .inspect_err(|Refusal(problems)| reports::refused(&arguments, problems, &session.secrets)),
        Command::Resume(arguments) => resume::resume(&arguments, session),
        Command::Runs { all } => past::runs(all, session),
        Command::Show(arguments) => past::show(&arguments, session),
        Command::Check(arguments) => check::check(&arguments, session),
        Command::Fix(arguments) => fix::fix(&arguments, session),
        Command::Doc { module, markdown } => reference::doc(module.as_deref(), markdown, session),
        Command::Schema { of } => Ok(reference::schema(of, session)),
        Command::Completions { shell } => Ok(reference::completions(shell, session)),
        Command::Man => Ok(reference::man(session)),
        Command::Vars { host, run } => list::variables(&host, &run, session),
    }
}
