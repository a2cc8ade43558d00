//! The `run` command.

use std::sync::Arc;

use super::arguments::{ResumeArguments, RunArguments};
use super::attempt::Attempt;
use super::{Result, Session, list, process, reports, resume};
use crate::config::Config;
use crate::digest::Digest;
use crate::exit::Exit;
use crate::journal::{Identity, Invocation, Store, Unfinished};
use crate::problem::Problem;
use crate::source;

pub fn run(arguments: &RunArguments, words: Vec<String>, session: &Session) -> Result<Exit> {
    if arguments.syntax_check || arguments.list_hosts || arguments.list_tags || arguments.list_tasks {
        return list::list(arguments, session);
    }
    if (arguments.repeats.yes || arguments.repeats.only_changed) && !arguments.resume {
        return Err(Problem::new("--yes and --only-changed need --resume").into());
    }
    let store = Store::locate()?;
    if arguments.resume {
        let wanted = identity(arguments, &Config::load(&process::settings())?);
        let is_same = |other: &Unfinished| {
            other.identity.subject == wanted.subject && other.identity.selection == wanted.selection
        };
        if let Some(unfinished) = store.unfinished().into_iter().rfind(is_same) {
            let own = ResumeArguments { repeats: arguments.repeats, ..ResumeArguments::default() };
            return resume::continue_run(&store, &unfinished.run, &own, Some(words), session);
        }
    }
    let loading = process::prepare(&session.interrupt);
    let project = session.load(arguments)?;
    drop(loading);
    session.check_selection(&project, true)?;
    let reporters = reports::open(&arguments.output, &project.config, false)?;
    let (run, journal) = store.create()?;
    let folder = source::absolute(".".as_ref());
    let invocation =
        Invocation { folder, arguments: words, added_vars: Vec::new(), environment: process::steering_variables() };
    let marker = Unfinished { run, identity: identity(arguments, &project.config), may_owe: true };
    Attempt {
        session,
        store: &store,
        marker,
        invocation,
        playbooks: &arguments.playbooks,
        project: Arc::clone(&project),
        resumed: None,
    }
    .run(journal, reporters)
}

pub fn identity(arguments: &RunArguments, config: &Config) -> Identity {
    let digest = |parts: serde_json::Value| Digest::of_bytes(parts.to_string().as_bytes()).to_string();
    let located = |names: &[String]| {
        let locate = |name: &String| {
            std::fs::canonicalize(name).map_or_else(|_| name.clone(), |path| path.to_string_lossy().into_owned())
        };
        names.iter().map(locate).collect::<Vec<_>>()
    };
    let sorted = |tags: &[String]| tags.iter().cloned().collect::<std::collections::BTreeSet<_>>();
    let selection = serde_json::json!([
        arguments.limit,
        sorted(&arguments.tags),
        sorted(&arguments.skip_tags),
        arguments.start_at_task
    ]);
    Identity {
        folder: Identity::of_folder(&source::absolute(".".as_ref())),
        subject: digest(serde_json::json!([
            located(&arguments.playbooks),
            located(&super::project::inventories(arguments, config))
        ])),
        selection: if arguments.check { Identity::CHECK.to_owned() } else { digest(selection) },
    }
}
