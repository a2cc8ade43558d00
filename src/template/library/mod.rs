//! The filters, tests, lookups, functions and methods that templates can call.

mod call;
mod checks;
mod filters;
mod functions;
pub mod lookups;
pub mod methods;
mod network;
mod random;
mod regex;
mod version;

pub use call::{Arguments, Builtin};
use call::{Call, define};

use crate::problem::{Problem, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Filter,
    Test,
    Lookup,
    Function,
}

/// The collections whose names may come before a built-in name.
const COLLECTIONS: &[&str] = &[
    "ansible.builtin",
    "ansible.legacy",
    "ansible.utils",
    "ansible.netcommon",
    "community.general",
    "community.kubernetes",
    "kubernetes.core",
];

impl Kind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Filter => "filter",
            Self::Test => "test",
            Self::Lookup => "lookup",
            Self::Function => "function",
        }
    }

    fn builtins(self) -> impl Iterator<Item = &'static Builtin> {
        let tables: &[&[Builtin]] = match self {
            Self::Filter => filters::TABLES,
            Self::Test => checks::TABLES,
            Self::Lookup => lookups::TABLES,
            Self::Function => &[functions::FUNCTIONS],
        };
        tables.iter().copied().flatten()
    }
}

pub fn short_name(name: &str) -> &str {
    name.rsplit_once('.').filter(|(collection, _)| COLLECTIONS.contains(collection)).map_or(name, |(_, short)| short)
}

/// The one place where a name is resolved, both when a template is checked and when it runs.
pub fn find(kind: Kind, name: &str) -> Result<&'static Builtin> {
    let short = short_name(name);
    kind.builtins().find(|builtin| builtin.name == short).ok_or_else(|| unknown(kind, name))
}

fn unknown(kind: Kind, name: &str) -> Problem {
    let problem = Problem::new(format!("unknown {} `{name}`", kind.noun()));
    let has = |kind: Kind| kind.builtins().any(|builtin| builtin.name == short_name(name));
    match kind {
        Kind::Filter if has(Kind::Test) => problem.hint(format!("it is a test: write `is {name}`")),
        Kind::Test if has(Kind::Filter) => problem.hint(format!("it is a filter: write `| {name}`")),
        _ => problem.suggest(short_name(name), kind.builtins().map(|builtin| builtin.name)),
    }
}
