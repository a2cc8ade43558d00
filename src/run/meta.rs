//! The `meta` action.

use std::sync::Arc;

use super::Run;
use super::frame::Frame;
use super::hosts::Host;
use super::job::Job;
use crate::inventory::Inventory;
use crate::playbook::Meta;
use crate::problem::Problem;

impl Run {
    pub(super) fn meta(self: &Arc<Self>, meta: Meta, jobs: &[Job], outer: &Frame) {
        let is_for_each = matches!(
            meta,
            Meta::FlushHandlers | Meta::EndHost | Meta::EndRole | Meta::ClearFacts | Meta::ResetConnection
        );
        let applies = |job: &&Job| {
            let scope = job.scope(None);
            let applies =
                scope.false_condition().map(|condition| condition.is_none()).inspect(|_| scope.tape.commit(self));
            applies.unwrap_or_else(|problem| {
                job.fail(problem);
                false
            })
        };
        let jobs: Vec<&Job> = jobs.iter().take(if is_for_each { usize::MAX } else { 1 }).filter(applies).collect();
        let (Some(first), play) = (jobs.first(), &outer.play) else { return };
        let hosts: Vec<Arc<Host>> = jobs.iter().map(|job| Arc::clone(&job.host)).collect();
        if matches!(meta, Meta::EndHost | Meta::EndRole | Meta::EndBatch | Meta::EndPlay) {
            // The playbook has decided that there is nothing to do, and that is not the same as matching nothing.
            self.state.lock().has_run_a_task = true;
        }
        match meta {
            Meta::Noop => {}
            Meta::FlushHandlers if outer.is_handler => first.fail(Problem::new("a handler cannot flush handlers")),
            Meta::FlushHandlers => self.flush_handlers(outer, &hosts),
            Meta::EndHost => hosts.iter().for_each(|host| host.progress.lock().has_ended_play = true),
            Meta::EndRole if outer.roles.is_empty() => first.fail(Problem::new("`end_role` is not inside a role")),
            Meta::EndRole => hosts.iter().for_each(|host| host.progress.lock().has_ended_role = true),
            Meta::EndBatch | Meta::EndPlay => {
                let mut members = play.members.lock();
                members.has_ended |= meta == Meta::EndPlay;
                members.batch.iter().for_each(|host| host.progress.lock().has_ended_play = true);
            }
            Meta::ClearFacts => {
                for host in &hosts {
                    let mut vars = host.vars.write();
                    (vars.facts, vars.facts_map, vars.has_gathered) = Default::default();
                }
            }
            Meta::ClearHostErrors => {
                for host in play.members.lock().hosts.iter().filter(|host| host.has_failed()) {
                    let mut progress = host.progress.lock();
                    (progress.failure, progress.is_unreachable, progress.has_ended_play) = (None, false, true);
                }
            }
            Meta::ResetConnection => {
                for job in &jobs {
                    let reset = job.scope(None).target().and_then(|target| self.reset_connections(&target));
                    reset.unwrap_or_else(|problem| job.fail(problem));
                }
            }
            Meta::RefreshInventory => {
                match Inventory::load(&self.options().inventories, &self.project.files, &self.project.config) {
                    Ok(inventory) => self.hosts.refresh(inventory),
                    Err(problems) => problems.into_iter().take(1).for_each(|problem| first.fail(problem)),
                }
            }
        }
        play.members.lock().healthy = None;
    }
}
