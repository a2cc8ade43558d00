//! Failures that are ignored, and that nothing looks at afterwards.

use super::mentions::{self, Mentions, Role};
use super::placed::{Placed, place_of};
use crate::playbook::{Action, Setting, Task};
use crate::problem::Problem;
use crate::yaml::{Kind, Node};

/// The tasks of a block that ignores errors give one warning between them, at the block's keyword.
pub fn unread_result(placed: &Placed, mentions: &Mentions) -> Option<Problem> {
    let task = &*placed.task;
    let is_excused = task.failed_when.as_ref().is_some_and(|when| when.literal() == Some(false));
    let at = if is_excused { place_of(&task.node, "failed_when") } else { placed.flag(Setting::IgnoreErrors)? };
    let cannot_fail = task.action.only_renders() || matches!(task.action, Action::Meta(_));
    if placed.in_cleanup || cannot_fail || tidies_up(task) {
        return None;
    }
    let is_inherited = !is_excused && task.keywords.setting(Setting::IgnoreErrors).is_none();
    let message = match &task.register {
        Some(name) if is_read(name, task, mentions) => return None,
        _ if is_inherited => "errors are ignored here, for a task whose result nothing reads".to_owned(),
        Some(name) => format!("errors are ignored here, and no later task reads `{name}`"),
        None => "errors are ignored here, and the result is not kept".to_owned(),
    };
    let hint = "name the failure that you expect in `failed_when`, or test the result in a later task";
    let problem = Problem::new(message).code("ignored-result").at(&at).hint(hint);
    Some(if is_inherited { problem.related(&task.at, "this one") } else { problem })
}

fn is_read(name: &str, task: &Task, mentions: &Mentions) -> bool {
    let is_prose = |line: &&str| {
        let line = line.trim_start();
        line.starts_with('#') || (line.starts_with("- name:") && !line.contains("{{"))
    };
    let later = task.at.source.text[last_offset(&task.node)..].lines().skip(1).filter(|line| !is_prose(line));
    let next = later.flat_map(mentions::words).find(|(word, _)| *word == name);
    next.map_or_else(|| mentions.is_read_from_elsewhere(name), |(_, role)| role != Role::Registered)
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
        "pkill",
        "shutdown",
        "reboot",
        "destroy",
        "wipe",
        "zap",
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
