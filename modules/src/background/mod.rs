//! Tasks with `async` and `poll: 0`. `docs/hosts.md` says how a job is kept.

mod async_status;
mod async_verify;
mod job;
mod rehearsal;

use std::time::{Duration, Instant};

use self::job::Job;
use crate::{Context, Definition, Error, Fields, Outcome, Result, Watch};

pub(crate) const MODULES: &[Definition] =
    &[Definition::of::<async_status::AsyncStatus>(), Definition::of::<async_verify::AsyncVerify>()];

/// The modules whose work is one process. Any other runs to its end, and is handed back as a finished job.
const DETACHABLE: &[&str] = &["command", "shell", "script", "raw"];

/// `sleep 2 && reboot` is often given one second, by authors who only mean not to wait for it.
const RESTART_SECONDS: f64 = 60.0;

/// Starts a module as a job that is ended after `seconds`.
pub fn start(definition: &Definition, arguments: Fields, seconds: f64, context: &Context<'_>) -> Result<Outcome> {
    if context.check_mode {
        return (definition.run)(arguments, context);
    }
    let module = definition.signature.short_name();
    let strips = matches!(module, "command" | "shell")
        && arguments
            .get("strip_empty_ends")
            .is_none_or(|flag| crate::parameter::FromArgument::from_argument(flag.clone()) == Ok(true));
    if !DETACHABLE.contains(&module) {
        return run_as_job(|context| (definition.run)(arguments, context), seconds, context);
    }
    let (result, launch) = rehearsal::rehearse(definition, arguments, context);
    let restarts = result.as_ref().is_ok_and(|outcome| outcome.fields.get("cmd").is_some_and(restarts_host));
    make_job(result, launch, if restarts { seconds.max(RESTART_SECONDS) } else { seconds }, strips, context)
}

fn restarts_host(cmd: &serde_json::Value) -> bool {
    let line = cmd.as_str().map_or_else(|| cmd.to_string(), str::to_owned);
    crate::words::names_a_program(&line, &["reboot", "shutdown", "poweroff"])
}

/// Does `work` to its end, or for `seconds`, and hands it back as a finished job.
pub fn run_as_job(
    work: impl FnOnce(&Context<'_>) -> Result<Outcome>,
    seconds: f64,
    context: &Context<'_>,
) -> Result<Outcome> {
    make_job(run_for(work, seconds, context), None, seconds, false, context)
}

fn make_job(
    result: Result<Outcome>,
    launch: Option<rehearsal::Launch>,
    seconds: f64,
    strips: bool,
    context: &Context<'_>,
) -> Result<Outcome> {
    let mut result = match result {
        Err(Error::Failed(message)) => Outcome::failed(message),
        other => other?,
    };
    let mut started = Outcome::changed(true);
    started.secrets = std::mem::take(&mut result.secrets);
    started.notes = std::mem::take(&mut result.notes);
    started.follow_ups = std::mem::take(&mut result.follow_ups);
    let job = Job::create(context)?;
    match launch {
        Some(launch) => job.launch(&launch, result, seconds, strips, context)?,
        None => job.finish(&result, context)?,
    }
    started.follow_ups.push(job.follow_up(Some(context.errors_ignored)));
    Ok(job.label(started, false))
}

fn run_for(work: impl FnOnce(&Context<'_>) -> Result<Outcome>, seconds: f64, context: &Context<'_>) -> Result<Outcome> {
    let limit = Duration::try_from_secs_f64(seconds).ok().and_then(|limit| Instant::now().checked_add(limit));
    let watch = Watch { deadline: limit.into_iter().chain(context.watch.deadline).min(), ..context.watch };
    match work(&Context { watch, ..*context }) {
        Err(Error::TimedOut) => context.watch.check().map(|()| Outcome::failed(job::overdue(seconds))),
        other => other,
    }
}
