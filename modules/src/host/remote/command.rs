//! Runs a process through a session, with one fork.

use std::time::{Duration, Instant};

use super::session::{Event, Session};
use super::{Remote, ask, path_word, printf_format, worker};
use crate::host::process::{GRACE, id_in, runs_in_group};
use crate::host::{Exit, Process};
use crate::{Error, Interrupt, Progress, Result, Watch, quote};

pub fn run(host: &Remote, process: &Process<'_>, watch: &Watch<'_>) -> Result<Exit> {
    let program = process.program()?;
    let request = request(process)?;
    host.with_session(watch, |session| {
        (watch.progress)(Progress::Started { handle: &session.worker.handle });
        session.request(&request);
        let (mut exit, mut refusal) = (Exit::default(), None);
        let answer = session.answer(watch, |_, event| match event {
            Event::Output { stderr, bytes } => exit.collect(stderr, &bytes, watch),
            Event::Message { text, .. } => {
                refusal = Some(text);
                Ok(())
            }
            _ => Ok(()),
        });
        let answer = answer.inspect_err(|error| {
            if !matches!(error, Error::Unreachable(_)) {
                _ = end_group(host, session, watch.interrupt);
            }
        })?;
        // The command's outcome is known, whatever becomes of the session.
        if answer.has_leftovers && worker::replace(session, watch).is_err() {
            session.retire();
        }
        let stderr = || String::from_utf8_lossy(exit.stderr.trim_ascii());
        match (refusal.as_deref(), answer.status) {
            (Some("folder"), _) => {
                let directory = process.directory.unwrap_or_default();
                Err(Error::failed(format!("cannot enter the folder {directory}: {}", stderr())))
            }
            (Some(_), _) => Err(Error::failed(format!("cannot run {program}: {}", stderr()))),
            (None, 127) if is_about_exec(&stderr(), program) => {
                Ok(Exit::not_started(program, 127, "command not found"))
            }
            (None, 126) if is_about_exec(&stderr(), program) => {
                Ok(Exit::not_started(program, 126, stderr().rsplit(": ").next().unwrap_or_default()))
            }
            (None, rc) => Ok(Exit { rc, ..exit }),
        }
    })
}

/// Whether `stderr` is the worker's own complaint about `program`. Each shell words it differently.
fn is_about_exec(stderr: &str, program: &str) -> bool {
    let names = |rest: &str| [" ", "/"].iter().any(|before| rest.contains(&format!("{before}{program}: ")));
    stderr.strip_prefix("sh:").is_some_and(names)
}

fn request(process: &Process<'_>) -> Result<String> {
    let mut steps = String::new();
    if let Some(directory) = process.directory {
        steps += &format!("trap 'sp_say folder' EXIT; CDPATH= cd -P {} || exit; ", path_word(directory));
    }
    steps += "trap 'sp_say environment' EXIT; ";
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
    // Shells disagree on whether `exec` takes options, and on `--`.
    let launcher = if argv[0].starts_with('-') { "env -- " } else { "" };
    let argv = format!("{launcher}{}", argv.join(" "));
    let input =
        process.stdin.map(|bytes| format!("printf {} 2>/dev/null | ", printf_format(bytes))).unwrap_or_default();
    // Dash drops the redirections of a subshell that is alone in a redirected group, so the status is saved in there.
    Ok(format!(
        "sp_status=; sp_count; {{ {input}({steps}trap - EXIT; exec {argv}) >&5 2>&6 5>&- 6>&- 7>&- 9>&-; sp_status=$?; }} \
         </dev/null 2>/proc/self/fd/9; sp_ran $sp_status"
    ))
}

/// Sends TERM and then KILL from a second session, as the first is waiting for the command.
fn end_group(host: &Remote, busy: &mut Session, interrupt: &Interrupt) -> Result<()> {
    let never = Interrupt::default();
    let (worker, group) = (busy.worker.id, busy.worker.group);
    let is_command =
        |stat: &str| runs_in_group(stat, group) && id_in(stat).is_some_and(|id| id != worker && id != group);
    host.with_extra_session(&Watch::brief(&never), |session| {
        let mut signal = |script: &str| ask(session, script, &Watch::brief(&never));
        signal(&format!("kill -TERM -{group}; kill -CONT -{group}"))?;
        let start = Instant::now();
        while start.elapsed() < GRACE && !interrupt.is_urgent() {
            // Clean-up code may still print, and must not block on a full pipe.
            let pause = Instant::now();
            while pause.elapsed() < Watch::TICK {
                if let Some(Event::Closed) = busy.poll(Duration::from_millis(10)) {
                    std::thread::sleep(Watch::TICK);
                }
            }
            let processes = signal("cat /proc/[0-9]*/stat")?.stdout;
            if !String::from_utf8_lossy(&processes).lines().any(is_command) {
                break;
            }
        }
        signal(&format!("kill -KILL -{group}")).map(drop)
    })
}
