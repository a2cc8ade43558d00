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

    /// Whether the list is written earlier in the file, and only named here.
    pub fn is_alias(&self) -> bool {
        self.entry.value.at.offset < self.entry.key.at.offset
    }

    /// Only a failure test followed by `not in` exceptions on stderr or msg is sure to mean `all`.
    pub fn is_clearly_all(&self) -> bool {
        let leaf = |item: &Node| match Condition::parse(item, false).ok()??.tree {
            Tree::Leaf(leaf) => {
                Some((leaf.reading(&|name| self.register.as_deref() == Some(name)), leaf.text.replace(' ', "")))
            }
            _ => None,
        };
        let is_exception = |(reading, text): (Reading, String)| {
            let searched = text.rsplit_once("notin").map_or("", |(_, searched)| searched);
            reading == Reading::Search { true_if_found: false }
                && (searched.contains("stderr") || searched.contains("msg"))
        };
        let mut leaves = self.items().iter().map(leaf);
        leaves.next().flatten().is_some_and(|(_, text)| self.tests_for_failure(&text))
            && leaves.all(|leaf| leaf.is_some_and(is_exception))
    }

    /// `text` has no spaces. A spelling that is not listed may mean anything, so it is asked about.
    fn tests_for_failure(&self, text: &str) -> bool {
        let text = text.replace("|int", "").replace("['", ".").replace("']", "").replace(['(', ')'], "");
        let after_result = |text: &str| Some(text.strip_prefix(self.register.as_deref()?)?.to_owned());
        let says_failed = |test: String| {
            matches!(&*test, ".rc" | ".rc!=0" | ".rc>0" | ".rc>=1" | ".failed" | "isfailed" | "isfailure" | "|failed")
                || matches!(&*test, "isnotsuccess" | "isnotsucceeded" | "isnotsuccessful")
                || test.starts_with(".rcnotin[0,")
                || test.strip_prefix(".rc==").is_some_and(|rc| rc.parse::<u8>().is_ok_and(|rc| rc > 0))
        };
        let says_succeeded = |test: String| matches!(&*test, ".rc==0" | "issuccess" | "issucceeded" | "issuccessful");
        after_result(&text).is_some_and(says_failed)
            || text.strip_prefix("not").and_then(after_result).is_some_and(says_succeeded)
    }
}
