//! The commands and flags that look at a project and run nothing.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Arc;

use super::arguments::RunArguments;
use super::{Result, Session};
use crate::exit::Exit;
use crate::playbook::{Action, Include, Play, TagFilter, Visit, walk_play};
use crate::run::{Explained, Run};
use crate::secrets::MASK;
use crate::template;

/// `--syntax-check` and the `--list-*` flags, laid out as ansible-playbook does.
pub fn list(arguments: &RunArguments, session: &Session) -> Result<Exit> {
    let project = session.load(arguments)?;
    session.check_selection(&project, false)?;
    let mut text = format!("\nplaybook: {}\n", arguments.playbooks.join(" "));
    let lists = arguments.list_hosts || arguments.list_tags || arguments.list_tasks;
    let planned = Run::new(Arc::clone(&project), session.quiet_setup()).planned_hosts();
    for (index, (play, hosts)) in project.plays.iter().zip(planned).enumerate().filter(|_| lists) {
        let tags = play
            .imports
            .iter()
            .map(|(_, keywords)| keywords)
            .chain([&play.keywords])
            .flat_map(|keywords| &keywords.tags);
        let pattern = hosts.as_ref().map_or_else(|_| play.spelt_hosts(), |(pattern, _)| pattern.clone());
        let name = project.loader.lock().play_name(play).unwrap_or_else(|| pattern.clone());
        _ = writeln!(text, "\n  play #{} ({pattern}): {name}\tTAGS: [{}]", index + 1, joined(tags));
        if arguments.list_hosts {
            let (pattern, hosts) = hosts?;
            _ = writeln!(text, "    pattern: ['{pattern}']\n    hosts ({}):", hosts.len());
            hosts.iter().for_each(|host| _ = writeln!(text, "      {host}"));
        }
        let tasks = selected_tasks(play, &project.options.tags);
        if arguments.list_tasks {
            text.push_str("    tasks:\n");
            tasks.iter().for_each(|(name, tags)| _ = writeln!(text, "      {name}\tTAGS: [{}]", joined(tags)));
        }
        if arguments.list_tags {
            _ = writeln!(text, "      TASK TAGS: [{}]", joined(tasks.iter().flat_map(|(_, tags)| tags)));
        }
    }
    project.config.warnings().iter().for_each(|warning| session.tell(&format!("[WARNING]: {warning}")));
    session.print(&text);
    Ok(Exit::Done)
}

fn joined<'a>(tags: impl IntoIterator<Item = &'a String>) -> String {
    Vec::from_iter(tags.into_iter().map(String::as_str).collect::<BTreeSet<_>>()).join(", ")
}

fn selected_tasks(play: &Play, filter: &TagFilter) -> Vec<(String, Vec<String>)> {
    let mut tasks = Vec::new();
    walk_play(play, None, &mut |visit, path| match visit {
        Visit::Task(task) if !path.in_handlers && !path.in_cleanup && filter.selects(&path.tags) => {
            let has_prefix = task.name.is_some() && !matches!(task.action, Action::Include(Include::Role, _));
            let role = path.role.as_ref().filter(|_| has_prefix).map(|role| format!("{} : ", role.name));
            tasks.push((role.unwrap_or_default() + &task.spelt_name(), path.tags.clone()));
        }
        _ => {}
    });
    tasks
}

pub fn variables(host: &str, arguments: &RunArguments, session: &Session) -> Result<Exit> {
    let run = Run::new(session.load(arguments)?, session.quiet_setup());
    let mut text = String::new();
    for Explained { name, value, definitions } in run.explain_variables(host)? {
        let is_secret = definitions.first().and_then(|(_, at)| at.as_ref()).is_some_and(crate::files::is_in_vault)
            || crate::vars::is_password_name(&name);
        let value = match value {
            _ if is_secret => MASK.to_owned(),
            Ok(value) => value.map_or("omit".to_owned(), |value| template::to_json(&value).to_string()),
            Err(problem) => format!("<not known before the run: {}>", problem.message),
        };
        _ = writeln!(text, "{name}: {value}");
        for (index, (layer, at)) in definitions.iter().enumerate() {
            let place = at.as_ref().map(|at| format!(", {}", at.file_and_line())).unwrap_or_default();
            _ = writeln!(text, "    {} {layer}{place}", if index == 0 { "from" } else { "over" });
        }
    }
    session.print(&text);
    Ok(Exit::Done)
}
