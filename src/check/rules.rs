//! The ways in which a task can hide a failure. Each warning points at the task's own keyword.

use std::cell::Cell;

use super::mentions::{self, Mentions, Role};
use crate::condition::Reading;
use crate::playbook::builtin::Builtin;
use crate::playbook::{Action, Block, Setting, Task, Visit, walk};
use crate::problem::Problem;
use crate::source::Position;
use crate::template::Data;
use crate::yaml::{Kind, Node};

fn place_of(node: &Node, keyword: &str) -> Position {
    node.as_map()
        .unwrap_or_default()
        .iter()
        .find(|entry| entry.name() == keyword)
        .map_or(&node.at, |entry| &entry.key.at)
        .clone()
}

fn is_set(task: &Task, setting: Setting) -> bool {
    task.keywords
        .setting(setting)
        .and_then(Data::as_plain)
        .is_some_and(|value| strictplay_modules::parameter::parse_bool(&value.to_string()) == Some(true))
}

/// Supposes that the module failed with a message that nobody foresaw, and asks what Ansible would make of it.
pub fn hidden_by_failed_when(task: &Task) -> Option<Problem> {
    let (condition, result) = (task.failed_when.as_ref()?, task.register.as_deref()?);
    let leaves = condition.tree.leaves();
    let (has_bad_word, has_state) = (Cell::new(false), Cell::new(false));
    let supposed = condition.tree.map(&mut |leaf| {
        let negated = leaves.iter().any(|(other, negated)| std::sync::Arc::ptr_eq(other, leaf) && *negated);
        match leaf.reading(&|name| name == result) {
            Reading::State => {
                has_state.set(true);
                Some(!negated)
            }
            Reading::Search { true_if_found } => {
                has_bad_word.set(has_bad_word.get() || true_if_found != negated);
                Some(!true_if_found)
            }
            Reading::Other => None,
        }
    });
    if !has_bad_word.get() || supposed.value(&|value| *value) != Some(false) {
        return None;
    }
    let problem = match has_state.get() {
        true => Problem::new(
            "this fails only if the command failed and also printed the bad word; Ansible lets any other failure pass",
        )
        .code("bad-word-and-rc"),
        false => Problem::new("this looks only for bad words; Ansible lets a failure in other words pass")
            .code("bad-words-only"),
    };
    Some(
        problem
            .at(&place_of(&task.node, "failed_when"))
            .hint(format!("fail on either: `{result} is failed or ...`, or an `any:` tree")),
    )
}

pub fn ignored_and_unread(task: &Task, mentions: &Mentions) -> Option<Problem> {
    let is_excused =
        task.register.is_some() && task.failed_when.as_ref().is_some_and(|when| when.literal() == Some(false));
    if !(is_excused || is_set(task, Setting::IgnoreErrors)) || task.action.only_renders() {
        return None;
    }
    let problem = match &task.register {
        Some(name) => {
            let later = &task.at.source.text[last_offset(&task.node)..];
            let is_prose = |line: &&str| {
                let line = line.trim_start();
                line.starts_with('#') || (line.starts_with("- name:") && !line.contains("{{"))
            };
            let mut roles = later
                .lines()
                .skip(1)
                .filter(|line| !is_prose(line))
                .flat_map(mentions::words)
                .filter(|(word, _)| *word == &**name)
                .map(|(_, role)| role);
            let is_read =
                roles.next().map_or_else(|| mentions.is_read_from_elsewhere(name), |role| role != Role::Registered);
            (!is_read).then(|| Problem::new(format!("errors are ignored here, and nothing reads `{name}`")))?
        }
        None => (!tidies_up(task)).then(|| Problem::new("errors are ignored here, and the result is not kept"))?,
    };
    let hint = "name the failure that you expect in `failed_when`, or test the result in a later task";
    Some(
        problem
            .code("ignored-result")
            .at(&place_of(&task.node, if is_excused { "failed_when" } else { "ignore_errors" }))
            .hint(hint),
    )
}

