//! Runs a process through a session, with one fork.

use std::time::{Duration, Instant};

use super::session::{Event, Session};
use super::{Remote, ask, path_word, print};
use crate::host::process::{GRACE, handle_of, id_in, runs_in_group};
use crate::host::{Exit, Process};
use crate::{Error, Interrupt, Progress, Result, Watch, quote};

pub fn run(host: &Remote, process: &Process<'_>, watch: &Watch<'_>) -> Result<Exit> {
    let program = process.program()?;
    let request = request(process)?;
    host.with_session(watch, |session| {
        session.request(&request);
        let (mut exit, mut group) = (Exit::default(), None);
        let answer = session.answer(watch, |_, event| match event {
            Event::Output { stderr, bytes } => exit.collect(stderr, &bytes, watch),
            Event::Message { text, .. } => {
                let handle = started(&text).unwrap_or_default();
                group = id_in(&handle);
                (watch.progress)(Progress::Started { handle: &handle });
                Ok(())
            }
            _ => Ok(()),
        });
        let answer = answer.inspect_err(|error| {
            if !matches!(error, Error::Unreachable(_)) {
                _ = end_group(host, session, group, watch.interrupt);
            }
        })?;
        // The command's outcome is known, whatever becomes of the session.
        if answer.is_held && !ask(session, "sp_reopen", watch).is_ok_and(|reply| reply.failure.is_none()) {
            session.retire();
        }
        let stderr = || String::from_utf8_lossy(&exit.stderr);
        let is_from_launcher =
            || stderr().split_once(": ").is_some_and(|(name, _)| name.ends_with("setsid") || name.ends_with("timeout"));
        match answer.status {
            _ if group.is_none() => Err(Error::failed(match process.directory {
                Some(directory) => format!("cannot enter the folder {directory}: {}", stderr().trim()),
                None => format!("cannot run {program}: {}", session.last_words()),
            })),
            127 if is_from_launcher() && stderr().contains(program) => {
                Ok(Exit::not_started(program, 127, "command not found"))
            }
            126 if is_from_launcher() && stderr().contains(program) => {
                Ok(Exit::not_started(program, 126, stderr().rsplit(": ").next().unwrap_or_default().trim()))
            }
            rc => Ok(Exit { rc, ..exit }),
        }
    })
}

fn started(message: &str) -> Option<String> {
    handle_of(message.strip_prefix("start ")?)
}

fn request(process: &Process<'_>) -> Result<String> {
    let mut steps = String::new();
    if let Some(directory) = process.directory {
        steps += &format!("CDPATH= cd -P {} || exit; ", path_word(directory));
    }
    for (name, value) in process.environment {
        let is_legal = |(index, byte): (usize, u8)| {
            byte == b'_' || byte.is_ascii_alphabetic() || index > 0 && byte.is_ascii_digit()
        };
        if name.is_empty() || !name.bytes().enumerate().all(is_legal) {
            return Err(Error::usage(format!("`{name}` cannot be the name of an environment variable")));
        }
        steps += &format!("export {name}={}; ", quote(value));
    }
    let argv: Vec<_> = process.argv.iter().map(|word| quote(word)).collect();
    let argv = if argv[0].starts_with('-') { format!("-- {}", argv.join(" ")) } else { argv.join(" ") };
    let input = process.stdin.map(|bytes| format!("{} 2>/dev/null | ", print(bytes))).unwrap_or_default();
    // Dash drops the redirections of a subshell that is alone in a redirected group, so the status is saved in there.
    Ok(format!(
        "sp_count; {{ {input}(set -- $sp_detach {argv}; {steps}sp_start; exec \"$@\") >&5 2>&6 5>&- 6>&- 9>&-; \
         sp_status=$?; }} \
         </dev/null 2>/proc/self/fd/9; sp_ran $sp_status"
    ))
}

/// Sends TERM and then KILL from a second session, as the first is waiting for the command.
fn end_group(host: &Remote, busy: &mut Session, mut group: Option<i32>, interrupt: &Interrupt) -> Result<()> {
    let never = Interrupt::default();
    let watch = Watch::brief(&never);
    while group.is_none() {
        match busy.next(&watch)? {
            Event::Message { stderr: false, text } => match started(&text) {
                Some(handle) => group = id_in(&handle),
                None => return Ok(()),
            },
            Event::Closed => return Ok(()),
            _ => {}
        }
    }
    let Some(group) = group else { return Ok(()) };
    host.with_extra_session(&watch, |session| {
        let mut signal = |script: &str| ask(session, script, &Watch::brief(&never));
        // Until it has made its group, there is only the process.
        signal(&format!("kill -TERM -{group} || kill -TERM {group}; kill -CONT -{group}"))?;
        let start = Instant::now();
        while start.elapsed() < GRACE && !interrupt.is_urgent() {
            // Clean-up code may still print, and must not block on a full pipe.
            let pause = Instant::now();
            while pause.elapsed() < Watch::TICK {
                if let Some(Event::Closed) = busy.poll(Duration::from_millis(10)) {
                    std::thread::sleep(Watch::TICK);
                }
            }
            let processes = signal(&format!("kill -0 -{group} && cat /proc/[0-9]*/stat"))?.stdout;
            if !String::from_utf8_lossy(&processes).lines().any(|line| runs_in_group(line, group)) {
                break;
            }
        }
        signal(&format!("kill -KILL -{group}")).map(drop)
    })
}
