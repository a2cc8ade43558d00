//! One page that needs nothing else: failures first, then a timeline by host, then every task.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::value::Serde;
use serde_json::{Value, json};

use super::chronicle::{Chronicle, Entry};
use super::text::{duration, plain};
use crate::event::{Status, TaskId};

const TIMELINE_HOSTS: usize = 100;

pub fn render(run: &Chronicle) -> String {
    let summary = &run.summary;
    let failures = summary.failures.iter().filter_map(|((task, status, details), hosts)| {
        let ((name, at), chain) = (run.task(*task), &summary.tasks.get(task)?.chain);
        Some(json!({"id": task, "word": status.word(), "name": name, "at": at, "chain": chain, "hosts": hosts, "details": details}))
    });
    let passed_over = summary.passed_over.iter().map(|((task, status, _, cause), hosts)| {
        json!({"id": task, "word": status.word(), "name": run.task(*task).0, "hosts": hosts, "cause": cause})
    });
    let counts = summary
        .counts
        .iter()
        .map(|(host, n)| json!([host, n.ok, n.changed, n.unreachable, n.failed, n.skipped, n.rescued, n.ignored]));
    let page = json!({
        "run": summary.run,
        "playbooks": run.playbooks.join(" "),
        "outcome": run.exit.word(),
        "check_mode": summary.check_mode,
        "started": jiff::Timestamp::from_microsecond(run.start).unwrap_or_default().strftime("%Y-%m-%d %H:%M:%S UTC").to_string(),
        "took": duration((run.end - run.start).unsigned_abs()),
        "resume": run.resume_command,
        "failures": failures.collect::<Vec<_>>(),
        "errors": summary.errors.iter().filter_map(|error| Some(plain(error.excerpt.as_ref().or(error.reason.as_ref())?))).collect::<Vec<_>>(),
        "passed_over": passed_over.collect::<Vec<_>>(),
        "owed": run.owed_handlers,
        "unverified": summary.unverified.keys().map(|(_, text)| plain(text)).collect::<Vec<_>>(),
        "skipped_plays": summary.skipped_plays,
        "counts": counts.collect::<Vec<_>>(),
        "timeline": timeline(run),
        "plays": run.plays.iter().map(|(name, entries)| json!({"name": name, "tasks": tasks(run, entries)})).collect::<Vec<_>>(),
    });
    // The name makes the template engine escape every value as HTML.
    let rendered = minijinja::Environment::new().render_named_str(
        "page.html",
        include_str!("page.html"),
        minijinja::Value::from(Serde(&page)),
    );
    rendered.unwrap_or_else(|cause| cause.to_string())
}

/// Hosts that failed come first.
fn timeline(run: &Chronicle) -> Vec<Value> {
    let mut rows = BTreeMap::<&Arc<str>, Vec<&Entry>>::new();
    run.entries()
        .filter(|entry| entry.status != Status::Skipped && !entry.restored)
        .for_each(|entry| rows.entry(&entry.host).or_default().push(entry));
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_key(|(_, entries)| !entries.iter().any(|entry| entry.status >= Status::Failed));
    let percent = |micros: i64| format!("{:.2}", 100.0 * micros as f64 / (run.end - run.start).max(1) as f64);
    let bar = |entry: &&Entry| {
        let (left, width) = (percent(entry.end - entry.micros as i64 - run.start), percent(entry.micros as i64));
        json!({"id": entry.task, "word": entry.word(), "left": left, "width": width, "title": format!("{}: {}", run.task(entry.task).0, duration(entry.micros))})
    };
    rows.iter()
        .take(TIMELINE_HOSTS)
        .map(|(host, entries)| json!({"host": host, "bars": entries.iter().map(bar).collect::<Vec<_>>()}))
        .collect()
}

/// Results that read the same are shown once, with all their hosts.
fn tasks(run: &Chronicle, entries: &[Entry]) -> Vec<Value> {
    let mut by_task = IndexMap::<TaskId, Vec<&Entry>>::new();
    entries.iter().for_each(|entry| by_task.entry(entry.task).or_default().push(entry));
    let task = |(task, entries): (TaskId, Vec<&Entry>)| {
        let mut alike = IndexMap::<_, Vec<&Arc<str>>>::new();
        entries
            .iter()
            .for_each(|entry| alike.entry((entry.word(), &entry.details, &entry.diff)).or_default().push(&entry.host));
        let results = alike.into_iter().map(|((word, details, diff), hosts)| json!({"word": word, "hosts": hosts, "details": details, "diff": Vec::from_iter(diff.lines())}));
        let ((name, at), heaviest) = (run.task(task), entries.iter().max_by_key(|entry| (entry.status, entry.changed)));
        let took = if entries.iter().all(|entry| entry.restored) {
            "restored".to_owned()
        } else {
            duration(run.summary.micros.get(&task).copied().unwrap_or(0))
        };
        let has_diff = entries.iter().any(|entry| !entry.diff.is_empty());
        json!({"id": task, "name": name, "at": at, "word": heaviest.map(|entry| entry.word()), "took": took, "has_diff": has_diff, "results": results.collect::<Vec<_>>()})
    };
    by_task.into_iter().map(task).collect()
}
