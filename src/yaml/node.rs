use std::sync::Arc;

use minijinja::Value;

use crate::problem::{Problem, Result};
use crate::source::Position;

/// Cheap to clone: an alias shares its anchor's children.
#[derive(Debug, Clone)]
pub struct Node {
    pub kind: Kind,
    pub at: Position,
}

#[derive(Debug, Clone)]
pub enum Kind {
    /// Null, a boolean, a number or text.
    Scalar(Value),
    /// Text under `!unsafe`: never a template.
    Unsafe(Value),
    /// The ciphertext under `!vault`.
    Vault(Arc<str>),
    List(Arc<[Node]>),
    /// `<<` is already merged, and keys are unique.
    Map(Arc<[Entry]>),
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub key: Node,
    pub value: Node,
}

impl Entry {
    /// The key, or "" if it is not text.
    pub fn name(&self) -> &str {
        self.key.as_str().unwrap_or_default()
    }
}

impl Node {
    pub fn scalar(value: impl Into<Value>, at: &Position) -> Self {
        Self { kind: Kind::Scalar(value.into()), at: at.clone() }
    }

    pub fn map_of<'a>(entries: impl IntoIterator<Item = (&'a str, Self)>, at: &Position) -> Self {
        let entry = |(name, value)| Entry { key: Self::scalar(name, at), value };
        Self { kind: Kind::Map(entries.into_iter().map(entry).collect()), at: at.clone() }
    }

    pub fn as_scalar(&self) -> Option<&Value> {
        match &self.kind {
            Kind::Scalar(value) | Kind::Unsafe(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        self.as_scalar()?.as_str()
    }

    pub fn is_null(&self) -> bool {
        self.as_scalar().is_some_and(Value::is_none)
    }

    pub fn as_list(&self) -> Option<&[Node]> {
        match &self.kind {
            Kind::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&[Entry]> {
        match &self.kind {
            Kind::Map(entries) => Some(entries),
            _ => None,
        }
    }

    pub fn get(&self, name: &str) -> Option<&Node> {
        self.as_map()?.iter().find(|entry| entry.name() == name).map(|entry| &entry.value)
    }

    /// The items of a list; null is an empty one. `what` names the node in the error.
    pub fn list(&self, what: &str) -> Result<&[Node]> {
        self.as_list().or(self.is_null().then_some(&[])).ok_or_else(|| self.unexpected(what, "a list"))
    }

    /// The entries of a map; null is an empty one.
    pub fn map(&self, what: &str) -> Result<&[Entry]> {
        self.as_map().or(self.is_null().then_some(&[])).ok_or_else(|| self.unexpected(what, "a map"))
    }

    /// Text, or a number or boolean spelt as text.
    pub fn text(&self, what: &str) -> Result<String> {
        self.as_scalar()
            .filter(|value| !value.is_none())
            .map(Value::to_string)
            .ok_or_else(|| self.unexpected(what, "text"))
    }

    /// The items of a list, or else this node alone; null is no items.
    pub fn one_or_many(&self) -> &[Node] {
        self.list("").unwrap_or(std::slice::from_ref(self))
    }

    pub fn unexpected(&self, what: &str, expected: &str) -> Problem {
        let found = match &self.kind {
            Kind::List(_) => "a list",
            Kind::Map(_) => "a map",
            Kind::Scalar(value) if value.is_none() => "empty",
            Kind::Scalar(value) if value.is_number() => "a number",
            Kind::Scalar(value) if value.as_str().is_none() => "a boolean",
            _ => "text",
        };
        Problem::new(format!("{what} must be {expected}, but is {found}")).at(&self.at)
    }

    /// The node as plain data, in which nothing is a template.
    pub fn to_value(&self) -> Value {
        match &self.kind {
            Kind::Scalar(value) | Kind::Unsafe(value) => value.clone(),
            Kind::Vault(text) => Value::from(text),
            Kind::List(items) => items.iter().map(Self::to_value).collect::<Vec<_>>().into(),
            Kind::Map(entries) => {
                Value::from_pairs(entries.iter().map(|entry| (entry.key.to_value(), entry.value.to_value())))
            }
        }
    }

    /// The place of a byte in this scalar's text: exact where the file spells the text as it is, else the nearest line.
    pub fn position_of(&self, offset: usize) -> Position {
        let text = self.as_str().unwrap_or_default();
        let offset = text.floor_char_boundary(offset);
        let line_start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
        let line = text[line_start..].lines().next().unwrap_or_default();
        let file = &self.at.source.text[self.at.offset..];
        let nearby = &file[..file.floor_char_boundary(text.len() * 4 + 256)];
        match nearby.find(line) {
            Some(found) if !line.is_empty() => self.at.source.at(self.at.offset + found + offset - line_start),
            _ => self.at.clone(),
        }
    }
}
