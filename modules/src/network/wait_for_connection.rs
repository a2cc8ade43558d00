use std::time::{Duration, Instant};

use crate::{Context, Error, Module, Outcome, Progress, Result, Watch, parameters};

parameters! {
    /// Waits until the host can be logged in to.
    ///
    /// Returns `elapsed`.
    pub struct WaitForConnection {
        /// The seconds after which the task fails.
        timeout: u64 = 600,
        /// The seconds to wait before the first attempt.
        delay: u64 = 0,
        /// The seconds between attempts.
        sleep: u64 = 1,
        /// The seconds that the first attempt may take. After one that ran out of time, the next gets twice as long.
        connect_timeout: u64 = 5,
    }
}

impl Module for WaitForConnection {
    const NAMES: &'static [&'static str] = &["ansible.builtin.wait_for_connection"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        if context.check_mode {
            return Ok(Outcome::skipped("wait_for_connection does not run in check mode"));
        }
        let start = Instant::now();
        context.watch.sleep(Duration::from_secs(self.delay))?;
        let ping = |context: &Context<'_>| context.stat("/", false).map(drop);
        let outcome =
            match until_reachable("the connection", self.timeout, self.connect_timeout, self.sleep, context, ping) {
                Err(Error::Failed(message)) => Outcome::failed(message),
                other => other.map(|()| Outcome::unchanged())?,
            };
        Ok(outcome.with("elapsed", start.elapsed().as_secs()))
    }
}

/// The task's watch, with a deadline at most `seconds` away.
pub(super) fn within<'a>(seconds: u64, context: &Context<'a>) -> Watch<'a> {
    let limit = Instant::now().checked_add(Duration::from_secs(seconds.max(1)));
    Watch { deadline: limit.into_iter().chain(context.watch.deadline).min(), ..context.watch }
}

/// Repeats `attempt`, each time with a new login, until it succeeds. The times are seconds.
pub fn until_reachable(
    goal: &str,
    timeout: u64,
    mut patience: u64,
    pause: u64,
    context: &Context<'_>,
    attempt: impl Fn(&Context<'_>) -> Result<()>,
) -> Result<()> {
    let start = Instant::now();
    loop {
        context.host.reset();
        let left = timeout.saturating_sub(start.elapsed().as_secs());
        let cause = match attempt(&Context { watch: within(patience.min(left), context), ..*context }) {
            Err(Error::Failed(cause) | Error::Unreachable(cause)) => cause,
            Err(Error::TimedOut) => {
                context.watch.check()?;
                patience = patience.max(1).saturating_mul(2);
                "the host did not answer".to_owned()
            }
            other => return other,
        };
        if start.elapsed().as_secs() >= timeout {
            return Err(Error::failed(format!("timed out waiting for {goal}: {cause}")));
        }
        (context.watch.progress)(Progress::Waiting(goal));
        context.watch.sleep(Duration::from_secs(pause.min(left)).max(Watch::TICK))?;
    }
}
