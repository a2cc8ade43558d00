//! One play: its hosts, its batches and its sections.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::{Condvar, Mutex, RwLock};
use strictplay_modules::parameter::FromArgument;

use super::frame::Frame;
use super::handlers::Registry;
use super::hosts::{self, Host, list};
use super::play_vars::PlayVars;
use super::scope::Variables;
use super::tape::Tape;
use super::{Run, Stop, parallel};
use crate::digest::Digest;
use crate::event::Event;
use crate::exit::Exit;
use crate::journal::Slot;
use crate::playbook::{Order, Play, Strategy};
use crate::problem::{Problem, Result};
use crate::template::{self, Data, Scope, Value};

pub struct PlayRun {
    pub definition: Arc<Play>,
    pub index: usize,
    pub name: OnceLock<String>,
    pub policy: OnceLock<Policy>,
    pub vars: RwLock<PlayVars>,
    pub handlers: RwLock<Registry>,
    pub members: Mutex<Members>,
    /// Under `strategy: free`, how many hosts are in each throttled task.
    pub throttled: (Mutex<HashMap<Digest, usize>>, Condvar),
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Policy {
    pub max_fail_percentage: Option<f64>,
    pub is_free: bool,
    pub verifies: bool,
    forces_handlers: bool,
    /// `None` gathers only from hosts that have no facts yet.
    gathers: Option<bool>,
}

#[derive(Default)]
pub struct Members {
    pub hosts: Vec<Arc<Host>>,
    pub batch: Vec<Arc<Host>>,
    pub all: Value,
    /// Of the play and of the batch. `None` after a host has failed or come back.
    pub healthy: Option<(Value, Value)>,
    pub has_ended: bool,
}

impl Members {
    pub fn healthy(&mut self) -> (Value, Value) {
        let healthy = |hosts: &[Arc<Host>]| {
            let counts = |host: &&Arc<Host>| !host.has_failed() && !host.progress.lock().has_ended_play;
            list(hosts.iter().filter(counts).map(|host| &host.name))
        };
        self.healthy.get_or_insert_with(|| (healthy(&self.hosts), healthy(&self.batch))).clone()
    }
}

impl PlayRun {
    pub fn policy(&self) -> Policy {
        self.policy.get().copied().unwrap_or_default()
    }
}

impl Run {
    /// The scope in which a play's own keywords are rendered.
    pub(super) fn open_play(self: &Arc<Self>, index: usize, play: &Arc<Play>) -> Arc<Variables> {
        self.hosts.enter_playbook_dir(&play.place.playbook_dir);
        let (name, policy, handlers, members, throttled) = Default::default();
        let vars = RwLock::new(PlayVars::of(play));
        let state =
            Arc::new(PlayRun { definition: Arc::clone(play), index, name, policy, vars, handlers, members, throttled });
        let frame = Arc::new(Frame::of_play(state, &self.options().keywords));
        let shape = Digest::of_values(&["play".into(), play.hosts.to_value()]);
        let earlier =
            self.project.plays[..index].iter().filter(|earlier| earlier.hosts.to_value() == play.hosts.to_value());
        let tape = Arc::new(Tape::new(
            Slot { shape, occurrence: earlier.count() as u32, ..Slot::default() },
            &play.spelt_name(),
        ));
        Arc::new(Variables { tape, ..Variables::new(self, &frame, &Arc::default()) })
    }

    pub(super) fn play(self: &Arc<Self>, index: usize, play: &Arc<Play>) -> Result<()> {
        let scope = self.open_play(index, play);
        let state = &scope.frame.play;
        if !self.setup.is_planning {
            let folder = &play.place.playbook_dir;
            strictplay_modules::enter_playbook_folder(folder)
                .map_err(|cause| Problem::new(format!("cannot enter {}: {cause}", folder.display())))?;
            // A local `become` shell stays in the folder that it was started in.
            self.connections.lock().retain(|target, _| target.ssh.is_some());
        }
        self.ask_prompts(&scope)?;
        self.load_vars_files(&scope, std::slice::from_ref(&scope.host), false)?;
        let (pattern, mut names) = self.hosts_of_play(&scope)?;
        let name = scope.read("name", play.option("name").as_ref()).ok().flatten().unwrap_or_else(|| play.spelt_name());
        let name =
            state.name.get_or_init(|| if play.option("name").is_some() { name } else { pattern.clone() }).clone();
        if names.is_empty() {
            scope.tape.commit(self);
            self.emit(Event::PlaySkipped { name, pattern, at: play.node.at.file_and_line() });
            return Ok(());
        }
        self.arrange(&scope, &mut names)?;
        _ = state.policy.set(self.policy(&scope)?);
        let all: Vec<Arc<Host>> = names.iter().map(|name| self.hosts.get(name)).collect();
        for host in &all {
            self.hosts.inventory_vars(host)?;
            let mut progress = host.progress.lock();
            (progress.has_ended_play, progress.completed_roles, progress.owed_handlers) = Default::default();
        }
        *state.members.lock() = Members { hosts: all.clone(), all: list(&names), ..Members::default() };
        let sizes = batch_sizes(&scope, all.len())?;
        self.load_vars_files(&scope, &all, false)?;
        scope.tape.commit(self);
        self.register_handlers_of(&scope);
        let (mut rest, mut outcome) = (&all[..], Ok(()));
        for size in sizes {
            let batch;
            (batch, rest) = rest.split_at(size.min(rest.len()));
            if self.stop() == Stop::No && !state.members.lock().has_ended && outcome.is_ok() {
                outcome = self.batch(&scope, &name, batch);
            }
        }
        // Handlers hold frames, which hold the play.
        *state.handlers.write() = Registry::default();
        outcome
    }

