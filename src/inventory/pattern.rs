//! Host patterns, such as `web:db:&prod:!web[0]`.

use std::sync::Arc;

use fancy_regex::Regex;
use indexmap::IndexSet;

use super::{Inventory, is_localhost};
use crate::problem::{Problem, Result};
use crate::spelling;

#[derive(Debug, Default)]
pub struct Selection {
    pub hosts: Vec<Arc<str>>,
    /// The terms that name no host, without their `!` or `&`, and whether each excludes.
    pub empty_terms: Vec<(String, bool)>,
}

impl Inventory {
    pub fn select(&self, pattern: &str) -> Result<Selection> {
        let mut terms = terms(pattern);
        terms.sort_by_key(|term| "&!".find(term.chars().next().unwrap_or_default()));
        if terms.first().is_some_and(|term| term.starts_with(['&', '!'])) {
            terms.insert(0, "all");
        }
        let (mut hosts, mut empty_terms) = (IndexSet::new(), Vec::new());
        for term in terms {
            let bare = term.strip_prefix(['&', '!']).unwrap_or(term);
            let matched = self.matching(bare)?;
            if matched.is_empty() {
                empty_terms.push((bare.to_owned(), term.starts_with('!')));
            }
            if term == bare {
                hosts.extend(matched);
            } else {
                hosts.retain(|host| matched.contains(host) == term.starts_with('&'));
            }
        }
        Ok(Selection { hosts: hosts.into_iter().collect(), empty_terms })
    }

    /// Refuses a term that is unknown, and one slip away from a known name.
    pub fn refuse_slips(&self, selection: &Selection) -> Result<()> {
        for (term, _) in &selection.empty_terms {
            let (name, _) = split_subscript(term);
            if self.groups.contains_key(name) || self.hosts.contains_key(name) {
                continue;
            }
            if let Some(known) = self.names().chain(["localhost"]).find(|known| spelling::is_one_slip(name, known)) {
                return Err(Problem::new(format!("no host or group is named `{name}`")).code("misspelt-host").hint(format!(
                    "did you mean `{known}`? If `{name}` is an optional group, add it to the inventory with no hosts"
                )));
            }
        }
        Ok(())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.groups.keys().chain(self.hosts.keys()).map(|name| &**name)
    }

    fn matching(&self, term: &str) -> Result<IndexSet<Arc<str>>> {
        let (name, subscript) = split_subscript(term);
        let mut hosts = IndexSet::new();
        if self.groups.contains_key(name) {
            hosts.extend(self.hosts_of(name));
        } else if name.starts_with('~') || name.contains(['*', '?', '[']) {
            let regex = name.strip_prefix('~').map_or_else(|| glob_as_regex(name), str::to_owned);
            let regex = Regex::new(&format!("^(?:{regex})"))
                .map_err(|cause| Problem::new(format!("the host pattern `{name}` is not valid: {cause}")))?;
            let matches = |name: &&Arc<str>| regex.is_match(&***name).unwrap_or(false);
            hosts.extend(self.groups.keys().filter(matches).flat_map(|group| self.hosts_of(group)));
            hosts.extend(self.hosts.keys().filter(matches).cloned());
        } else if self.hosts.contains_key(name) || is_localhost(name) {
            hosts.insert(name.into());
        }
        let Some((first, last)) = subscript else { return Ok(hosts) };
        let count = hosts.len() as i64;
        let place = |index: i64| if index < 0 { index + count } else { index };
        let wanted = place(first)..=place(last);
        Ok((0..).zip(hosts).filter(|(index, _)| wanted.contains(index)).map(|(_, host)| host).collect())
    }
}

/// Splits at commas, and at colons that are outside brackets, regular expressions and IPv6 addresses.
fn terms(pattern: &str) -> Vec<&str> {
    let mut terms = Vec::new();
    for part in pattern.split(',').map(str::trim) {
        if part.trim_start_matches(['!', '&']).parse::<std::net::Ipv6Addr>().is_ok()
            || (part.starts_with('~') && pattern.contains(','))
        {
            terms.push(part);
            continue;
        }
        let mut depth = 0_i32;
        terms.extend(part.split(|letter: char| {
            depth += i32::from(matches!(letter, '[' | '(')) - i32::from(matches!(letter, ']' | ')'));
            (letter == ':' || letter.is_whitespace()) && depth <= 0
        }));
    }
    terms.retain(|term| !term.is_empty());
    terms
}

/// `web[1:3]` includes both ends.
fn split_subscript(term: &str) -> (&str, Option<(i64, i64)>) {
    let subscript = || {
        let (name, inside) = term.strip_suffix(']').filter(|_| !term.starts_with('~'))?.rsplit_once('[')?;
        let bound =
            |text: &str, default| if text.is_empty() { Some(default) } else { text.parse::<i32>().ok().map(i64::from) };
        match inside.split_once(':') {
            Some((first, last)) => Some((name, Some((bound(first, 0)?, bound(last, -1)?)))),
            None => inside.parse::<i32>().ok().map(|index| (name, Some((index.into(), index.into())))),
        }
    };
    subscript().unwrap_or((term, None))
}

/// Anchored at the end only.
pub fn glob_as_regex(glob: &str) -> String {
    let escaped = fancy_regex::escape(glob);
    escaped.replace(r"\*", ".*").replace(r"\?", ".").replace(r"\[!", "[^").replace(r"\[", "[").replace(r"\]", "]") + "$"
}
