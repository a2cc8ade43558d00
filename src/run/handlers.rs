//! Handlers: which a play has, who has notified them, and running them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::Run;
use super::frame::Frame;
use super::hosts::{self, Host};
use super::notifications::Handlers;
use super::play::PlayRun;
use super::scope::Variables;
use crate::digest::Digest;
use crate::journal::{Memo, Owed};
use crate::playbook::{RoleCall, Step, Task};
use crate::problem::{Problem, Result};
use crate::template::Data;

/// Handlers that notify each other in a circle would never end.
const MOST_RUNS_IN_ONE_FLUSH: usize = 10_000;

pub struct Handler {
    /// With and without its role.
    names: Vec<String>,
    topics: Vec<String>,
    task: Arc<Task>,
    frame: Frame,
}

/// A play's handlers, in the order in which they run.
#[derive(Default)]
pub struct Registry {
    handlers: Vec<Arc<Handler>>,
    /// The handlers that have, or once had, each name or topic.
    mentions: HashMap<String, BTreeSet<usize>>,
    /// Each handler, by the address of its task and its names.
    places: HashMap<(usize, Vec<String>), usize>,
    found: HashMap<String, Handlers>,
}

impl Registry {
    /// A handler that is registered again keeps its place.
    fn add(&mut self, handler: Handler) {
        let key = (Arc::as_ptr(&handler.task).addr(), handler.names.clone());
        let index = *self.places.entry(key).or_insert(self.handlers.len());
        for name in handler.names.iter().chain(&handler.topics) {
            self.mentions.entry(name.clone()).or_default().insert(index);
        }
        self.found.clear();
        match self.handlers.get_mut(index) {
            Some(known) => *known = Arc::new(handler),
            None => self.handlers.push(Arc::new(handler)),
        }
    }

    fn find(&self, notification: &str) -> Result<Handlers> {
        let has = |names: &[String]| names.iter().any(|name| name == notification);
        let mentioning = self.mentions.get(notification).into_iter().flatten();
        let mut last_first = mentioning.rev().map(|index| (*index, &self.handlers[*index]));
        let mut seen = BTreeSet::new();
        let listening = last_first
            .clone()
            .filter(|(_, handler)| has(&handler.topics) && handler.names.first().is_none_or(|name| seen.insert(name)));
        let named = last_first.find(|(_, handler)| has(&handler.names));
        let found: BTreeSet<usize> = listening.chain(named).map(|(index, _)| index).collect();
        if found.is_empty() {
            let known = self.handlers.iter().flat_map(|handler| handler.names.iter().chain(&handler.topics));
            return Err(Problem::new(format!("no handler is named `{notification}`, or listens to it"))
                .suggest(notification, known));
        }
        Ok(Arc::new(found))
    }
}

impl PlayRun {
    /// The last handler of that name, and all that listen to it.
    pub fn handlers_for(&self, notification: &str) -> Result<Handlers> {
        let mut registry = self.handlers.write();
        if let Some(found) = registry.found.get(notification) {
            return Ok(Arc::clone(found));
        }
        let found = registry.find(notification)?;
        registry.found.insert(notification.to_owned(), Arc::clone(&found));
        Ok(found)
    }

    /// Returns whether a handler answers to it. `is_owed` is false for a change that was only restored.
    pub fn notify(&self, host: &Host, notification: &str, is_owed: bool) -> bool {
        let Ok(handlers) = self.handlers_for(notification) else { return false };
        let mut progress = host.progress.lock();
        progress.owed_handlers.extend(handlers.iter().filter(|_| is_owed));
        progress.notified.add(notification, &handlers);
        true
    }
}

impl Run {
    pub(super) fn register_handlers_of(self: &Arc<Self>, play: &Arc<Variables>) {
        let definition = &play.frame.play.definition;
        definition.sections.iter().for_each(|steps| self.register_imported_handlers(steps, &play.frame));
        self.register_handlers(&definition.handlers, &play.frame);
    }

    pub(super) fn register_imported_handlers(self: &Arc<Self>, steps: &[Step], frame: &Frame) {
        for step in steps {
            match step {
                Step::Task(_) => {}
                Step::Role(call) => self.register_role_handlers(call, frame),
                Step::Block(block) => {
                    let frame = frame.under(&block.keywords);
                    [&block.body, &block.rescue, &block.always]
                        .into_iter()
                        .for_each(|steps| self.register_imported_handlers(steps, &frame));
                }
            }
        }
    }

