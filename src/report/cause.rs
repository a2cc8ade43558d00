//! Why a task failed, in one line or in full.

use std::fmt::Write;

use serde_json::Value;
use strictplay_modules::Outcome;

use super::text::{one_line, plain};
use crate::condition::Tree;
use crate::event::TaskResult;

const LAST_LINES: usize = 20;
const LONGEST_LINE: usize = 2_000;

fn message(outcome: &Outcome) -> Option<String> {
    let text = match outcome.fields.get("msg")? {
        Value::String(text) => text.clone(),
        Value::Array(lines) => {
            lines.iter().cloned().map(strictplay_modules::parameter::python_text).collect::<Vec<_>>().join("\n")
        }
        other => other.to_string(),
    };
    Some(text).filter(|text| !text.trim().is_empty() && text != "non-zero return code")
}

/// Stderr, or stdout if stderr is empty.
fn output(outcome: &Outcome) -> Option<(&'static str, &str)> {
    ["stderr", "stdout"]
        .into_iter()
        .find_map(|name| Some((name, outcome.text(name).filter(|text| !text.trim().is_empty())?)))
}

fn command(outcome: &Outcome) -> Option<String> {
    match outcome.fields.get("cmd")? {
        Value::Array(words) => {
            let is_simple = |word: &str| {
                !word.is_empty()
                    && word.chars().all(|letter| letter.is_alphanumeric() || "-_=+/.,:@%*".contains(letter))
            };
            let quoted = |word: &str| {
                if is_simple(word) {
                    word.to_owned()
                } else {
                    shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into)
                }
            };
            Some(words.iter().filter_map(Value::as_str).map(quoted).collect::<Vec<_>>().join(" "))
        }
        other => other.as_str().map(str::to_owned),
    }
}

pub fn brief(result: &TaskResult) -> String {
    let last_lines = output(&result.outcome).map(|(_, text)| {
        let lines: Vec<&str> = text.lines().rev().filter(|line| !line.trim().is_empty()).take(3).collect();
        lines.into_iter().rev().map(|line| one_line(line, 300)).collect::<Vec<_>>().join(" | ")
    });
    let reason = result.failure.as_ref().and_then(|failure| failure.reason.clone());
    let rc = result.outcome.rc().filter(|rc| *rc != 0).map(|rc| format!("rc {rc}"));
    let parts = [reason, rc, message(&result.outcome)].into_iter().flatten().map(|part| one_line(&part, 300));
    parts.chain(last_lines).collect::<Vec<_>>().join(": ")
}

/// Labelled pieces of plain text, each of any number of lines.
pub fn details(result: &TaskResult) -> Vec<(String, String)> {
    let (outcome, failure) = (&*result.outcome, result.failure.clone().unwrap_or_default());
    let mut details = Vec::new();
    let mut add = |label: &str, text: Option<String>| {
        details.extend(text.map(|text| (label.to_owned(), plain(text.trim_end()).into_owned())))
    };
    add("item", result.item.clone());
    add("command", command(outcome).map(|command| first_lines(&command, 12)));
    add("rc", outcome.rc().map(|rc| rc.to_string()));
    add("cause", failure.excerpt.map(|excerpt| excerpt.trim_start_matches("error: ").to_owned()).or(failure.reason));
    add("message", message(outcome).map(|message| first_lines(&message, 200)));
    if let Some((name, text)) = output(outcome) {
        add(name, Some(last_lines(text)));
    }
    for condition in &failure.conditions {
        add(&condition.keyword, Some(draw_condition(&condition.tree)));
    }
    add("hint", failure.hint);
    details
}

fn shortened(line: &str) -> String {
    if line.len() <= LONGEST_LINE {
        return line.to_owned();
    }
    let (head, tail) =
        (line.floor_char_boundary(LONGEST_LINE / 2), line.ceil_char_boundary(line.len() - LONGEST_LINE / 2));
    format!("{} [...] {}", &line[..head], &line[tail..])
}

fn first_lines(text: &str, most: usize) -> String {
    let left_out = text.lines().count().checked_sub(most + 1).map(|more| format!("[{} more lines]", more + 1));
    text.lines().take(most).map(shortened).chain(left_out).collect::<Vec<_>>().join("\n")
}

fn last_lines(text: &str) -> String {
    let text = text.trim_end();
    let skipped = text.lines().count().saturating_sub(LAST_LINES);
    let note =
        (skipped > 0).then(|| format!("[{skipped} earlier lines: `strictplay show --task NAME` prints them all]"));
    note.into_iter().chain(text.lines().skip(skipped).map(shortened)).collect::<Vec<_>>().join("\n")
}

/// One line a node, each with its value.
pub fn draw_condition(tree: &Tree<(String, Option<bool>)>) -> String {
    let mut text = String::new();
    draw(tree, 0, &mut text);
    text
}

fn draw(tree: &Tree<(String, Option<bool>)>, depth: usize, out: &mut String) {
    let (label, branches) = match tree {
        Tree::Leaf((text, _)) => (one_line(text, 300), &[][..]),
        Tree::Any(branches) => ("any:".to_owned(), &branches[..]),
        Tree::All(branches) => ("all:".to_owned(), &branches[..]),
        Tree::Not(branch) => ("not:".to_owned(), std::slice::from_ref(&**branch)),
    };
    let value = tree.value(&|(_, value)| *value).map_or("-".to_owned(), |value| value.to_string());
    _ = writeln!(out, "{value:<6}{:indent$}{label}", "", indent = depth * 2);
    branches.iter().for_each(|branch| draw(branch, depth + 1, out));
}
