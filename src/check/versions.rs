//! Versions such as 4.10, which YAML and INI inventories read as the number 4.1.

use super::discover::{File, Kind as FileKind};
use crate::problem::Problem;
use crate::source::{Position, Source};
use crate::yaml::{Kind, Node};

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
        _ => {}
    }
}

fn problem(name: &str, at: &Position) -> Option<Problem> {
    let spelt =
        at.source.text[at.offset..].split(|letter: char| letter.is_whitespace() || ",]}".contains(letter)).next()?;
    let (number, (_, fraction)) = (spelt.parse::<f64>().ok()?, spelt.split_once('.')?);
    let name = name.to_lowercase();
    let names_a_version = ["version", "release", "channel"].iter().any(|word| name.contains(word))
        || name.split('_').any(|word| matches!(word, "ver" | "tag"));
    (names_a_version && fraction.len() > 1 && fraction.ends_with('0')).then(|| {
        Problem::new(format!("the version {spelt} is read as the number {number:?}"))
            .code("version-as-number")
            .at(at)
            .hint(format!("quote it: \"{spelt}\""))
    })
}