    pub(super) fn register_role_handlers(self: &Arc<Self>, call: &RoleCall, frame: &Frame) {
        let frame = frame.in_role(call);
        call.role.dependencies.iter().for_each(|dependency| self.register_role_handlers(dependency, &frame));
        // A role's `when` may have stopped being true because the role ran, and that must not lose its handler.
        self.register_handlers(&call.role.handlers, &Frame { when: Vec::new(), notify: None, ..frame.clone() });
        self.register_imported_handlers(&call.role.tasks, &frame);
    }

    fn register_handlers(self: &Arc<Self>, steps: &[Step], frame: &Frame) {
        for step in steps {
            match step {
                Step::Role(call) => self.register_handlers(&call.role.tasks, &frame.in_role(call)),
                Step::Block(block) => self.register_handlers(&block.body, &frame.under(&block.keywords)),
                Step::Task(task) => self.register_handler(task, frame),
            }
        }
    }

    fn register_handler(self: &Arc<Self>, task: &Arc<Task>, frame: &Frame) {
        let host = frame.play.members.lock().hosts.first().cloned().unwrap_or_default();
        let scope = Arc::new(Variables::new(self, &Arc::new(frame.under(&task.keywords)), &host));
        let text = |data: &Data| scope.read::<String>("name", Some(data)).ok().flatten();
        let name = task.name.as_ref().and_then(text);
        let roles =
            frame.roles.last().into_iter().flat_map(|role| [role.name.as_str(), crate::files::file_name(&role.path)]);
        let names = name
            .iter()
            .flat_map(|name| roles.clone().map(move |role| format!("{role} : {name}")))
            .chain(name.clone())
            .collect();
        let topics = task.listen.iter().filter_map(text).collect();
        let handler =
            Handler { names, topics, task: Arc::clone(task), frame: Frame { is_handler: true, ..frame.clone() } };
        frame.play.handlers.write().add(handler);
    }

    /// Runs the notified handlers in the order in which they are defined.
    pub(super) fn flush_handlers(self: &Arc<Self>, frame: &Frame, hosts: &[Arc<Host>]) {
        let mut from = 0;
        for _ in 0..MOST_RUNS_IN_ONE_FLUSH {
            let hosts = hosts::active(hosts);
            let first_due = |from| hosts.iter().filter_map(|host| host.progress.lock().notified.first_due(from)).min();
            let Some(index) = first_due(from).or_else(|| first_due(0)).filter(|_| self.may_start(frame)) else {
                return;
            };
            let Some(handler) = frame.play.handlers.read().handlers.get(index).cloned() else { return };
            let hosts: Vec<Arc<Host>> =
                hosts.into_iter().filter(|host| host.progress.lock().notified.is_due(index)).collect();
            let own = Frame { is_caught: frame.is_caught, is_cleanup: frame.is_cleanup, ..handler.frame.clone() };
            for host in &hosts {
                let mut progress = host.progress.lock();
                progress.is_in_owed_handler = progress.owed_handlers.remove(&index);
            }
            let task = self.task(&handler.task, &own, &hosts);
            hosts.iter().for_each(|host| host.progress.lock().is_in_owed_handler = false);
            for host in hosts.iter().filter(|host| !host.has_failed()) {
                if self.may_start(frame) || Some(host.progress.lock().last_finished) == task {
                    self.settle(host, index);
                }
            }
            from = index + 1;
        }
        self.abort(Problem::new("handlers keep notifying each other"));
    }

    fn settle(&self, host: &Host, handler: usize) {
        let answered = host.progress.lock().notified.answer(handler);
        for handler in answered.into_iter().filter(|_| !self.is_replaying(&host.name)) {
            self.state.lock().settled.push((Arc::clone(&host.name), handler.clone()));
            self.setup.output.note(Memo::HandlerRan { host: Arc::clone(&host.name), handler });
        }
    }

    /// A task that now finds nothing to change still notifies what it was left owing.
    pub(super) fn notify_carried(&self, play: &PlayRun, host: &Host, shape: Digest) {
        self.carried
            .lock()
            .retain(|owed| !(owed.by == shape && owed.host == host.name && play.notify(host, &owed.handler, true)));
    }

    /// The same at the end of a play, for what no task of it took up and no later play will.
    pub(super) fn notify_carried_leftovers(&self, play: &PlayRun, hosts: &[Arc<Host>]) {
        let is_later = |owed: &Owed| self.project.survey.shapes.get(&owed.by).is_some_and(|last| *last > play.index);
        for host in hosts.iter().filter(|host| host.is_active() && !self.is_replaying(&host.name)) {
            self.carried
                .lock()
                .retain(|owed| !(owed.host == host.name && !is_later(owed) && play.notify(host, &owed.handler, true)));
        }
    }
}
