//! Lists of steps, and the blocks and roles among them.

use std::sync::Arc;
use std::time::Duration;

use strictplay_modules::Watch;

use super::frame::Frame;
use super::hosts::{self, Host};
use super::scope::Variables;
use super::{Run, Stop};
use crate::exit::Exit;
use crate::journal::Memo;
use crate::playbook::{Block, RoleCall, Step, Visit, walk};
use crate::problem::Result;

pub const DEFAULT_DELAY: f64 = 5.0;

impl Run {
    pub(super) fn steps(self: &Arc<Self>, steps: &[Step], frame: &Frame, hosts: &[Arc<Host>]) {
        for step in steps {
            let hosts = hosts::active(hosts);
            if hosts.is_empty() || !self.may_start(frame) {
                return;
            }
            match step {
                Step::Task(task) => _ = self.task(task, frame, &hosts),
                Step::Block(block) => {
                    self.block(block, frame, &hosts).unwrap_or_else(|problem| self.abort(problem.at(&block.at)))
                }
                Step::Role(call) => self.role(call, frame, &hosts),
            }
        }
    }

    pub(super) fn role(self: &Arc<Self>, call: &RoleCall, frame: &Frame, hosts: &[Arc<Host>]) {
        let frame = frame.in_role(call);
        call.role.dependencies.iter().for_each(|dependency| self.role(dependency, &frame, hosts));
        let is_due = |host: &&Arc<Host>| {
            call.allows_duplicates || !host.progress.lock().completed_roles.contains(&call.identity)
        };
        let hosts: Vec<Arc<Host>> = hosts.iter().filter(is_due).filter(|host| host.is_active()).cloned().collect();
        let before: Vec<usize> = hosts.iter().map(|host| host.progress.lock().tasks_not_skipped).collect();
        if call.validates {
            self.steps(&call.role.validation, &frame, &hosts);
        }
        self.steps(&call.role.tasks, &frame, &hosts);
        for (host, before) in hosts.iter().zip(before) {
            let mut progress = host.progress.lock();
            progress.has_ended_role = false;
            if progress.tasks_not_skipped > before && progress.failure.is_none() {
                progress.completed_roles.insert(call.identity);
            }
        }
    }

    fn block(self: &Arc<Self>, block: &Block, outer: &Frame, hosts: &[Arc<Host>]) -> Result<()> {
        let mut frame = outer.under(&block.keywords);
        frame.chain.extend(block.is_import.then(|| block.at.clone()));
        let first_steps: Vec<usize> = hosts.iter().map(|host| host.progress.lock().steps.len()).collect();
        let has_rescue = self.selects_any(&block.rescue, &frame);
        self.block_body(block, &Frame { is_caught: frame.is_caught || has_rescue, ..frame.clone() }, hosts)?;
        let rescued: Vec<Arc<Host>> = hosts
            .iter()
            .filter(|host| has_rescue && self.stop() < Stop::Abort && take_for_rescue(host))
            .cloned()
            .collect();
        if !rescued.is_empty() {
            frame.play.members.lock().healthy = None;
            self.steps(&block.rescue, &Frame { is_cleanup: true, ..frame.clone() }, &rescued);
        }
        if (rescued.is_empty() && block.always.is_empty()) || self.stop() == Stop::Abort {
            return Ok(());
        }
        for (host, first) in hosts.iter().zip(first_steps) {
            let is_cleaned = !block.always.is_empty() || rescued.iter().any(|other| Arc::ptr_eq(host, other));
            if is_cleaned && self.is_leaving(host, &frame) && !host.progress.lock().is_unreachable {
                let steps = host.progress.lock().steps[first..].to_vec();
                self.setup.output.note(Memo::Unwound(steps));
            }
        }
        self.as_cleanup(&frame, hosts, |frame, hosts| self.steps(&block.always, frame, hosts));
        Ok(())
    }

    /// Runs the body again for the hosts on which it fails, as often as `retries` allows.
    fn block_body(self: &Arc<Self>, block: &Block, frame: &Frame, hosts: &[Arc<Host>]) -> Result<()> {
        let Some(first) = hosts.first().filter(|_| block.retries.is_some()) else {
            self.steps(&block.body, frame, hosts);
            return Ok(());
        };
        let scope = Arc::new(Variables::new(self, &Arc::new(frame.clone()), first));
        let retries: u64 = scope.read("retries", block.retries.as_ref())?.unwrap_or(0);
        let delay = Duration::try_from_secs_f64(scope.read("delay", block.delay.as_ref())?.unwrap_or(DEFAULT_DELAY))
            .unwrap_or_default();
        let mut trying = hosts.to_vec();
        for left in (0..=retries).rev() {
            self.steps(&block.body, &Frame { is_caught: frame.is_caught || left > 0, ..frame.clone() }, &trying);
            trying.retain(|host| host.progress.lock().failure.is_some());
            if left == 0 || trying.is_empty() || !self.may_start(frame) {
                break;
            }
            trying.iter().for_each(|host| host.progress.lock().failure = None);
            frame.play.members.lock().healthy = None;
            if !self.setup.is_planning && !trying.iter().all(|host| self.is_replaying(&host.name)) {
                _ = Watch::quiet(&self.setup.interrupt).sleep(delay);
            }
        }
        Ok(())
    }

    /// Whether the run is ending, for this host or for all.
    fn is_leaving(&self, host: &Host, frame: &Frame) -> bool {
        self.stop() != Stop::No || (host.has_failed() && !frame.is_caught)
    }

    /// Runs `work` on failed hosts too, and though the run has halted.
    pub(super) fn as_cleanup(&self, frame: &Frame, hosts: &[Arc<Host>], work: impl FnOnce(&Frame, &[Arc<Host>])) {
        let set_aside = |host: &Arc<Host>| {
            let is_leaving = self.is_leaving(host, frame);
            let mut progress = host.progress.lock();
            let was_leaving = progress.is_on_the_way_out;
            progress.is_on_the_way_out |= is_leaving;
            (progress.failure.take(), std::mem::take(&mut progress.has_ended_role), was_leaving)
        };
        let before: Vec<_> = hosts.iter().map(set_aside).collect();
        work(&Frame { is_cleanup: true, ..frame.clone() }, hosts);
        for (host, (failure, has_ended_role, was_leaving)) in hosts.iter().zip(before) {
            let mut progress = host.progress.lock();
            progress.failure = failure.or(progress.failure.take());
            (progress.has_ended_role, progress.is_on_the_way_out) =
                (progress.has_ended_role || has_ended_role, was_leaving);
        }
        frame.play.members.lock().healthy = None;
        if !frame.is_caught && hosts.iter().any(|host| host.has_failed()) {
            self.escalate(Stop::No, Exit::Failed);
        }
    }

    /// A `rescue` that the tags leave empty must not swallow a failure.
    fn selects_any(&self, steps: &[Step], frame: &Frame) -> bool {
        let mut selects = false;
        walk(steps, None, &mut |visit, path| {
            let is_selected =
                || frame.is_handler || self.options().tags.selects(&[&frame.tags[..], &path.tags].concat());
            selects = selects || (matches!(visit, Visit::Task(_)) && is_selected());
        });
        selects
    }
}

fn take_for_rescue(host: &Host) -> bool {
    let Some((task, result)) = host.progress.lock().failure.take() else { return false };
    let mut vars = host.vars.write();
    vars.set.set("ansible_failed_task", task);
    vars.set.set("ansible_failed_result", result);
    true
}
