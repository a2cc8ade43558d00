//! The values that no output may show.

use std::collections::HashSet;
use std::ops::Range;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use minijinja::value::ValueKind;
use parking_lot::Mutex;

use crate::phrases::{Phrases, SHORTEST};
use crate::template::Value;
use crate::vars::is_password_name;
use crate::yaml::{Kind, Node};

pub const MASK: &str = "********";
/// A longer value is found by its lines and pieces, so that a part of it is found too.
const LONGEST: usize = 512;

#[derive(Default)]
pub struct Secrets(Mutex<State>);

#[derive(Default)]
struct State {
    known: HashSet<String>,
    unreported: Vec<String>,
    spellings: Phrases,
}

impl Secrets {
    pub fn keep(&self, secret: &str) {
        if secret.trim().chars().nth(SHORTEST - 1).is_none() {
            return;
        }
        let mut state = self.0.lock();
        if state.known.insert(secret.to_owned()) {
            state.unreported.push(secret.to_owned());
            spellings(secret).into_iter().for_each(|spelling| state.spellings.insert(spelling));
        }
    }

    /// Keeps every piece of text in `value`.
    pub fn keep_value(&self, value: &Value) {
        for_each_text(value, &mut |text| self.keep(text));
    }

    /// Keeps the literal text under each key that is named like a password, or all of it.
    pub fn keep_passwords(&self, node: &Node, all: bool) {
        match &node.kind {
            Kind::Map(entries) => {
                for entry in entries.iter() {
                    let is_password = entry.value.as_scalar().is_some() && is_password_name(entry.name());
                    self.keep_passwords(&entry.value, all || is_password);
                }
            }
            Kind::List(items) => items.iter().for_each(|item| self.keep_passwords(item, all)),
            Kind::Scalar(value) | Kind::Unsafe(value) if all => {
                let text = value.to_string();
                if matches!(node.kind, Kind::Unsafe(_)) || !crate::template::is_template(&text) {
                    self.keep(&text);
                }
            }
            _ => {}
        }
    }

    /// The secrets kept since the last call.
    pub fn take_unreported(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unreported)
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().known.is_empty()
    }

    pub fn mask(&self, text: &mut String) {
        let found = self.find(text);
        if found.is_empty() {
            return;
        }
        let (mut masked, mut done) = (String::new(), 0);
        for range in found {
            if range.start > done || done == 0 {
                masked.push_str(&text[done..range.start]);
                masked.push_str(MASK);
            }
            done = done.max(range.end);
        }
        masked.push_str(&text[done..]);
        *text = masked;
    }

    pub fn masked(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.mask(&mut text);
        text
    }

    pub fn mask_json(&self, value: &mut serde_json::Value) {
        match value {
            serde_json::Value::String(text) => self.mask(text),
            serde_json::Value::Array(items) => items.iter_mut().for_each(|item| self.mask_json(item)),
            serde_json::Value::Object(fields) => self.mask_fields(fields),
            serde_json::Value::Number(number) if !self.find(&number.to_string()).is_empty() => *value = MASK.into(),
            _ => {}
        }
    }

    pub fn mask_fields(&self, fields: &mut strictplay_modules::Fields) {
        for (mut name, mut value) in std::mem::take(fields) {
            self.mask(&mut name);
            self.mask_json(&mut value);
            fields.insert(name, value);
        }
    }

    fn find(&self, text: &str) -> Vec<Range<usize>> {
        self.0.lock().spellings.find(text)
    }
}

pub fn for_each_text(value: &Value, visit: &mut dyn FnMut(&str)) {
    match (value.as_str(), value.kind()) {
        (Some(text), _) => visit(text),
        (_, ValueKind::Map) => {
            let pairs = value.as_object().and_then(|map| map.try_iter_pairs());
            pairs.into_iter().flatten().for_each(|(_, item)| for_each_text(&item, visit));
        }
        (_, ValueKind::Seq) => value.try_iter().into_iter().flatten().for_each(|item| for_each_text(&item, visit)),
        _ => {}
    }
}

/// The ways in which a secret can turn up: line by line, escaped, and in base64 at any alignment.
fn spellings(secret: &str) -> Vec<String> {
    let mut spellings = vec![BASE64_STANDARD.encode(secret)];
    let trimmed = secret.trim();
    for skipped in 0..3 {
        let rest = &trimmed.as_bytes()[skipped..];
        spellings.push(BASE64_STANDARD_NO_PAD.encode(&rest[..rest.len() / 3 * 3]));
    }
    let lines = trimmed.lines().map(str::trim).filter(|line| line.chars().nth(SHORTEST - 1).is_some());
    for text in std::iter::once(trimmed).chain(lines) {
        let json = serde_json::Value::from(text).to_string();
        spellings.push(json[1..json.len() - 1].to_owned());
        spellings.push(text.replace('\'', "'\"'\"'"));
        spellings.push(text.to_owned());
    }
    spellings.sort_unstable();
    spellings.dedup();
    spellings.iter().flat_map(|spelling| pieces(spelling)).collect()
}

fn pieces(mut text: &str) -> Vec<String> {
    let mut pieces = Vec::new();
    while text.len() > LONGEST {
        let (piece, rest) = text.split_at(text.floor_char_boundary(LONGEST / 2));
        pieces.push(piece.to_owned());
        text = rest;
    }
    pieces.push(text.to_owned());
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(secrets: &[&str], text: &str) -> String {
        let (kept, mut text) = (Secrets::default(), text.to_owned());
        secrets.iter().for_each(|secret| kept.keep(secret));
        kept.mask(&mut text);
        text
    }

    #[test]
    fn overlapping_secrets_leave_no_piece() {
        assert_eq!(masked(&["abcdefghij", "ghijklmnop"], "<abcdefghijklmnop>"), "<********>");
    }

    #[test]
    fn base64_is_found_at_any_alignment() {
        for prefix in ["", "a:", "ab:", "abc:"] {
            let encoded = BASE64_STANDARD.encode(format!("{prefix}correct-horse-battery\n"));
            let shown = masked(&["correct-horse-battery"], &encoded).replace(MASK, "");
            assert!(shown.len() <= 12, "{shown}");
        }
    }

    #[test]
    fn lines_of_a_long_secret_are_found_alone() {
        assert_eq!(masked(&["first-line-of-key\nsecond-line-of-key"], "x second-line-of-key"), "x ********");
    }

    #[test]
    fn short_values_are_left() {
        assert_eq!(masked(&["admin"], "admin console"), "admin console");
    }
}
