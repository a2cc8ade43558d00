//! Variables as they were defined, and stacks of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indexmap::IndexMap;

use crate::problem::Result;
use crate::source::Position;
use crate::template::{Data, Value};
use crate::yaml::{Entry, Node};

static MERGES_MAPS: AtomicBool = AtomicBool::new(false);

/// `hash_behaviour = merge`. As in Ansible, it holds for the whole process.
pub fn merge_maps() {
    MERGES_MAPS.store(true, Ordering::Relaxed);
}

pub fn merges_maps() -> bool {
    MERGES_MAPS.load(Ordering::Relaxed)
}

#[derive(Debug, Clone)]
pub struct Variable {
    pub data: Data,
    /// `None` for a value that the run made.
    pub at: Option<Position>,
}

impl Variable {
    pub fn merged(&self, winner: &Self) -> Self {
        Self { data: self.data.merged(&winner.data), at: winner.at.clone() }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Vars(IndexMap<Arc<str>, Variable>);

impl Vars {
    /// Reads a map. `what` names the node in the error.
    pub fn from_node(node: &Node, what: &str) -> Result<Self> {
        Ok(Self::from_entries(node.map(what)?))
    }

    pub fn from_entries<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Self {
        let variable = |entry: &Entry| Variable { data: Data::new(&entry.value), at: Some(entry.key.at.clone()) };
        Self(entries.into_iter().map(|entry| (entry.key.to_value().to_string().into(), variable(entry))).collect())
    }

    pub fn get(&self, name: &str) -> Option<&Data> {
        self.0.get(name).map(|variable| &variable.data)
    }

    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.0.get(name)
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.insert(name, Variable { data: Data::plain(value), at: None });
    }

    pub fn insert(&mut self, name: &str, variable: Variable) {
        self.0.insert(name.into(), variable);
    }

    /// Adds `other`'s variables, which win.
    pub fn extend(&mut self, other: &Self) {
        self.0.reserve(other.0.len());
        for (name, new) in &other.0 {
            let replace = |old: &mut Variable| *old = if merges_maps() { old.merged(new) } else { new.clone() };
            self.0.entry(Arc::clone(name)).and_modify(replace).or_insert_with(|| new.clone());
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Variable)> {
        self.0.iter().map(|(name, variable)| (&**name, variable))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// A stack in which the last pushed wins. Cheap to clone.
#[derive(Debug, Clone, Default)]
pub struct Layers(Option<Arc<(Arc<Vars>, Layers)>>);

impl Layers {
    pub fn push(&mut self, vars: &Arc<Vars>) {
        if !vars.is_empty() {
            self.0 = Some(Arc::new((Arc::clone(vars), self.clone())));
        }
    }

    /// The winning layer comes first.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Vars>> {
        std::iter::successors(self.0.as_deref(), |(_, below)| below.0.as_deref()).map(|(vars, _)| vars)
    }

    pub fn lowest_first(&self) -> impl Iterator<Item = &Arc<Vars>> {
        self.iter().collect::<Vec<_>>().into_iter().rev()
    }
}

/// Whether a variable's name says that it holds a password.
pub fn is_password_name(name: &str) -> bool {
    let last_word = name.rsplit(['_', '-', '.']).next().unwrap_or(name).as_bytes();
    let ends_with = |end: &str| {
        last_word.len().checked_sub(end.len()).is_some_and(|at| last_word[at..].eq_ignore_ascii_case(end.as_bytes()))
    };
    let is_password =
        last_word.eq_ignore_ascii_case(b"pass") || ["password", "passwd", "passphrase"].into_iter().any(ends_with);
    // `update_password: on_create` and nginx's `proxy_pass` hold no secret.
    is_password && name != "update_password" && !name.ends_with("proxy_pass")
}

pub fn is_legal_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}
