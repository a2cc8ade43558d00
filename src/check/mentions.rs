//! Where each word turns up in a project, and as what.
//!
//! It reads text, not structure, so that inventories, templates, comments and docs all count as evidence.
//! The rules that use it therefore err towards silence.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::vars::Vars;

const LARGEST_FILE: u64 = 1 << 20;

#[derive(Default)]
pub struct Mentions {
    files: HashSet<PathBuf>,
    /// Defined somewhere, documented, or tested for being defined.
    known: HashSet<String>,
    /// Read in a file that does not register it itself.
    read_from_elsewhere: HashSet<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Registered,
    Defined,
    Guarded,
    Read,
}

/// Each word that could be a variable's name, with what the text round it makes of it.
pub fn words(text: &str) -> impl Iterator<Item = (&str, Role)> {
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut offset = 0;
    text.as_bytes().chunk_by(move |a, b| is_name(a) == is_name(b)).filter_map(move |chunk| {
        let start = offset;
        offset += chunk.len();
        let word = text.get(start..offset).filter(|_| is_name(&chunk[0]) && !text[..start].ends_with('-'))?;
        let (before, after) =
            (text[..start].trim_end_matches([' ', '"', '\'']), text[offset..].trim_start_matches([' ', '"', '\'']));
        let tested = past_members(&text[offset..]).trim_start_matches([' ', '"', '\'', ')']);
        let role = if before.ends_with("register:") {
            Role::Registered
        } else if after.starts_with(':')
            || (after.starts_with('=') && !after.starts_with("=="))
            || ["_var:", "name:", "`"].iter().any(|end| before.ends_with(end))
        {
            Role::Defined
        } else if ["is defined", "is not defined", "is undefined"].iter().any(|test| tested.starts_with(test))
            || filters(tested).any(|filter| ["default", "d(", "mandatory"].iter().any(|name| filter.starts_with(name)))
        {
            Role::Guarded
        } else {
            Role::Read
        };
        Some((word, role))
    })
}

/// The text from each filter's name on, in the chain that `text` starts with. Only so many are passed.
fn filters(text: &str) -> impl Iterator<Item = &str> {
    fn after_bar(text: &str) -> Option<&str> {
        text.trim_start().strip_prefix('|').map(str::trim_start)
    }
    fn next(filter: &str) -> Option<&str> {
        let rest = filter.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || "_.".contains(letter));
        let arguments =
            if rest.starts_with('(') { rest.bytes().take(80).position(|byte| byte == b')')? + 1 } else { 0 };
        after_bar(&rest[arguments..])
    }
    std::iter::successors(after_bar(text), |filter| next(filter)).take(8)
}

/// What follows the `.name` and `[key]` parts at the start of `text`. Only so many are passed, to bound the work.
fn past_members(mut text: &str) -> &str {
    for _ in 0..8 {
        text = match text.as_bytes().first() {
            Some(b'.') => text[1..].trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || letter == '_'),
            Some(b'[') if let Some(end) = text.bytes().take(80).position(|byte| byte == b']') => &text[end + 1..],
            _ => break,
        };
    }
    text
}

impl Mentions {
    pub fn of<'a>(paths: impl Iterator<Item = &'a PathBuf>, extra_vars: &Vars) -> Self {
        let mut mentions =
            Self { known: extra_vars.iter().map(|(name, _)| name.to_owned()).collect(), ..Self::default() };
        paths.for_each(|path| mentions.read(path));
        mentions
    }

    pub fn read(&mut self, path: &Path) {
        if !self.files.contains(path) && path.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_FILE)
        {
            std::fs::read_to_string(path).into_iter().for_each(|text| self.add(path, &text));
        }
    }

    pub fn add(&mut self, path: &Path, text: &str) {
        if self.files.contains(path) {
            return;
        }
        self.files.insert(path.to_owned());
        let mut roles = HashMap::<&str, [bool; 4]>::new();
        words(text).for_each(|(word, role)| roles.entry(word).or_default()[role as usize] = true);
        for (word, [registered, defined, guarded, read]) in roles {
            if (registered || defined || guarded) && !self.known.contains(word) {
                self.known.insert(word.to_owned());
            }
            if (read || guarded) && !registered && !self.read_from_elsewhere.contains(word) {
                self.read_from_elsewhere.insert(word.to_owned());
            }
        }
    }

    pub fn is_read_from_elsewhere(&self, name: &str) -> bool {
        self.read_from_elsewhere.contains(name)
    }

    /// True only the first time, so that a name is reported once.
    pub fn is_newly_unknown(&mut self, name: &str) -> bool {
        !self.known.contains(name) && self.known.insert(name.to_owned())
    }

    pub fn known(&self) -> impl Iterator<Item = &String> {
        self.known.iter()
    }
}
