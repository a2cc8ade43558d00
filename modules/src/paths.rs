//! Paths on a host, which are text with `/` between the names.

use std::hash::{BuildHasher, RandomState};

use glob::Pattern;

/// `name` inside `folder`, unless it is absolute.
pub fn join(folder: &str, name: &str) -> String {
    if name.starts_with('/') || folder.is_empty() {
        name.to_owned()
    } else {
        format!("{}/{name}", folder.strip_suffix('/').unwrap_or(folder))
    }
}

pub fn without_final_slash(path: &str) -> &str {
    match path.trim_end_matches('/') {
        "" if !path.is_empty() => "/",
        trimmed => trimmed,
    }
}

pub fn parent(path: &str) -> &str {
    match without_final_slash(path).rsplit_once('/') {
        Some(("", _)) => "/",
        Some((parent, _)) => parent,
        None => ".",
    }
}

pub fn file_name(path: &str) -> &str {
    without_final_slash(path).rsplit('/').next().unwrap_or(path)
}

/// Sixteen hexadecimal digits that another user cannot guess.
pub fn random_name() -> String {
    format!("{:016x}", RandomState::new().hash_one(()))
}

/// A hidden, unused name in the folder of `path`, with the same extension: validators often go by that.
pub fn temporary_beside(path: &str) -> String {
    let extension = file_name(path).rsplit_once('.').map(|(_, extension)| extension).filter(|text| text.len() < 16);
    let suffix = extension.map(|extension| format!(".{extension}")).unwrap_or_default();
    join(parent(path), &format!(".strictplay-{}{suffix}", random_name()))
}

/// A shell pattern for one name. One that is malformed matches only itself.
pub(crate) fn name_pattern(text: &str) -> Pattern {
    let mut characters: Vec<char> = text.chars().collect();
    characters.dedup_by(|next, previous| *next == '*' && *previous == '*');
    Pattern::new(&String::from_iter(characters)).or_else(|_| Pattern::new(&Pattern::escape(text))).unwrap_or_default()
}
