//! `strictplay fix`: finds bare `failed_when` lists, and rewrites them in place.

mod rewrite;

use std::sync::Arc;

pub use rewrite::rewrite;

use crate::condition::{Condition, Reading, Tree};
use crate::problem::Result;
use crate::source::Source;
use crate::yaml::{self, Entry, Kind, Node};

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Meaning {
    /// It fails if one item is true
    Any,
    /// It fails only if all are true, as in Ansible
    All,
}

pub struct BareList {
    pub entry: Entry,
    register: Option<String>,
}

/// In the order of the file, leaving out those under `strict: false`.
pub fn bare_lists(source: &Arc<Source>) -> Result<Vec<BareList>> {
    let mut found = Vec::new();
    yaml::parse(source)?
        .documents
        .iter()
        .filter(|document| document.as_list().is_some())
        .for_each(|document| collect(document, true, &mut found));
    found.sort_by_key(|list| list.entry.key.at.offset);
    found.dedup_by_key(|list| list.entry.key.at.offset);
    Ok(found)
}

fn collect(node: &Node, strict: bool, found: &mut Vec<BareList>) {
    match &node.kind {
        Kind::List(items) => items.iter().for_each(|item| collect(item, strict, found)),
        Kind::Map(entries) => {
            let strict = node.get("strict").map_or(strict, |strict| strict.to_value().is_true());
            for entry in entries.iter() {
                match entry.name() {
                    "failed_when" if strict && entry.value.as_list().is_some_and(|items| items.len() > 1) => {
                        found.push(BareList {
                            entry: entry.clone(),
                            register: node.get("register").and_then(Node::as_str).map(str::to_owned),
                        });
                    }
                    "tasks" | "pre_tasks" | "post_tasks" | "handlers" | "block" | "rescue" | "always" => {
                        collect(&entry.value, strict, found)
                    }
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

impl BareList {
    pub fn items(&self) -> &[Node] {
        self.entry.value.one_or_many()
    }

    /// Only a failure test followed by `not in` exceptions on stderr or msg is sure to mean `all`.
    pub fn is_clearly_all(&self) -> bool {
        let leaf = |item: &Node| match Condition::parse(item, false).ok()??.tree {
            Tree::Leaf(leaf) => {
                Some((leaf.reading(&|name| self.register.as_deref() == Some(name)), leaf.text.replace(' ', "")))
            }
            _ => None,
        };
        let tests_for_failure = |(reading, text): (Reading, String)| {
            let is_success =
                text.ends_with("==0") || text.contains("succe") || text.contains("isnotfail") || text.contains(".rcin");
            reading == Reading::State && !text.contains("status") && is_success == text.contains("isnotsucce")
        };
        let is_exception = |(reading, text): (Reading, String)| {
            let searched = text.rsplit_once("notin").map_or("", |(_, searched)| searched);
            reading == Reading::Search { true_if_found: false }
                && (searched.contains("stderr") || searched.contains("msg"))
        };
        let mut leaves = self.items().iter().map(leaf);
        leaves.next().flatten().is_some_and(tests_for_failure) && leaves.all(|leaf| leaf.is_some_and(is_exception))
    }
}
