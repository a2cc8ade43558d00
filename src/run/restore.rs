//! The seam between running and resuming: whether a step runs, or takes its result from the journal.

use super::judge::Judged;
use super::receipt::KEPT_EXTRAS;
use super::step::{Prepared, Step, Trouble};
use crate::condition::Condition;
use crate::event::{Event, Status};
use crate::exit::Exit;
use crate::journal::{Memo, Read, Receipt};
use crate::playbook::builtin::Builtin;
use crate::playbook::{Action, Setting};
use crate::problem::{Problem, Result};
use crate::resume::{Candidate, Decision, Finished, Replay, Running};
use parking_lot::Mutex;
use std::sync::Arc;
use strictplay_modules::Watch;

impl Step<'_> {
    pub fn run_or_restore(&mut self, prepared: &Prepared) -> Result<Judged, Trouble> {
        if prepared.action.only_renders() {
            let judged = self.attempts(prepared, true).unwrap_or_else(|trouble| self.troubled(trouble));
            return Ok(self.reconcile_rendered(Some(prepared), judged));
        }
        let (run, mut receipt, mut is_first) = (&self.job.run, self.receipt(Some(prepared))?, true);
        if let Some(replay) = &run.setup.replay {
            match self.decide(replay, &receipt, true, Some(prepared)) {
                Decision::Restore(finished) => return Ok(self.restore(finished, prepared)?),
                Decision::Run(running) => {
                    self.refuse_if_still_running(replay, prepared)?;
                    if run.setup.is_planning {
                        return Ok(self.pretend(&running, prepared));
                    }
                    self.clear_to_run(&running)?;
                    (receipt.replaces, is_first) = (running.replaces, !running.is_retry);
                }
            }
        }
        let started = Event::HostStarted { task: self.result.task, host: Arc::clone(&self.result.host) };
        run.setup.output.record(Some(started), Some(Memo::Began(receipt.began.clone())));
        self.recording.receipt = Some(receipt);
        if run.setup.output.is_broken() {
            return Err(Trouble::Interrupted);
        }
        self.attempts(prepared, is_first)
    }

    /// For a step that only renders, and so is always done again: finds whether it came out as before.
    pub fn reconcile_rendered(&mut self, prepared: Option<&Prepared>, judged: Judged) -> Judged {
        let Ok(mut receipt) = self.receipt(prepared) else { return judged };
        let run = &self.job.run;
        let can_differ = prepared.is_some_and(|prepared| {
            matches!(
                prepared.action,
                Action::Builtin(Builtin::SetFact | Builtin::AddHost | Builtin::GroupBy | Builtin::IncludeVars, _)
            )
        });
        match run.setup.replay.as_ref().map(|replay| self.decide(replay, &receipt, can_differ, None)) {
            Some(Decision::Restore(finished)) if finished.status == judged.status => {
                (self.recording.restored, self.result.restored) = (Some(finished.receipt.began.step), true);
                return judged;
            }
            Some(_) if run.setup.is_planning => return Judged { status: Status::Ok, ..judged },
            Some(Decision::Run(running)) => {
                _ = self.clear_to_run(&running);
                receipt.replaces = running.replaces;
            }
            Some(Decision::Restore(finished)) => receipt.replaces.push(finished.receipt.began.step),
            None => {}
        }
        self.recording.receipt = Some(receipt);
        judged
    }

    fn decide<'r>(
        &mut self,
        replay: &'r Replay,
        receipt: &Receipt,
        can_differ: bool,
        prepared: Option<&Prepared>,
    ) -> Decision<'r> {
        let (job, scope) = (self.job, Arc::clone(&self.scope));
        let own = Mutex::new(self);
        let objection = |finished: &Finished| {
            let prepared = prepared?;
            scope.tape.peek(|| {
                let changed = finished.receipt.reads.iter().find(|read| !scope.still_reads(read, &replay.history));
                changed.map(Read::describe_change).or_else(|| {
                    let mut step = own.lock();
                    let still_passes = step
                        .judge_again(finished, prepared)
                        .is_ok_and(|judged| judged.status.stops() == finished.status.stops());
                    step.result.outcome = Arc::default();
                    (!still_passes).then(|| "its conditions now judge its result otherwise".to_owned())
                })
            })
        };
        let began = &receipt.began;
        let is_risky = receipt.is_risky && !job.host.progress.lock().is_in_owed_handler;
        replay.decide(&Candidate {
            task: &job.info,
            slot: &began.slot,
            after: began.after,
            digest: began.digest,
            creates: began.creates,
            inputs: &receipt.inputs,
            can_differ,
            is_risky,
            hosts_keep_step: !job.frame.play.policy().is_free,
            objection: &objection,
        })
    }

    fn judge_again(&mut self, finished: &Finished, prepared: &Prepared) -> Result<Judged> {
        self.result.outcome = Arc::clone(&finished.outcome);
        self.extra = finished
            .receipt
            .extra
            .iter()
            .filter_map(|(name, value)| {
                Some((*KEPT_EXTRAS.iter().find(|kept| *kept == name)?, crate::template::from_json(value)))
            })
            .collect();
        // A timeout or a wait that ran out is not in the outcome, so those stand as they were judged.
        let still_stands = match finished.status {
            Status::Ignored => {
                self.scope.flag(Setting::IgnoreErrors)? || self.scope.flag(Setting::IgnoreUnreachable)?
            }
            Status::Rescued => self.job.frame.is_caught,
            _ => false,
        };
        if still_stands {
            let failed_when = self.job.task.failed_when.as_ref().map(|_| true);
            return Ok(Judged {
                status: finished.status,
                changed: finished.changed,
                failure: finished.failure.clone(),
                failed_when,
            });
        }
        let judged = self.judge(prepared)?;
        Ok(match finished.status {
            Status::Excused if !judged.status.stops() => {
                Judged { status: Status::Excused, failure: finished.failure.clone(), ..judged }
            }
            _ => judged,
        })
    }

    fn restore(&mut self, finished: &Finished, prepared: &Prepared) -> Result<Judged> {
        (self.recording.restored, self.result.restored) = (Some(finished.receipt.began.step), true);
        let judged = self.judge_again(finished, prepared)?;
        self.adopt_outcome(prepared);
        Ok(judged)
    }

    /// Guesses that the step will do what it did before, so that planning can go on past it.
    fn pretend(&mut self, running: &Running<'_>, prepared: &Prepared) -> Judged {
        let guess = running
            .earlier
            .filter(|earlier| !earlier.status.stops())
            .and_then(|earlier| self.judge_again(earlier, prepared).ok());
        guess.filter(|judged| !judged.status.stops()).unwrap_or_else(|| {
            let outcome =
                strictplay_modules::Outcome::changed(true).with("rc", 0).with("stdout", "").with("stderr", "");
            self.result.outcome = Arc::new(outcome);
            Judged { changed: true, ..Judged::default() }
        })
    }

    /// The plan could not foresee every repeat, as it only guessed at results.
    fn clear_to_run(&self, running: &Running<'_>) -> Result<(), Trouble> {
        let (run, info) = (&self.job.run, &self.job.info);
        if running.diverges {
            run.setup.output.note(Memo::Diverged);
        }
        if running.needs_consent {
            let question = self.job.run.project.files.secrets.masked(&format!(
                "\"{}\" ({}) has finished before, and is unchanged. Repeat it? [y/N] ",
                info.name, info.at
            ));
            let answer = run
                .setup
                .output
                .while_asking(|| crate::prompt::ask(&question, true, &Watch::quiet(&run.setup.interrupt)));
            if !answer.is_ok_and(|answer| matches!(answer.trim(), "y" | "Y" | "yes")) {
                let problem =
                    Problem::new(format!("resume would repeat \"{}\", which has finished and is unchanged", info.name));
                run.abort_as(
                    Exit::Refused,
                    problem.at(&self.job.task.at).hint("--yes repeats it; --only-changed keeps its result"),
                );
                return Err(Trouble::Interrupted);
            }
        }
        Ok(())
    }

    fn refuse_if_still_running(&self, replay: &Replay, prepared: &Prepared) -> Result<(), Trouble> {
        let run = &self.job.run;
        for old in replay.take_cut_off(&self.job.host.name) {
            let on = match &old.began.delegate {
                delegate if *delegate == self.result.delegate => Arc::clone(&prepared.on),
                delegate => Arc::new(self.scope.on(run.hosts.get(delegate.as_deref().unwrap_or(&self.job.host.name)))),
            };
            let host = run.connection(&on.target()?)?;
            // If the host cannot be asked, the step itself will find it unreachable.
            let find = |handle: &String| host.find_process(handle, &Watch::quiet(&run.setup.interrupt)).ok()?;
            if let Some(pid) = old.processes.iter().find_map(find) {
                let problem = Problem::new(format!(
                    "the task that was cut off is still running on {}, as process {pid}",
                    on.host.name
                ));
                run.abort_as(
                    Exit::Refused,
                    problem
                        .code("still-running")
                        .at(&self.job.task.at)
                        .hint("wait for it to end, or end it, and then resume"),
                );
                return Err(Trouble::Interrupted);
            }
        }
        Ok(())
    }

    /// A check that reads a restored result fails again however the cause was mended, so it says how to look afresh.
    pub fn point_to_restored_result(&self, judged: &mut Judged) {
        let conditions = match &self.job.task.action {
            _ if judged.status != Status::Failed => return,
            Action::Assert(condition) => std::slice::from_ref::<Condition>(condition),
            Action::Builtin(Builtin::Fail, _) => &self.job.frame.when[..],
            _ => return,
        };
        let progress = self.job.host.progress.lock();
        let read = conditions.iter().flat_map(Condition::variables);
        let restored = read.filter_map(|name| progress.restored_results.get_key_value(&name));
        if let Some((name, task)) = restored.min_by_key(|(_, task)| task.task) {
            judged.failure.get_or_insert_default().hint.get_or_insert_with(|| {
                format!(
                    "`{name}` was restored from the journal; to look again, add `--from {}` to the resume command",
                    task.at
                )
            });
        }
    }
}
