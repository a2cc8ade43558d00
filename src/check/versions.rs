//! Versions such as 4.10, which YAML and INI inventories read as the number 4.1.

use super::discover::{File, Kind as FileKind};
use crate::condition::words;
use crate::problem::Problem;
use crate::source::{Position, Source};
use crate::yaml::{Kind, Node};

const CONDITIONS: [&str; 10] =
    ["when", "failed_when", "changed_when", "until", "abort_when", "break_when", "that", "any", "all", "not"];

pub fn read_as_numbers(file: &File) -> Vec<Problem> {
    let mut problems = Vec::new();
    file.node.iter().for_each(|node| in_yaml(node, "", &mut problems));
    if let Some(Ok(source)) = (file.kind == FileKind::IniInventory).then(|| Source::read(&file.path)) {
        for (offset, _) in source.text.match_indices('=') {
            let before = &source.text[source.text[..offset].rfind('\n').map_or(0, |newline| newline + 1)..offset];
            let name =
                before.rsplit(char::is_whitespace).next().filter(|_| !before.trim_start().starts_with(['#', ';']));
            problems.extend(name.and_then(|name| problem(name, &source.at(offset + 1))));
        }
    }
    problems
}

fn in_yaml(node: &Node, name: &str, problems: &mut Vec<Problem>) {
    match &node.kind {
        Kind::Map(entries) => entries.iter().for_each(|entry| in_yaml(&entry.value, entry.name(), problems)),
        Kind::List(items) => items.iter().for_each(|item| in_yaml(item, name, problems)),
        Kind::Scalar(value) if value.is_number() => problems.extend(problem(name, &node.at)),
        Kind::Scalar(value) if let Some(text) = value.as_str() => {
            if CONDITIONS.contains(&name) {
                problems.extend(in_expression(node, 0, text, ""));
                return;
            }
            for (start, _) in text.match_indices("{{") {
                let expression = text[start + 2..].split("{{").next().and_then(|rest| rest.split("}}").next());
                let key = text[..start].trim_end_matches(['"', '\'']).strip_suffix('=');
                let name = key.and_then(|before| before.rsplit(' ').next()).unwrap_or(name);
                problems.extend(in_expression(node, start + 2, expression.unwrap_or_default(), name));
            }
        }
        _ => {}
    }
}

/// `expression` is at `start` in the node's text. `name` is the key that its result goes to.
fn in_expression(node: &Node, start: usize, expression: &str, name: &str) -> Option<Problem> {
    if !expression.contains('0') {
        return None;
    }
    let words = words(expression);
    let mut clauses = words.split(|word| matches!(word.text, "and" | "or"));
    clauses.find_map(|clause| {
        let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let is_about_a_version = names_a_version(name) || clause.iter().any(|word| names_a_version(word.text));
        clause.windows(3).filter(|_| is_about_a_version).find_map(|parts| {
            (is_number(parts[0].text) && parts[1].text == ".").then_some(())?;
            let spelt = &expression[parts[0].offset..parts[2].end()];
            loses_a_zero(spelt).then(|| misread(spelt, &node.position_of(start + parts[0].offset)))?
        })
    })
}

fn problem(name: &str, at: &Position) -> Option<Problem> {
    let spelt =
        at.source.text[at.offset..].split(|letter: char| letter.is_whitespace() || ",]}".contains(letter)).next()?;
    (names_a_version(name) && loses_a_zero(spelt)).then(|| misread(spelt, at))?
}

fn names_a_version(name: &str) -> bool {
    let name = name.to_lowercase();
    ["version", "release", "channel"].iter().any(|word| name.contains(word))
        || name.split('_').any(|word| matches!(word, "ver" | "tag"))
}

fn loses_a_zero(spelt: &str) -> bool {
    spelt.split_once('.').is_some_and(|(_, fraction)| fraction.len() > 1 && fraction.ends_with('0'))
}

fn misread(spelt: &str, at: &Position) -> Option<Problem> {
    let problem = Problem::new(format!("the version {spelt} is read as the number {:?}", spelt.parse::<f64>().ok()?));
    Some(problem.code("version-as-number").at(at).hint(format!("quote it: '{spelt}'")))
}
