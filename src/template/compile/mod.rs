//! Turns the user's Jinja into Jinja that means the same to minijinja as the original does to Ansible.
//!
//! `a.b + 1` becomes `a|variable(0,"a")|item(2,"b")|binary(0,"+",1)`. Each call carries its offset in the user's text.

mod calls;
mod expressions;
mod origin;
mod prepare;
mod settings;
mod statements;

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use indexmap::IndexMap;
use minijinja::machinery;
pub use origin::{Origin, Place};
use prepare::Prepared;
pub use settings::{HEADER, Settings};
use statements::Rewriter;

use super::library::{self, Kind};
use crate::problem::{Problem, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mode {
    /// No braces round it.
    Expression,
    /// A YAML string. Backslashes in the strings of its `{{ }}` are not escapes.
    Inline,
    File,
    /// A file that another includes, imports or extends.
    Included,
}

#[derive(Debug, Default)]
pub struct Program {
    /// Its name to minijinja.
    pub id: String,
    pub rewritten: String,
    pub settings: Settings,
    /// Whether it hands over its output as values, so that a lone one keeps its type.
    pub is_native: bool,
    pub trailing_newlines: usize,
    pub has_run: std::sync::atomic::AtomicBool,
    pub variables: BTreeSet<String>,
    /// The filters, tests and lookups that it names, with their offsets.
    names: Vec<(Kind, String, usize)>,
    /// Where each statement starts: in the rewritten text, and in the user's.
    statements: Vec<(usize, usize)>,
}

type Key = (String, Mode, Settings);

static PROGRAMS: LazyLock<RwLock<IndexMap<Key, Arc<Program>>>> = LazyLock::new(RwLock::default);

/// Equal text is compiled once. `origin` only places a syntax error.
pub fn compile(text: &str, mode: Mode, settings: &Settings, origin: &Origin) -> Result<Arc<Program>> {
    let key = (text.to_owned(), mode, settings.clone());
    if let Some(program) = PROGRAMS.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
        return Ok(Arc::clone(program));
    }
    let mut program = rewrite(text, mode, settings, origin)?;
    let mut programs = PROGRAMS.write().unwrap_or_else(PoisonError::into_inner);
    program.id = programs.len().to_string();
    Ok(Arc::clone(programs.entry(key).or_insert(Arc::new(program))))
}

pub fn find(id: &str) -> Option<Arc<Program>> {
    let programs = PROGRAMS.read().unwrap_or_else(PoisonError::into_inner);
    programs.get_index(id.parse().ok()?).map(|(_, program)| Arc::clone(program))
}

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !matches!(name, "true" | "True" | "false" | "False" | "none" | "None" | "not")
}

fn rewrite(text: &str, mode: Mode, settings: &Settings, origin: &Origin) -> Result<Program> {
    let place = |problem: Problem| problem.at(&origin.position(0));
    let (settings, start) = settings.with_header(text).map_err(place)?;
    let syntax = settings.syntax().map_err(place)?;
    let mut prepared = Prepared::new(text, start);
    let attempt = |prepared: &Prepared| {
        let refused = |error: minijinja::Error| {
            let offset = prepared.user_offset(error.range().map_or(0, |range| range.start));
            syntax_problem(&error, text, mode).at(&origin.position(offset))
        };
        let mut rewriter = Rewriter::new(prepared, mode, &settings);
        match mode {
            Mode::Expression => rewriter.lone(&machinery::parse_expr(&prepared.masked).map_err(refused)?),
            _ => rewriter.template(&machinery::parse(&prepared.masked, "", syntax.clone()).map_err(refused)?),
        }
        rewriter.finish(origin)
    };
    attempt(&prepared).or_else(|problem| {
        let is_mended = prepared.bracket_tuples(mode == Mode::Expression, &syntax);
        if is_mended { attempt(&prepared) } else { Err(problem) }
    })
}

fn syntax_problem(error: &minijinja::Error, text: &str, mode: Mode) -> Problem {
    let problem = Problem::new(format!("template syntax error: {}", error.detail().unwrap_or("it is not Jinja")));
    let nests = |after: &str| after.split("}}").next().is_some_and(|inside| inside.contains("{{"));
    let rest = |at: usize| &text[at + 2..];
    if mode == Mode::Expression && text.contains("{{") || text.match_indices("{{").any(|(at, _)| nests(rest(at))) {
        problem.hint("inside an expression, write a variable without `{{ }}`")
    } else if text.contains("{{ .") || text.contains("{{.") || text.contains("${#") {
        problem.hint("put text that is not Jinja between `{% raw %}` and `{% endraw %}`")
    } else {
        problem
    }
}

impl Program {
    pub fn unknown_names(&self, origin: &Origin) -> Vec<Problem> {
        let unknown = |(kind, name, offset): &(Kind, String, usize)| {
            library::find(*kind, name).err().map(|problem| problem.at(&origin.position(*offset)))
        };
        self.names.iter().filter_map(unknown).collect()
    }

    /// The user's statement that holds an offset of the rewritten text.
    pub fn statement_at(&self, offset: usize) -> usize {
        let after = self.statements.partition_point(|(start, _)| *start <= offset);
        self.statements[..after].last().map_or(0, |(_, user_offset)| *user_offset)
    }
}
