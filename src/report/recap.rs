//! The end of a run's output: counts, failures with their causes, what was let pass, and how to go on.

use std::fmt::{Result, Write};

use super::summary::{Counts, Summary};
use super::text::{BOLD, DIM, GREEN, MAGENTA, RED, YELLOW, duration, host_list, one_line, plain};
use crate::event::{OwedHandler, TaskId};
use crate::exit::Exit;

const SLOWEST: usize = 3;
/// A quicker task is not worth naming as slow.
const SLOW_MICROS: u64 = 500_000;

pub struct Recap<'a> {
    pub summary: &'a Summary,
    pub exit: Exit,
    pub owed_handlers: &'a [OwedHandler],
    pub resume_command: Option<&'a str>,
}

impl Recap<'_> {
    pub fn write(&self, out: &mut String) -> Result {
        for (host, counts) in &self.summary.counts {
            let Counts { ok, changed, unreachable, failed, skipped, rescued, ignored } = *counts;
            let style = if failed + unreachable > 0 {
                RED
            } else if changed > 0 {
                YELLOW
            } else {
                GREEN
            };
            write!(
                out,
                "{style}{:<26}{style:#} : ok={ok:<4} changed={changed:<4} unreachable={unreachable:<4} ",
                one_line(host, 300)
            )?;
            writeln!(out, "failed={failed:<4} skipped={skipped:<4} rescued={rescued:<4} ignored={ignored:<4}")?;
        }
        self.failures(out)?;
        self.lists(out)?;
        match self.resume_command {
            Some(command) => writeln!(out, "\nFix the cause, then go on from there:\n  {BOLD}{command}{BOLD:#}"),
            None if self.summary.check_mode && self.exit == Exit::Done => {
                writeln!(out, "\nThis was a check: nothing was changed.")
            }
            None => Ok(()),
        }
    }

    fn label(&self, task: TaskId) -> String {
        self.summary
            .tasks
            .get(&task)
            .map(|task| one_line(&format!("{} ({})", task.name, task.at), 400))
            .unwrap_or_default()
    }

    fn failures(&self, out: &mut String) -> Result {
        for ((task, status, details), hosts) in &self.summary.failures {
            let Some(task) = self.summary.tasks.get(task) else { continue };
            writeln!(
                out,
                "\n{RED}{BOLD}{}{BOLD:#}  {BOLD}{}{BOLD:#}",
                status.word().to_uppercase(),
                one_line(&task.name, 400)
            )?;
            let chain = task.chain.iter().map(|place| format!("\nfrom {place}")).collect::<String>();
            let mut hosts = hosts.clone();
            hosts.sort();
            let place = [("at".to_owned(), format!("{}{chain}", task.at)), ("host".to_owned(), hosts.join(", "))];
            let width = details.iter().map(|(label, _)| label.len()).max().unwrap_or(0).max(7) + 2;
            for (label, text) in place.iter().chain(details) {
                for (index, line) in plain(text).lines().enumerate() {
                    writeln!(out, "  {DIM}{:<width$}{DIM:#}{line}", if index == 0 { label } else { "" })?;
                }
            }
        }
        for error in &self.summary.errors {
            writeln!(
                out,
                "\n{RED}{}{RED:#}",
                plain(error.excerpt.as_ref().or(error.reason.as_ref()).map_or("", String::as_str))
            )?;
        }
        if self.exit == Exit::Interrupted && self.summary.failures.is_empty() {
            writeln!(out, "\n{RED}The run was interrupted.{RED:#}")?;
        }
        Ok(())
    }

    fn lists(&self, out: &mut String) -> Result {
        let summary = self.summary;
        let passed_over = summary.passed_over.iter().map(|((task, status, item, cause), hosts)| {
            let item = item.as_ref().map(|item| format!(", item {}", one_line(item, 100))).unwrap_or_default();
            let (label, hosts) = (self.label(*task), one_line(&host_list(hosts), 1_000));
            format!("{MAGENTA}{}{MAGENTA:#}  {label} on {hosts}{item}\n    {}", status.word(), one_line(cause, 1_500))
        });
        section(out, "Failures that did not stop the run", passed_over)?;
        let owed = self
            .owed_handlers
            .iter()
            .map(|owed| one_line(&format!("{} on {}", owed.name, host_list(&owed.hosts)), 1_000));
        section(out, "Handlers still owed", owed)?;
        section(out, "Skipped plays", summary.skipped_plays.iter().map(|play| one_line(play, 1_000)))?;
        let unverified = summary
            .unverified
            .iter()
            .map(|((task, text), _)| format!("{}: {}", self.label(*task), one_line(text, 1_500)));
        section(out, "Unverified", unverified)?;
        let stats = summary.stats.iter().map(|(host, data)| {
            one_line(&format!("{}: {}", host.as_deref().unwrap_or("run"), serde_json::Value::from(data.clone())), 2_000)
        });
        section(out, "Stats", stats)?;
        let mut slow: Vec<(u64, TaskId)> = summary.micros.iter().map(|(task, micros)| (*micros, *task)).collect();
        slow.retain(|(micros, _)| *micros >= SLOW_MICROS);
        slow.sort_unstable_by(|a, b| b.cmp(a));
        section(
            out,
            "Slowest tasks",
            slow.iter().take(SLOWEST).map(|(micros, task)| format!("{:>8}  {}", duration(*micros), self.label(*task))),
        )
    }
}

fn section(out: &mut String, title: &str, lines: impl Iterator<Item = String>) -> Result {
    for (index, line) in lines.enumerate() {
        if index == 0 {
            writeln!(out, "\n{BOLD}{title}{BOLD:#}")?;
        }
        writeln!(out, "  {line}")?;
    }
    Ok(())
}