/// Removing or stopping what may not be there is rightly done on a best-effort basis.
fn tidies_up(task: &Task) -> bool {
    let text = format!("{} {}", task.spelt_name(), task.node.get(&task.module).map(Node::to_value).unwrap_or_default())
        .to_lowercase();
    let starts = [
        "absent",
        "delet",
        "remov",
        "stop",
        "clean",
        "kill",
        "unmount",
        "umount",
        "uninstall",
        "disabl",
        "reset",
        "prune",
        "flush",
        "purge",
    ];
    text.split(|letter: char| !letter.is_alphabetic())
        .any(|word| word == "rm" || starts.iter().any(|start| word.starts_with(start)))
}

fn last_offset(node: &Node) -> usize {
    let inner = match &node.kind {
        Kind::List(items) => items.iter().map(last_offset).max(),
        Kind::Map(entries) => entries.iter().map(|entry| last_offset(&entry.value).max(entry.key.at.offset)).max(),
        _ => None,
    };
    inner.unwrap_or(0).max(node.at.offset)
}

pub fn rescue_only_prints(block: &Block) -> Option<Problem> {
    let (mut first, mut only_prints) = (None, true);
    walk(&block.rescue, None, &mut |visit, _| {
        if let Visit::Task(task) = visit {
            first.get_or_insert_with(|| task.at.clone());
            only_prints &= matches!(task.action, Action::Builtin(Builtin::Debug, _)) && task.failed_when.is_none();
        }
    });
    let problem = Problem::new("this `rescue` only prints, so the run goes on as if the block had worked")
        .code("rescue-only-prints");
    first.filter(|_| only_prints).map(|at| problem.at(&at).hint("end it with a `fail` task, or repair what went wrong"))
}

pub fn once_with_host_condition(task: &Task) -> Option<Problem> {
    let condition = task.keywords.when.as_ref().filter(|_| is_set(task, Setting::RunOnce))?;
    let per_host = [
        "inventory_hostname",
        "inventory_hostname_short",
        "group_names",
        "ansible_hostname",
        "ansible_host",
        "ansible_fqdn",
    ];
    let name = condition.variables().into_iter().find(|name| per_host.contains(&name.as_str()))?;
    let problem = Problem::new(format!(
        "`run_once` tests `{name}` on the first host only; if that is false there, the task runs nowhere"
    ));
    Some(
        problem
            .code("run-once-when")
            .at(&place_of(&task.node, "run_once"))
            .hint("drop `run_once`, or choose the host with `delegate_to` and drop the `when`"),
    )
}

pub fn defined_nowhere(task: &Task, mentions: &mut Mentions) -> Vec<Problem> {
    const SPECIAL: [&str; 12] = [
        "item",
        "omit",
        "vars",
        "hostvars",
        "groups",
        "group_names",
        "playbook_dir",
        "play_hosts",
        "environment",
        "object",
        "conditions",
        "strictplay_version",
    ];
    let conditions = [&task.keywords.when, &task.failed_when, &task.changed_when, &task.until, &task.abort_when]
        .into_iter()
        .flatten()
        .chain(if let Action::Assert(that) = &task.action { Some(that) } else { None });
    let values = task
        .arguments
        .values()
        .chain(task.looping.as_ref().map(|looping| &looping.items))
        .chain(&task.keywords.environment)
        .chain(task.keywords.settings.iter().map(|(_, value)| value))
        .chain(task.keywords.vars.iter().map(|(_, variable)| &variable.data));
    let is_special = |name: &String| {
        SPECIAL.contains(&name.as_str())
            || ["ansible_", "inventory_", "role_"].iter().any(|start| name.starts_with(start))
    };
    let names: Vec<String> = values
        .flat_map(Data::variables)
        .chain(conditions.flat_map(|condition| condition.variables()))
        .filter(|name| !is_special(name))
        .collect();
    let problem = |name: String| {
        mentions.is_newly_unknown(&name).then_some(())?;
        let offset = task.at.source.text[task.at.offset..].find(&name).unwrap_or(0);
        let problem = Problem::new(format!("the variable `{name}` is defined nowhere"))
            .code("undefined-variable")
            .at(&task.at.source.at(task.at.offset + offset));
        let mut long_names: Vec<&String> =
            mentions.known().filter(|known| known.len() > 4 && known.len().abs_diff(name.len()) < 3).collect();
        long_names.sort();
        Some(
            problem
                .hint("define it, give it a default, or pass this check the inventory (-i) or variables (-e) that do")
                .suggest(&name, long_names),
        )
    };
    names.into_iter().filter_map(problem).collect()
}
