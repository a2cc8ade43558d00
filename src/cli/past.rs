//! The `runs` and `show` commands.

use std::collections::HashMap;
use std::fmt::Write;

use super::arguments::ShowArguments;
use super::{Result, Session, reports};
use crate::config::Config;
use crate::event::{Event, Part, TaskResult};
use crate::exit::Exit;
use crate::journal::{Memo, Record, Store};
use crate::problem::Problem;
use crate::report::{self, one_line};
use crate::resume::History;
use crate::source;

pub fn runs(all: bool, session: &Session) -> Result<Exit> {
    let (store, here) = (Store::locate()?, source::absolute(".".as_ref()));
    let mut rows = vec![["RUN", "STARTED", "PLAYBOOK", "OUTCOME", "FAILED TASK"].map(str::to_owned)];
    for run in store.runs() {
        let history = match store.open(&run, false) {
            Ok(journal) => History::of(journal.records),
            Err(problem) => {
                rows.push([run, String::new(), String::new(), "unreadable".to_owned(), problem.message.clone()]);
                continue;
            }
        };
        if !all && history.invocation.folder != here {
            continue;
        }
        history.secrets.iter().for_each(|secret| session.secrets.keep(secret));
        let started = jiff::Timestamp::from_microsecond(history.attempts.first().map_or(0, |attempt| *attempt.start()))
            .unwrap_or_default();
        let outcome = match history.exit {
            _ if history.superseded_by.is_some() => "superseded",
            Some(exit) => exit.word(),
            None if store.is_running(&run) => "running",
            None => "cut off",
        };
        let playbooks: Vec<String> =
            history.playbooks.iter().map(|name| source::display(&history.invocation.folder.join(name))).collect();
        let failed = history
            .failed_task
            .map(|task| one_line(&session.secrets.masked(&format!("{} ({})", task.name, task.at)), 200));
        let started =
            jiff::ZonedDateTime::new(started, jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string();
        rows.push([run, started, playbooks.join(" "), outcome.to_owned(), failed.unwrap_or_default()]);
    }
    let widths: Vec<usize> =
        (0..4).map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)).chain([0]).collect();
    for row in &rows {
        let cells: Vec<String> = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:<width$}")).collect();
        session.print(&format!("{}\n", cells.join("  ").trim_end()));
    }
    Ok(Exit::Done)
}

pub fn show(arguments: &ShowArguments, session: &Session) -> Result<Exit> {
    let store = Store::locate()?;
    let (run, records) = match &arguments.run {
        Some(given) => {
            store.find(given).and_then(|run| store.open(&run, false).map(|journal| (run, journal.records)))?
        }
        None => latest_from_here(&store)?,
    };
    let mut events = last_attempt(records, session);
    if !events.iter().any(|(_, event)| matches!(event, Event::RunFinished { .. })) {
        let (time, is_running) = (events.last().map_or(0, |(time, _)| *time), store.is_running(&run));
        let reason = if is_running {
            "The run is still going on."
        } else {
            "The run was cut off; what it was doing then has an unknown outcome."
        };
        events.push((time, Event::Error(crate::event::Failure::because(reason))));
        let resume_command = (!is_running).then(|| format!("strictplay resume {run}"));
        events.push((time, Event::RunFinished { exit: Exit::Failed, owed_handlers: Vec::new(), resume_command }));
    }
    let events = events.into_iter().map(|(time, event)| (time, event.concealed(&session.secrets)));
    if let Some(wanted) = &arguments.task {
        session.print(&task_output(events.map(|(_, event)| event), wanted, arguments.host.as_deref())?);
        return Ok(Exit::Done);
    }
    let mut reporters = reports::open(&arguments.output, &Config::default(), arguments.output.verbose == 0)?;
    events.for_each(|(time, event)| reporters.iter_mut().for_each(|reporter| reporter.report(time, &event)));
    reporters.iter_mut().try_for_each(|reporter| reporter.finish())?;
    Ok(Exit::Done)
}

fn latest_from_here(store: &Store) -> Result<(String, Vec<Record>), Problem> {
    let here = source::absolute(".".as_ref());
    let is_here =
        |record: &Record| matches!(&record.memo, Some(Memo::Invocation(invocation)) if invocation.folder == here);
    let mut unreadable = None;
    for run in store.runs().into_iter().rev() {
        match store.open(&run, false) {
            Ok(journal) if journal.records.iter().any(is_here) => return Ok((run, journal.records)),
            Ok(_) => {}
            Err(problem) => _ = unreadable.get_or_insert(problem),
        }
    }
    Err(unreadable.unwrap_or_else(|| {
        Problem::new("no run was started from this folder").hint("`strictplay runs --all` lists every run")
    }))
}

/// The events of the last attempt. The secrets of all attempts are kept.
fn last_attempt(records: Vec<Record>, session: &Session) -> Vec<(i64, Event)> {
    let mut events = Vec::new();
    for Record { time, event, memo } in records {
        match memo {
            Some(Memo::Secrets(secrets)) => secrets.iter().for_each(|secret| session.secrets.keep(secret)),
            Some(Memo::Invocation(_)) => events.clear(),
            _ => {}
        }
        events.extend(event.map(|event| (time, event)));
    }
    events
}

fn task_output(events: impl Iterator<Item = Event>, wanted: &str, host: Option<&str>) -> Result<String, Problem> {
    let (mut tasks, mut text) = (HashMap::new(), String::new());
    for event in events {
        match event {
            Event::TaskStarted(info) => _ = tasks.insert(info.task, info),
            Event::Result(result) if result.part != Part::LoopEnd && host.is_none_or(|host| *host == *result.host) => {
                if let Some(task) =
                    tasks.get(&result.task).filter(|task| crate::run::names_task(wanted, &task.name, &task.at))
                {
                    _ = writeln!(
                        text,
                        "TASK [{}] ({}) on {}: {}",
                        task.name,
                        task.at,
                        result.host,
                        result.status.word()
                    );
                    _ = write_result(&result, &mut text);
                }
            }
            _ => {}
        }
    }
    let none = || {
        Problem::new(format!("the run has no result of a task named `{wanted}`"))
            .suggest(wanted, tasks.values().map(|task| &task.name))
    };
    if text.is_empty() { Err(none()) } else { Ok(text) }
}

fn write_result(result: &TaskResult, text: &mut String) -> std::fmt::Result {
    result.item.iter().try_for_each(|item| writeln!(text, "item: {item}"))?;
    for (name, value) in &result.outcome.fields {
        match value.as_str() {
            Some("") => {}
            Some(lines) if lines.contains('\n') || name.starts_with("std") => {
                writeln!(text, "{name}:\n{}", lines.trim_end())?
            }
            Some(line) => writeln!(text, "{name}: {line}")?,
            None => writeln!(text, "{name}: {value}")?,
        }
    }
    if let Some(failure) = &result.failure {
        failure
            .excerpt
            .as_ref()
            .or(failure.reason.as_ref())
            .into_iter()
            .try_for_each(|cause| writeln!(text, "{cause}"))?;
        failure.conditions.iter().try_for_each(|condition| {
            write!(text, "{}:\n{}", condition.keyword, report::draw_condition(&condition.tree))
        })?;
    }
    writeln!(text)
}
