//! The `resume` command.

use std::sync::Arc;

use strictplay_modules::Watch;

use super::arguments::{Command, RepeatArguments, ResumeArguments, RunArguments};
use super::attempt::{Attempt, Resumed};
use super::{Result, Session, process, reports, start};
use crate::exit::Exit;
use crate::journal::{Identity, Store, Unfinished};
use crate::problem::Problem;
use crate::report::count;
use crate::resume::{History, Plan, Repeats, Replay};
use crate::run::{Project, Run, Setup};
use crate::{prompt, source};

pub fn resume(arguments: &ResumeArguments, session: &Session) -> Result<Exit> {
    let store = Store::locate()?;
    let run = match &arguments.run {
        Some(given) => store.find(given)?,
        None => {
            let here = Identity::of_folder(&source::absolute(".".as_ref()));
            let from_here = store.unfinished().into_iter().filter(|run| run.identity.folder == here);
            let latest = from_here.max_by_key(|run| (run.identity.selection != Identity::CHECK, run.run.clone()));
            let none = || {
                Problem::new("there is no unfinished run that was started from this folder")
                    .hint("`strictplay runs --all` lists every run")
            };
            latest.ok_or_else(none)?.run
        }
    };
    continue_run(&store, &run, arguments, None, session)
}

/// With `new_words`, the run takes that command line and this folder in place of its own.
pub fn continue_run(
    store: &Store,
    run: &str,
    own: &ResumeArguments,
    new_words: Option<Vec<String>>,
    session: &Session,
) -> Result<Exit> {
    let (records, journal) = store.open(run, true)?.into_parts();
    let history = Arc::new(History::of(records));
    match (&history.superseded_by, history.exit) {
        (Some(later), _) => {
            return Err(
                Problem::new(format!("run {run} cannot be resumed: run {later} has since done the same work")).into()
            );
        }
        (None, Some(Exit::Done)) => {
            store.unfinished().iter().filter(|marker| marker.run == run).for_each(|marker| store.mark_finished(marker));
            return Err(Problem::new(format!("run {run} is done, so there is nothing to resume")).into());
        }
        _ => {}
    }
    let mut invocation = history.invocation.clone();
    if let Some(words) = new_words {
        (invocation.arguments, invocation.folder) = (words, source::absolute(".".as_ref()));
    }
    // Paths on this command line are relative to here, and the run's own to where it was started.
    let from_here = |path: &str| source::absolute(&crate::files::expand_home(path)).to_string_lossy().into_owned();
    invocation.added_vars.extend(
        own.extra_vars
            .iter()
            .map(|vars| vars.strip_prefix('@').map_or(vars.clone(), |path| format!("@{}", from_here(path)))),
    );
    let mut arguments = arguments_of(&invocation.arguments)?;
    arguments.extra_vars.extend(invocation.added_vars.iter().cloned());
    arguments.no_verify |= own.no_verify;
    arguments.output = own.output.located().over(&arguments.output);
    if !own.vault.vault_password_file.is_empty() || !own.vault.vault_id.is_empty() || own.vault.ask_vault_pass {
        arguments.vault = own.vault.clone();
        arguments.vault.vault_password_file.iter_mut().for_each(|path| *path = from_here(path));
    }
    let folder = &invocation.folder;
    std::env::set_current_dir(folder)
        .map_err(|cause| Problem::new(format!("run {run} was started from {}: {cause}", folder.display())))?;
    process::restore_variables(&invocation.environment);
    invocation.environment = process::steering_variables();
    let loading = process::prepare(&session.interrupt);
    history.secrets.iter().for_each(|secret| session.secrets.keep(secret));
    session.secrets.take_unreported();

    let project = session.load(&arguments)?;
    drop(loading);
    session.check_selection(&project, false)?;
    let plan = plan(&project, &history, own, session)?;
    let notice = format!("Resuming run {run}: {}", plan.summary());
    if own.dry_run {
        session.print(&format!("{notice}\n{}", describe_repeats(&plan, repeats_of(own.repeats))));
        return Ok(Exit::Done);
    }
    let repeats = consent(&plan, &notice, own.repeats, session)?;
    let notice = format!("{notice}\n{}", describe_repeats(&plan, repeats)).trim_end().to_owned();
    let reporters = reports::open(&arguments.output, &project.config, false)?;
    store
        .unfinished()
        .iter()
        .filter(|marker| marker.run == run && !marker.may_owe)
        .for_each(|marker| _ = store.mark_unfinished(&Unfinished { may_owe: true, ..marker.clone() }));
    let known = store.unfinished().into_iter().find(|marker| marker.run == run);
    let marker = known.unwrap_or_else(|| Unfinished {
        run: run.to_owned(),
        identity: start::identity(&arguments, &project.config),
        may_owe: true,
    });
    let resumed =
        Some(Resumed { replay: Replay::new(history, repeats, &project.survey.shapes), from: own.from.clone(), notice });
    Attempt { session, store, marker, invocation, playbooks: &arguments.playbooks, project, resumed }
        .run(journal, reporters)
}