    fn sections(self: &Arc<Self>, frame: &Frame, hosts: &[Arc<Host>]) {
        let sections = &frame.play.definition.sections;
        for (index, section) in sections.iter().enumerate() {
            self.steps(section, frame, hosts);
            if index + 1 == sections.len() {
                self.notify_carried_leftovers(&frame.play, hosts);
            }
            self.flush_handlers(frame, hosts);
        }
    }

    fn batch(self: &Arc<Self>, scope: &Arc<Variables>, name: &str, batch: &[Arc<Host>]) -> Result<()> {
        let (frame, play, entering) = (&scope.frame, &scope.frame.play, hosts::active(batch));
        let mut members = play.members.lock();
        (members.batch, members.healthy) = (batch.to_vec(), None);
        drop(members);
        self.emit(Event::PlayStarted { name: name.to_owned(), hosts: hosts::names(&entering) });
        let wants_facts = |host: &&Arc<Host>| play.policy().gathers.unwrap_or_else(|| !host.vars.read().has_gathered);
        self.gather_facts(frame, &entering.iter().filter(wants_facts).cloned().collect::<Vec<_>>());
        if self.stop() == Stop::No {
            self.load_vars_files(scope, &hosts::active(&entering), true)?;
        }
        if play.policy().is_free {
            let width = if self.setup.is_planning { 1 } else { self.options().forks };
            let [(asked, at), (run, frame)] = [(); 2].map(|()| (Arc::clone(self), Arc::clone(frame)));
            let alone = move |host: &Arc<Host>| run.sections(&frame, std::slice::from_ref(host));
            parallel::for_each(entering.clone(), width, move || asked.may_start(&at), alone);
        } else {
            self.sections(frame, &entering);
        }
        if play.policy().forces_handlers {
            self.as_cleanup(frame, &entering, |frame, hosts| self.flush_handlers(frame, hosts));
        }
        for host in batch {
            let notified = std::mem::take(&mut host.progress.lock().notified);
            self.state
                .lock()
                .owed
                .extend(notified.into_unanswered().into_iter().map(|handler| (handler, Arc::clone(&host.name))));
        }
        if !entering.is_empty() && entering.iter().all(|host| host.has_failed()) {
            self.escalate(Stop::Halt, Exit::Failed);
        }
        Ok(())
    }

    fn policy(&self, scope: &Arc<Variables>) -> Result<Policy> {
        let (play, config) = (&scope.frame.play.definition, &self.project.config);
        let flag = |keyword| scope.read::<bool>(keyword, play.option(keyword).as_ref());
        let configured = config.text("strategy").map(Data::plain);
        let strategy = scope.read("strategy", play.option("strategy").or(configured).as_ref())?;
        let percentage = scope.read::<String>("max_fail_percentage", play.option("max_fail_percentage").as_ref())?;
        let percentage = percentage.map(|text| f64::from_argument(text.trim_end_matches('%').into())).transpose();
        Ok(Policy {
            max_fail_percentage: percentage.map_err(|why| Problem::new(format!("`max_fail_percentage`: {why}")))?,
            is_free: !matches!(strategy, None | Some(Strategy::Linear | Strategy::BuiltinLinear)),
            verifies: self.options().verifies && flag("verify")?.unwrap_or(true),
            forces_handlers: flag("force_handlers")?.unwrap_or(self.options().force_handlers),
            gathers: match (flag("gather_facts")?, config.text("gathering")) {
                (Some(false), _) | (None, Some("explicit")) => Some(false),
                (_, Some("smart")) => None,
                _ => Some(true),
            },
        })
    }

    fn arrange(&self, scope: &Arc<Variables>, names: &mut [Arc<str>]) -> Result<()> {
        match scope.read("order", scope.frame.play.definition.option("order").as_ref())?.unwrap_or(Order::Inventory) {
            Order::Inventory => {}
            Order::ReverseInventory => names.reverse(),
            Order::Sorted => names.sort(),
            Order::ReverseSorted => names.sort_by(|a, b| b.cmp(a)),
            Order::Shuffle => {
                let seed = scope.draw("order", &mut || Ok(getrandom::u32().unwrap_or_default().into()))?;
                names.sort_by_cached_key(|name| Digest::of_values(&[seed.clone(), name.into()]));
            }
        }
        Ok(())
    }
}

/// The last size of `serial` repeats until every host has had its turn.
fn batch_sizes(scope: &Arc<Variables>, total: usize) -> Result<Vec<usize>> {
    let given = scope
        .frame
        .play
        .definition
        .option("serial")
        .map(|serial| serial.render(&scope.shared()))
        .transpose()?
        .flatten();
    let given =
        given.map(|value| Vec::<String>::from_argument(template::to_json(&value))).transpose().map_err(Problem::new)?;
    let size = |text: &String| {
        let size = match text.trim().strip_suffix('%') {
            Some(share) => share.parse::<f64>().ok().map(|share| ((total as f64 * share / 100.0) as i64).max(1)),
            None => text.trim().parse().ok(),
        };
        let size =
            size.ok_or_else(|| Problem::new(format!("`serial` must be a number or a percentage, but is `{text}`")))?;
        Ok(usize::try_from(size).ok().filter(|size| *size > 0).unwrap_or(total))
    };
    let given = given.unwrap_or_default().iter().map(size).collect::<Result<Vec<_>>>()?;
    let (last, mut left) = (given.last().copied().unwrap_or(total), total);
    let is_needed = |size: &usize| {
        let before = left;
        left = left.saturating_sub(*size);
        before > 0
    };
    Ok(given.into_iter().chain(std::iter::repeat(last)).take_while(is_needed).collect())
}
