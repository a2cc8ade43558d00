use super::job::{Job, State};
use crate::{Context, Module, Outcome, Result, choices, parameters};

choices! {
    pub enum Mode { Status = "status", Cleanup = "cleanup" }
}

parameters! {
    /// Reports on a job that a task with `async` and `poll: 0` started.
    ///
    /// Returns `ansible_job_id`, `started` and `finished`, and once the job has ended, what its module returns.
    pub struct AsyncStatus {
        /// The `ansible_job_id` that the task returned.
        jid: String,
        /// `cleanup` removes the job's files, and returns `erased`.
        mode: Mode = "status",
    }
}

impl Module for AsyncStatus {
    const NAMES: &'static [&'static str] = &["ansible.builtin.async_status"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let job = Job::named(&self.jid, context)?;
        let mut outcome = match (job.state(context)?, self.mode) {
            (State::Lost(cause), _) => job.label(Outcome::failed(cause), true),
            (_, Mode::Cleanup) => {
                Outcome::unchanged().with("ansible_job_id", self.jid).with("erased", job.erase(context)?)
            }
            (State::Ended(outcome), _) => job.label(outcome, true),
            (State::Running(_), _) => {
                return Ok(job.label(Outcome::unchanged().with("stdout", "").with("stderr", ""), false));
            }
        };
        outcome.follow_ups.push(job.follow_up(None));
        Ok(outcome)
    }
}