fn arguments_of(words: &[String]) -> Result<RunArguments, Problem> {
    match super::parse(words).map(|cli| cli.command) {
        Ok(Command::Run(arguments)) => Ok(*arguments),
        _ => Err(Problem::new("this release cannot read the command line that the run was started with")),
    }
}

fn repeats_of(given: RepeatArguments) -> Repeats {
    match (given.yes, given.only_changed) {
        (true, _) => Repeats::Repeat,
        (_, true) => Repeats::Keep,
        _ => Repeats::Ask,
    }
}

/// Walks the playbook once without running anything.
fn plan(project: &Arc<Project>, history: &Arc<History>, own: &ResumeArguments, session: &Session) -> Result<Plan> {
    let replay = Some(Replay::new(Arc::clone(history), repeats_of(own.repeats), &project.survey.shapes));
    let run = Run::new(
        Arc::clone(project),
        Setup { replay, from: own.from.clone(), carried: history.owed(), ..session.quiet_setup() },
    );
    let mut errors = run.execute().errors;
    // Other errors may only come from guessed results. If they are real, the run itself reports them.
    errors.retain(|problem| problem.code == Some("still-running"));
    errors.extend(run.unreached_from());
    if !errors.is_empty() || session.interrupt.is_raised() {
        return Err(errors.into());
    }
    Ok(run.setup.replay.as_ref().map(Replay::take_plan).unwrap_or_default())
}

fn describe_repeats(plan: &Plan, repeats: Repeats) -> String {
    let (tasks, list) = (count(plan.repeats.len(), "finished, unchanged task"), plan.list_of_repeats());
    match repeats {
        _ if plan.repeats.is_empty() => String::new(),
        Repeats::Ask => {
            format!("That would repeat {tasks}:{list}\n--yes repeats them; --only-changed keeps their results.\n")
        }
        Repeats::Repeat => format!("Repeating {tasks}:{list}\n"),
        Repeats::Keep => format!("Keeping the results of {tasks}:{list}\n"),
    }
}

fn consent(plan: &Plan, notice: &str, given: RepeatArguments, session: &Session) -> Result<Repeats> {
    if plan.repeats.is_empty() || repeats_of(given) != Repeats::Ask {
        return Ok(repeats_of(given));
    }
    let facts = format!(
        "{notice}\nThat would repeat {}:{}",
        count(plan.repeats.len(), "finished, unchanged task"),
        plan.list_of_repeats()
    );
    let question =
        session.secrets.masked(&format!("{facts}\nRepeat them (y), keep their results (k), or stop (n)? [n] "));
    match prompt::ask(&question, true, &Watch::quiet(&session.interrupt)).as_deref().map(str::trim) {
        Ok("y" | "Y" | "yes") => Ok(Repeats::Repeat),
        Ok("k" | "K" | "keep") => Ok(Repeats::Keep),
        answer => {
            if answer.is_err() {
                session.print(&format!("{facts}\n"));
            }
            Err(Problem::new("nothing was run, as resume does not repeat a finished command unasked")
                .hint("add --yes to this command to repeat them, or --only-changed to keep their results")
                .into())
        }
    }
}
