//! The lines of a run, for a terminal, a pipe or a log file.

use std::fmt::{Result, Write};

use strictplay_modules::Note;

use super::activity::Activity;
use super::recap::Recap;
use super::text::{self, BOLD, CYAN, DIM, GREEN, MAGENTA, RED, host_list, one_line, plain};
use super::{Reporter, Screen, Summary, cause};
use crate::event::{Event, Part, Status, TaskId, TaskResult};

/// How long output may be silent before it says what is running, in microseconds.
const HEARTBEAT: i64 = 10_000_000;

#[derive(Debug, Clone, Copy, Default)]
pub struct TerminalOptions {
    pub verbosity: u8,
    pub hides_skipped: bool,
    pub hides_ok: bool,
    /// Prints each line of a command's output as it comes.
    pub streams: bool,
    pub only_recap: bool,
}

pub struct Terminal {
    screen: Screen,
    activity: Activity,
    last_printed: i64,
    options: TerminalOptions,
    summary: Summary,
    /// The task whose heading was printed last.
    heading: Option<TaskId>,
    /// A play's heading waits for its first task that is not restored.
    play: Option<String>,
    text: String,
}

impl Terminal {
    pub fn new(screen: Screen, options: TerminalOptions) -> Self {
        let (activity, last_printed, summary, heading, play, text) = Default::default();
        Self { screen, activity, last_printed, options, summary, heading, play, text }
    }

    fn banner(&mut self, title: &str) -> Result {
        let title = one_line(title, 1_000);
        let stars = self
            .screen
            .size()
            .0
            .clamp(20, 100)
            .saturating_sub(unicode_width::UnicodeWidthStr::width(title.as_str()) + 1)
            .max(3);
        writeln!(self.text, "\n{BOLD}{title}{BOLD:#} {DIM}{:*<stars$}{DIM:#}", "")
    }

    fn under(&mut self, task: TaskId) -> Result {
        if let Some(play) = self.play.take() {
            self.banner(&format!("PLAY [{play}]"))?;
        }
        let info = self.summary.tasks.get(&task).filter(|_| self.heading.replace(task) != Some(task)).cloned();
        let Some(info) = info else { return Ok(()) };
        self.banner(&format!("{} [{}]", if info.handler { "RUNNING HANDLER" } else { "TASK" }, info.name))?;
        if self.options.verbosity > 1 {
            writeln!(self.text, "{DIM}task path: {}{DIM:#}", one_line(&info.at, 1_000))?;
        }
        Ok(())
    }

    fn line(&mut self, task: TaskId, style: anstyle::Style, line: &str) -> Result {
        self.under(task)?;
        writeln!(self.text, "{style}{}{style:#}", plain(line))
    }

    fn write(&mut self, event: &Event) -> Result {
        match event {
            Event::RunFinished { exit, owed_handlers, resume_command } => {
                self.banner("PLAY RECAP")?;
                Recap { summary: &self.summary, exit: *exit, owed_handlers, resume_command: resume_command.as_deref() }
                    .write(&mut self.text)
            }
            _ if self.options.only_recap => Ok(()),
            Event::PlayStarted { name, .. } => {
                self.play = Some(name.clone());
                Ok(())
            }
            Event::PlaySkipped { name, .. } => {
                self.banner(&format!("PLAY [{name}]"))?;
                writeln!(self.text, "{CYAN}skipping: no hosts matched{CYAN:#}")
            }
            Event::HostStarted { task, .. } if !self.options.hides_ok => self.under(*task),
            Event::Output { task, host, line, .. } if self.options.streams => {
                self.line(*task, DIM, &format!("[{host}] {line}"))
            }
            Event::Waiting { .. } | Event::Retrying { .. } if self.screen.is_live => Ok(()),
            Event::Waiting { task, host, text } => self.line(*task, DIM, &format!("waiting: [{host}] {text}")),
            Event::Retrying { task, host, left, cause } => {
                self.line(*task, DIM, &format!("retrying: [{host}] ({left} left) {}", one_line(cause, 300)))
            }
            Event::Included { task, target, hosts, item, restored: false } => {
                let item = item.as_ref().map(|item| format!(" => (item={})", one_line(item, 200))).unwrap_or_default();
                self.line(*task, CYAN, &format!("included: {target} for {}{item}", host_list(hosts)))
            }
            Event::Result(result) if !result.restored => self.result(result),
            Event::Notice { text } => writeln!(self.text, "{}", plain(text)),
            Event::Warning { text } => writeln!(self.text, "{MAGENTA}[WARNING]: {}{MAGENTA:#}", plain(text)),
            _ => Ok(()),
        }
    }

