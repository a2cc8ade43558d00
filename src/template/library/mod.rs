//! The filters, tests, lookups, functions and methods that templates can call.

mod call;
mod checks;
mod filters;
mod functions;
pub mod lookups;
pub mod methods;
mod network;
mod plugin;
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
    let built_in = kind.builtins().find(|builtin| builtin.name == short);
    built_in.or_else(|| plugin::find(kind, name)).ok_or_else(|| unknown(kind, name))
}

/// Whether a problem is about a filter, test or lookup that a role which was loaded later has brought.
pub fn is_found_since(problem: &Problem) -> bool {
    problem.missing_plugin.as_ref().is_some_and(|(kind, name)| find(*kind, name).is_ok())
}

fn unknown(kind: Kind, name: &str) -> Problem {
    let mut problem = Problem::new(format!("unknown {} `{name}`", kind.noun()));
    problem.missing_plugin = Some((kind, name.to_owned()));
    if let [namespace, collection, _] = name.split('.').collect::<Vec<_>>()[..]
        && !matches!((namespace, collection), ("ansible", "builtin" | "legacy"))
        && crate::plugins::search::collection(&format!("{namespace}.{collection}")).is_none()
    {
        problem = problem
            .hint(format!("install its collection with `ansible-galaxy collection install {namespace}.{collection}`"));
    }
    let has = |kind: Kind| kind.builtins().any(|builtin| builtin.name == short_name(name));
    match kind {
        Kind::Filter if has(Kind::Test) => problem.hint(format!("it is a test: write `is {name}`")),
        Kind::Test if has(Kind::Filter) => problem.hint(format!("it is a filter: write `| {name}`")),
        _ => problem.suggest(short_name(name), kind.builtins().map(|builtin| builtin.name)),
    }
}
