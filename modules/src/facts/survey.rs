use std::collections::BTreeMap;

use serde_json::Value;

use crate::Fields;

/// The output of `survey.sh`, by the name of each part.
pub struct Survey<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Survey<'a> {
    pub fn parse(output: &'a str) -> Self {
        let parts = output.split("\n==> ").filter_map(|part| part.split_once(" <=="));
        Self(parts.map(|(name, text)| (name, text.trim())).collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Empty if the part is missing.
    pub fn text(&self, name: &str) -> &'a str {
        self.0.get(name).copied().unwrap_or_default()
    }

    pub fn words(&self, name: &str) -> Vec<&'a str> {
        self.text(name).split_whitespace().collect()
    }

    /// The values on the lines of a part that start with `key` and then `separator`, unquoted.
    pub fn values(&self, name: &str, key: &str, separator: char) -> impl Iterator<Item = &'a str> {
        let pairs = self.text(name).lines().filter_map(move |line| line.split_once(separator));
        pairs.filter(move |(found, _)| found.trim() == key).map(|(_, value)| value.trim().trim_matches(['"', '\'']))
    }

    /// The parts whose names have this start and end, by what is in between.
    pub fn between(&self, start: &str, end: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().filter_map(move |(name, text)| Some((name.strip_prefix(start)?.strip_suffix(end)?, *text)))
    }

    pub fn has_path(&self, path: &str) -> bool {
        self.text("paths").lines().any(|line| line == path)
    }
}

/// The entries of a JSON object.
pub fn entries(object: Value) -> Fields {
    if let Value::Object(fields) = object { fields } else { Fields::new() }
}
