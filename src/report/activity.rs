//! What is running right now, for the live view and the heartbeat.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::text::{duration, host_list, one_line};
use crate::event::{Event, Part, TaskId, TaskInfo};

const OUTPUT_LINES: usize = 4;
const HOSTS_SHOWN: usize = 6;

#[derive(Default)]
pub struct Activity {
    run_start: i64,
    tasks: BTreeMap<TaskId, Task>,
}

struct Task {
    info: Arc<TaskInfo>,
    start: i64,
    done: usize,
    running: BTreeMap<Arc<str>, Host>,
}

#[derive(Default)]
struct Host {
    /// What it waits for, or why it tries again.
    state: Option<String>,
    output: VecDeque<String>,
}

impl Activity {
    pub fn add(&mut self, time: i64, event: &Event) {
        match event {
            Event::RunStarted { .. } => self.run_start = time,
            Event::RunFinished { .. } => self.tasks.clear(),
            Event::TaskStarted(info) => {
                self.tasks.retain(|_, task| !task.running.is_empty() || time - task.start < 1_000);
                self.tasks
                    .insert(info.task, Task { info: Arc::clone(info), start: time, done: 0, running: BTreeMap::new() });
            }
            Event::HostStarted { task, host } => _ = self.host(*task, host),
            Event::Waiting { task, host, text } => {
                self.host(*task, host).into_iter().for_each(|host| host.state = Some(format!("waiting: {text}")))
            }
            Event::Retrying { task, host, left, cause } => {
                self.host(*task, host).into_iter().for_each(|host| {
                    *host = Host { state: Some(format!("retrying, {left} left: {cause}")), ..Host::default() }
                });
            }
            Event::Output { task, host, line, .. } => {
                if let Some(Host { output, .. }) = self.host(*task, host) {
                    output.drain(..output.len().saturating_sub(OUTPUT_LINES - 1));
                    output.push_back(line.clone());
                }
            }
            Event::Result(result) => {
                if let Some(task) = self.tasks.get_mut(&result.task) {
                    task.running.remove(&result.host);
                    task.done += usize::from(result.part != Part::Item);
                }
            }
            _ => {}
        }
    }

    fn host(&mut self, task: TaskId, host: &Arc<str>) -> Option<&mut Host> {
        Some(self.tasks.get_mut(&task)?.running.entry(Arc::clone(host)).or_default())
    }

    fn running(&self) -> impl Iterator<Item = &Task> {
        self.tasks.values().filter(|task| !task.running.is_empty())
    }

    /// The lines of the live view.
    pub fn view(&self, now: i64) -> Vec<String> {
        let (mut lines, hosts) = (Vec::new(), self.running().map(|task| task.running.len()).sum::<usize>());
        for task in self.running().take(HOSTS_SHOWN) {
            let (own, total) = (elapsed(task.start, now), elapsed(self.run_start, now));
            lines.push(format!(
                "{own} | {}/{} hosts done | {} | run {total}",
                task.done,
                task.info.hosts,
                one_line(&task.info.name, 200)
            ));
            for (name, host) in task.running.iter().take(HOSTS_SHOWN) {
                let newest = host.output.iter().skip(if hosts > 2 { host.output.len().saturating_sub(1) } else { 0 });
                lines.extend(
                    host.state
                        .iter()
                        .chain(newest)
                        .map(|line| format!("  {}", one_line(&format!("[{name}] {line}"), 500))),
                );
            }
        }
        lines
    }

    /// One line for each running task.
    pub fn heartbeat(&self, now: i64) -> Vec<String> {
        let line = |task: &Task| {
            let hosts: Vec<Arc<str>> = task.running.keys().cloned().collect();
            one_line(
                &format!(
                    "still running after {}: {} on {}",
                    elapsed(task.start, now),
                    task.info.name,
                    host_list(&hosts)
                ),
                500,
            )
        };
        self.running().take(HOSTS_SHOWN).map(line).collect()
    }
}

fn elapsed(start: i64, now: i64) -> String {
    duration((now - start).max(0).unsigned_abs())
}
