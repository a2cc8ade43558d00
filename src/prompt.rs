//! Questions on the terminal.

use std::fs::File;
use std::io::{IsTerminal, Read, Write};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{self, LocalModes, OptionalActions};
use strictplay_modules::{Error, Result, Watch};

pub fn has_terminal() -> bool {
    std::io::stdin().is_terminal()
}

/// Reads one line. With no terminal it fails: silence is never an answer.
pub fn ask(question: &str, echo: bool, watch: &Watch<'_>) -> Result<String> {
    let no_terminal =
        || Error::usage(format!("there is no terminal on which to ask: {}", question.trim().trim_end_matches(':')));
    let terminal = has_terminal().then(|| File::options().read(true).write(true).open("/dev/tty").ok());
    let mut terminal = terminal.flatten().ok_or_else(no_terminal)?;
    let usual = termios::tcgetattr(&terminal).map_err(|_| no_terminal())?;
    let mut asking = usual.clone();
    asking.local_modes.set(LocalModes::ECHO, echo);
    asking.local_modes.insert(LocalModes::ECHONL);
    // What was typed before the question is not its answer.
    _ = termios::tcsetattr(&terminal, OptionalActions::Flush, &asking);
    _ = terminal.write_all(crate::report::plain(question).as_bytes());
    let answer = read_line(&mut terminal, watch);
    _ = termios::tcsetattr(&terminal, OptionalActions::Now, &usual);
    answer
}

fn read_line(terminal: &mut File, watch: &Watch<'_>) -> Result<String> {
    let tick = Timespec::try_from(Watch::TICK).unwrap_or_default();
    while !matches!(poll(&mut [PollFd::new(terminal, PollFlags::IN)], Some(&tick)), Ok(1..)) {
        watch.check()?;
    }
    let mut line = [0; 4096];
    match terminal.read(&mut line) {
        Ok(length @ 1..) => Ok(String::from_utf8_lossy(&line[..length]).trim_end_matches(['\r', '\n']).to_owned()),
        _ => Err(Error::usage("the terminal was closed before the question was answered")),
    }
}
