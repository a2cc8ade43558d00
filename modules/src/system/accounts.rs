//! The host's users and groups, as its databases list them.

use super::tools;
use crate::access::unless_failed;
use crate::{Context, Error, Result};

/// The fields of one line of `passwd`, `shadow` or `group`.
pub struct Entry(Vec<String>);

impl Entry {
    pub fn field(&self, index: usize) -> &str {
        self.0.get(index).map_or("", String::as_str)
    }

    pub fn number(&self, index: usize) -> Option<i64> {
        self.field(index).parse().ok()
    }
}

/// Every entry of a file in `/etc`. One that cannot be read has none.
pub fn entries(database: &str, context: &Context<'_>) -> Result<Vec<Entry>> {
    Ok(parse(&String::from_utf8_lossy(&unless_failed(context.read(&format!("/etc/{database}")))?)))
}

/// The entry with a name or number: from `/etc`, or else from a directory service.
pub fn find(database: &str, key: &str, context: &Context<'_>) -> Result<Option<Entry>> {
    let is_it = |entry: &Entry| entry.field(0) == key || database == "group" && entry.field(2) == key;
    match entries(database, context)?.into_iter().find(is_it) {
        None => {
            Ok(parse(&unless_failed(tools::ask(&["getent", database, "--", key], context))?.1).into_iter().find(is_it))
        }
        found => Ok(found),
    }
}

fn parse(text: &str) -> Vec<Entry> {
    text.lines().map(|line| Entry(line.split(':').map(str::to_owned).collect())).collect()
}

pub fn checked_name(name: &str) -> Result<&str> {
    if name.contains(':') {
        Err(Error::usage(format!("{name:?} cannot be a `name`")))
    } else {
        tools::plain("name", name)
    }
}

/// Whether the host has only BusyBox's `adduser` and its kin.
pub fn lacks_shadow_tools(context: &Context<'_>) -> Result<bool> {
    Ok(tools::first_of(&["useradd"], context)?.is_none())
}
