//! Paths into an object, such as `spec.ports[0].port` or `metadata.labels[example.com/tier]`.

use std::fmt;

use serde_json::Value;

use super::object::slot;
use crate::parameter::{FromArgument, Kind, python_text};

/// The longest list that setting an item may make.
const LIST_LENGTH: usize = 65_536;

#[derive(Debug, Clone)]
pub struct FieldPath {
    written: String,
    steps: Vec<Step>,
}

#[derive(Debug, Clone)]
struct Step {
    key: String,
    /// A number in brackets.
    index: Option<usize>,
}

impl FieldPath {
    /// A backslash makes the next character part of a key.
    pub fn parse(written: &str) -> Result<Self, String> {
        let (mut steps, mut key) = (Vec::new(), String::new());
        let finish = |key: &mut String, steps: &mut Vec<Step>| {
            steps.extend((!key.is_empty()).then(|| Step { key: std::mem::take(key), index: None }));
        };
        let mut characters = written.chars();
        while let Some(character) = characters.next() {
            match character {
                '\\' => key.extend(characters.next()),
                '.' => finish(&mut key, &mut steps),
                '[' => {
                    finish(&mut key, &mut steps);
                    let (inside, rest) =
                        characters.as_str().split_once(']').ok_or_else(|| format!("`{written}` lacks a `]`"))?;
                    steps.push(Step { key: inside.trim_matches(['"', '\'']).to_owned(), index: inside.parse().ok() });
                    characters = rest.chars();
                }
                other => key.push(other),
            }
        }
        finish(&mut key, &mut steps);
        if steps.is_empty() || steps.iter().any(|step| step.index.is_some_and(|index| index >= LIST_LENGTH)) {
            return Err(format!("`{written}` is not the path of a field"));
        }
        Ok(Self { written: written.to_owned(), steps })
    }

    /// Null if nothing is there.
    pub fn get<'a>(&self, object: &'a Value) -> &'a Value {
        self.steps.iter().fold(object, |value, step| match step.key.parse::<usize>() {
            Ok(index) if value.is_array() => &value[index],
            _ => &value[&step.key],
        })
    }

    /// The place that the path names, made if need be.
    pub fn make<'a>(&self, object: &'a mut Value) -> &'a mut Value {
        self.steps.iter().fold(object, |value, step| match step.index {
            Some(index) => {
                let mut list = value.as_array_mut().map(std::mem::take).unwrap_or_default();
                list.resize(list.len().max(index + 1), Value::Null);
                *value = list.into();
                &mut value[index]
            }
            None => slot(value, &step.key),
        })
    }

    pub fn remove(&self, object: &mut Value) {
        let Some((last, parents)) = self.steps.split_last() else { return };
        let parent = parents.iter().try_fold(object, |value, step| match step.index {
            Some(index) if value.is_array() => value.get_mut(index),
            _ => value.get_mut(&step.key),
        });
        match (parent, last.index) {
            (Some(Value::Object(map)), _) => drop(map.shift_remove(&last.key)),
            (Some(Value::Array(list)), Some(index)) if index < list.len() => drop(list.remove(index)),
            _ => {}
        }
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.written)
    }
}

impl FromArgument for FieldPath {
    const KIND: Kind = Kind::Text;

    fn from_argument(value: Value) -> Result<Self, String> {
        Self::parse(&python_text(value))
    }
}