    fn result(&mut self, result: &TaskResult) -> Result {
        let is_hidden = match result.status {
            Status::Skipped => self.options.hides_skipped,
            Status::Ok => self.options.hides_ok && !result.changed && !result.always_shown,
            _ => false,
        };
        if is_hidden || (result.part == Part::LoopEnd && result.status != Status::Skipped) {
            return Ok(());
        }
        for line in result.outcome.diffs.iter().map(text::unified_diff).collect::<String>().lines() {
            let style = match line.as_bytes().first() {
                Some(b'+') => GREEN,
                Some(b'-') => RED,
                _ => anstyle::Style::new(),
            };
            self.line(result.task, style, line)?;
        }
        let word = match result.status {
            Status::Ok | Status::Excused if result.changed => "changed",
            Status::Excused => "ok",
            Status::Ignored | Status::Rescued => "failed",
            status => status.word(),
        };
        let delegate = result.delegate.as_ref().map(|delegate| format!(" -> {delegate}")).unwrap_or_default();
        let mut line = format!("{word}: [{}{delegate}]", result.host);
        result.item.iter().try_for_each(|item| write!(line, " => (item={})", one_line(item, 200)))?;
        match result.status {
            Status::Excused | Status::Ignored | Status::Rescued => {
                write!(line, " ({}) {}", result.status.word(), cause::brief(result))?
            }
            Status::Failed | Status::Unreachable | Status::Interrupted => write!(line, " {}", cause::brief(result))?,
            Status::Ok | Status::Skipped => {}
        }
        if result.always_shown && result.status == Status::Ok && !result.no_log {
            write!(line, " => {}", indented_json(&result.outcome.fields))?;
        } else if self.options.verbosity > 0 {
            write!(line, " => {}", serde_json::to_string(&result.outcome.fields).unwrap_or_default())?;
        }
        self.line(result.task, text::style_of(result.status, result.changed), &line)?;
        result.outcome.notes.iter().try_for_each(|note| match note {
            Note::Warning(text) => self.line(result.task, MAGENTA, &format!("[WARNING]: {text}")),
            _ => Ok(()),
        })
    }
}

fn indented_json(fields: &strictplay_modules::Fields) -> String {
    let mut json = Vec::new();
    let mut serializer =
        serde_json::Serializer::with_formatter(&mut json, serde_json::ser::PrettyFormatter::with_indent(b"    "));
    _ = serde::Serialize::serialize(fields, &mut serializer);
    String::from_utf8(json).unwrap_or_default()
}

impl Reporter for Terminal {
    fn report(&mut self, time: i64, event: &Event) {
        self.summary.add(event);
        self.activity.add(time, event);
        _ = self.write(event);
        if !self.text.is_empty() {
            self.screen.print(&self.text);
            self.text.clear();
            self.last_printed = time;
        }
    }

    fn tick(&mut self, time: i64) {
        if self.screen.is_live {
            self.screen.draw(&self.activity.view(time));
        } else if time - self.last_printed >= HEARTBEAT {
            self.screen.print(
                &self.activity.heartbeat(time).iter().map(|line| format!("{DIM}{line}{DIM:#}\n")).collect::<String>(),
            );
            self.last_printed = time;
        }
    }

    fn clear(&mut self) {
        self.screen.print("");
    }

    fn wants_lines(&self) -> bool {
        self.options.streams || self.screen.is_live
    }
}
