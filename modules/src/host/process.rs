use std::time::Duration;

use crate::limits::OUTPUT_BYTES;
use crate::{Error, Progress, Result, Watch};

/// How long a process group has between TERM and KILL.
pub(super) const GRACE: Duration = Duration::from_secs(5);

/// A program to run, with no shell in between.
#[derive(Debug, Clone, Copy, Default)]
pub struct Process<'a> {
    pub argv: &'a [String],
    /// Added to the host's own environment.
    pub environment: &'a [(String, String)],
    pub directory: Option<&'a str>,
    /// `None` reads as an empty file.
    pub stdin: Option<&'a [u8]>,
}

impl Process<'_> {
    /// The program's name, once it is sure that the process can be described to the system.
    pub(super) fn program(&self) -> Result<&str> {
        let variables = self.environment.iter().flat_map(|(name, value)| [name, value]);
        if self.argv.iter().chain(variables).any(|text| text.contains('\0')) {
            return Err(Error::failed("a command's arguments and environment cannot hold a NUL character"));
        }
        self.argv.first().map(String::as_str).ok_or_else(|| Error::usage("no command given"))
    }
}

#[derive(Debug, Clone, Default)]
pub struct Exit {
    /// The exit status, or minus the number of the signal that ended the process.
    pub rc: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// The program is missing (`rc` is 127) or cannot be run (126), and `stderr` says so.
    pub never_started: bool,
    /// The process will run as a background job, so there is nothing to judge yet.
    pub deferred: bool,
}

impl Exit {
    pub(super) fn not_started(program: &str, rc: i32, cause: &str) -> Self {
        Self { rc, stderr: format!("{program}: {cause}\n").into(), never_started: true, ..Self::default() }
    }

    /// Keeps and announces a piece of output.
    pub(super) fn collect(&mut self, stderr: bool, bytes: &[u8], watch: &Watch<'_>) -> Result<()> {
        if self.stdout.len() + self.stderr.len() + bytes.len() > OUTPUT_BYTES {
            let limit = OUTPUT_BYTES >> 20;
            return Err(Error::failed(format!(
                "the command was stopped because it printed more than {limit} MiB; send its output to a file"
            )));
        }
        if stderr { &mut self.stderr } else { &mut self.stdout }.extend_from_slice(bytes);
        (watch.progress)(Progress::Output { stderr, bytes });
        Ok(())
    }
}

/// Names a process for good, from its line in `/proc/PID/stat`: ids are reused, but not with the same start time.
/// A process that has ended has no handle.
pub(crate) fn handle_of(stat: &str) -> Option<String> {
    let (id, _) = stat.split_once(' ')?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|state| !matches!(*state, "Z" | "X"))?;
    Some(format!("{id}:{}", fields.nth(18)?))
}

/// Ends a handle that stands for the named process's child.
pub(super) const CHILD: &str = ":child";

/// The process id at the start of a handle, or of a line of `/proc/PID/stat`.
pub(super) fn id_in(text: &str) -> Option<i32> {
    text.split([':', ' ']).next()?.parse().ok().filter(|id| *id > 1)
}

/// The running process that `handle` stands for, among lines of `/proc/PID/stat`.
pub(super) fn named_in(stats: &str, handle: &str) -> Option<i32> {
    let parent = handle.strip_suffix(CHILD);
    let named = stats.lines().find(|stat| handle_of(stat).as_deref() == parent.or(Some(handle))).and_then(id_in)?;
    let is_child = |stat: &&str| number_after_name(stat, 1) == Some(named) && handle_of(stat).is_some();
    if parent.is_some() { stats.lines().find(is_child).and_then(id_in) } else { Some(named) }
}

pub(super) fn group_of(stat: &str) -> Option<i32> {
    number_after_name(stat, 2).filter(|group| *group > 1)
}

fn number_after_name(stat: &str, index: usize) -> Option<i32> {
    stat.rsplit_once(") ")?.1.split(' ').nth(index)?.parse().ok()
}

/// Whether a line of `/proc/PID/stat` is that of a running member of a process group.
/// Zombies do not count: in a container, nothing may ever collect them.
pub(super) fn runs_in_group(stat: &str, group: i32) -> bool {
    group_of(stat) == Some(group) && handle_of(stat).is_some()
}
