//! The moves that a field may make.

use std::collections::{HashMap, VecDeque};

use serde_json::Value;

use crate::cluster::{FieldPath, nested_parameters};
use crate::parameter::python_text;
use crate::{Fields, parameters};

parameters! {
    /// The moves that one field may make.
    pub struct Transition {
        /// The field's path.
        field: FieldPath,
        /// What it counts as when it is absent or empty.
        unset: Option<Value>,
        /// For each value, the values that may follow it.
        allow: Fields,
    }
}
nested_parameters!(Transition);

/// Map keys are always text, so values are compared as text.
fn word(value: &Value) -> String {
    match python_text(value.clone()) {
        word if word == "True" || word == "False" => word.to_lowercase(),
        word => word,
    }
}

impl Transition {
    /// Why the move is refused, if it is. A null `before` is an object that does not exist.
    pub fn refusal(&self, before: &Value, after: &Value) -> Option<String> {
        let state = |object| {
            Some(self.field.get(object)).filter(|it| !it.is_null() && *it != "").or(self.unset.as_ref()).map(word)
        };
        // With no `unset`, a field that is not yet set may start anywhere.
        let (from, to) = (state(before)?, state(after).unwrap_or_default());
        if from == to || self.next(&from).contains(&to) {
            return None;
        }
        let way = match self.shortest_path(&from, &to) {
            Some(path) => format!("the shortest allowed path is {}", path.join(" -> ")),
            None => {
                format!("no allowed path leads there; from `{from}` it may move to [{}]", self.next(&from).join(", "))
            }
        };
        Some(format!("{}: the move from `{from}` to `{to}` is not allowed; {way}", self.field))
    }

    fn next(&self, from: &str) -> Vec<String> {
        match self.allow.iter().find(|(key, _)| word(&key.as_str().into()) == from) {
            Some((_, Value::Array(values))) => values.iter().map(word).collect(),
            Some((_, Value::Null)) | None => Vec::new(),
            Some((_, single)) => vec![word(single)],
        }
    }

    fn shortest_path(&self, from: &str, to: &str) -> Option<Vec<String>> {
        let mut previous = HashMap::from([(from.to_owned(), None)]);
        let mut queue = VecDeque::from([from.to_owned()]);
        while let Some(current) = queue.pop_front() {
            for next in self.next(&current) {
                previous.entry(next.clone()).or_insert_with(|| {
                    queue.push_back(next);
                    Some(current.clone())
                });
            }
        }
        previous.get(to)?;
        let mut path: Vec<_> = std::iter::successors(Some(to.to_owned()), |at| previous.get(at)?.clone()).collect();
        path.reverse();
        Some(path)
    }
}
