//! Local processes, each in a process group of its own.

use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

use crate::host::pipes::Pipes;
use crate::host::process::{GRACE, handle_of, id_in, named_in, runs_in_group};
use crate::host::{Exit, Process};
use crate::{Error, Progress, Result, Watch};

/// How often to look for the end of a process when the system cannot announce it.
const RECHECK: Duration = Duration::from_millis(2);

pub fn run(process: &Process<'_>, watch: &Watch<'_>) -> Result<Exit> {
    watch.check()?;
    let program = process.program()?;
    let mut command = Command::new(program);
    command.args(&process.argv[1..]).envs(process.environment.iter().map(|(name, value)| (name, value)));
    command.stdin(if process.stdin.is_some() { Stdio::piped() } else { Stdio::null() });
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    if let Some(directory) = process.directory {
        command.current_dir(directory);
    }
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(cause) => return explain(program, process.directory, &cause),
    };
    let id = child.id() as i32;
    (watch.progress)(Progress::Started { handle: &handle(id).unwrap_or_else(|| id.to_string()) });
    let mut pipes = Pipes::of(&mut child).map_err(broken)?;
    let exit = follow(&mut child, &mut pipes, process.stdin.unwrap_or_default(), watch);
    match exit {
        Ok(_) => pipes.abandon(),
        Err(_) => end_group(&mut child, &mut pipes, watch),
    }
    exit
}

pub fn find(announced: &str) -> Option<i32> {
    let id = id_in(announced)?;
    if cfg!(target_os = "linux") {
        named_in(&stat_lines().ok()?, announced)
    } else {
        test_kill_process_group(Pid::from_raw(id)?).ok().map(|()| id)
    }
}

fn stat_lines() -> io::Result<String> {
    Ok(std::fs::read_dir("/proc")?.flatten().filter_map(|entry| stat_line(entry.file_name().display())).collect())
}

fn handle(id: i32) -> Option<String> {
    handle_of(&stat_line(id)?)
}

fn stat_line(id: impl std::fmt::Display) -> Option<String> {
    let mut line = [0; 1024];
    let length = std::fs::File::open(format!("/proc/{id}/stat")).ok()?.read(&mut line).ok()?;
    Some(String::from_utf8_lossy(&line[..length]).into_owned())
}

fn broken(cause: io::Error) -> Error {
    Error::io("follow", "the command", &cause)
}

fn explain(program: &str, directory: Option<&str>, cause: &io::Error) -> Result<Exit> {
    if let Some(directory) = directory
        && let Err(cause) = std::fs::metadata(format!("{directory}/."))
    {
        return Err(Error::io("enter the folder", directory, &cause));
    }
    match cause.kind() {
        ErrorKind::NotFound => Ok(Exit::not_started(program, 127, "command not found")),
        ErrorKind::WouldBlock | ErrorKind::OutOfMemory => Err(Error::io("run", program, cause)),
        _ => Ok(Exit::not_started(program, 126, &cause.to_string())),
    }
}

/// Serves the pipes until the process ends. A daemon that it left may keep them open for longer.
fn follow(child: &mut Child, pipes: &mut Pipes, mut input: &[u8], watch: &Watch<'_>) -> Result<Exit> {
    let ending = announce_end(child);
    let mut exit = Exit::default();
    let status: ExitStatus = loop {
        if input.is_empty() {
            pipes.stdin = None;
        }
        let timeout = if ending.is_some() { Watch::TICK } else { RECHECK };
        let ready = pipes.wait(true, ending.as_ref().map(AsFd::as_fd), timeout).map_err(broken)?;
        if ready.stdin {
            input = pipes.write(input).map_err(broken)?;
        }
        collect(pipes, ready.outputs, &mut exit, watch)?;
        if (ready.other || ending.is_none())
            && let Some(status) = child.try_wait().map_err(broken)?
        {
            break status;
        }
        watch.check()?;
    };
    // Everything that the process wrote is in the pipes by now. Bound the reads, as a daemon may never pause.
    for _ in 0..32 {
        let ready = pipes.wait(false, None, Duration::ZERO).map_err(broken)?;
        if ready.outputs == [false; 2] {
            break;
        }
        collect(pipes, ready.outputs, &mut exit, watch)?;
    }
    exit.rc = status.code().unwrap_or_else(|| -status.signal().unwrap_or_default());
    Ok(exit)
}

fn collect(pipes: &mut Pipes, ready: [bool; 2], exit: &mut Exit, watch: &Watch<'_>) -> Result<()> {
    for output in (0..2).filter(|output| ready[*output]) {
        let bytes = pipes.read(output).map_err(broken)?;
        if !bytes.is_empty() {
            exit.collect(output == 1, bytes, watch)?;
        }
    }
    Ok(())
}

/// A descriptor that becomes readable when the child ends.
#[cfg(target_os = "linux")]
fn announce_end(child: &Child) -> Option<OwnedFd> {
    rustix::process::pidfd_open(Pid::from_child(child), rustix::process::PidfdFlags::empty()).ok()
}

#[cfg(not(target_os = "linux"))]
fn announce_end(_child: &Child) -> Option<OwnedFd> {
    None
}

fn end_group(child: &mut Child, pipes: &mut Pipes, watch: &Watch<'_>) {
    let group = Pid::from_child(child);
    // A stopped process sees TERM only once it is continued.
    _ = kill_process_group(group, Signal::TERM);
    _ = kill_process_group(group, Signal::CONT);
    let start = Instant::now();
    while start.elapsed() < GRACE && !watch.interrupt.is_urgent() {
        if !matches!(child.try_wait(), Ok(None)) && !has_members(group) {
            break;
        }
        // Clean-up code may still print, and must not block on a full pipe.
        let ready = pipes.wait(false, None, RECHECK * 5).unwrap_or_default();
        (0..2).filter(|output| ready.outputs[*output]).for_each(|output| _ = pipes.read(output));
    }
    _ = kill_process_group(group, Signal::KILL);
    _ = child.kill();
    _ = child.wait();
}

fn has_members(group: Pid) -> bool {
    let is_member = |stat: &str| runs_in_group(stat, group.as_raw_nonzero().get());
    test_kill_process_group(group).is_ok() && stat_lines().map_or(true, |stats| stats.lines().any(is_member))
}
