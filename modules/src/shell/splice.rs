//! Adds calls of the functions in `checks.sh` to a script's own text, with no new line.

use std::collections::HashMap;
use std::fmt;

use super::source::{Source, Span};
use super::walk::Place;
use crate::quote;

pub struct Checked {
    pub text: String,
    /// What the numbers in the record of a failure stand for.
    pub sites: Vec<Site>,
    /// A trap or an `exec` may turn a recorded failure into exit status 0.
    pub may_hide_status: bool,
}

/// A line, stage or substitution, for a report.
pub struct Site {
    kind: &'static str,
    line: usize,
    text: String,
}

impl fmt::Display for Site {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}line {}: {}", self.kind, self.line, self.text)
    }
}

/// What holds for the whole script.
#[derive(Default, Clone, PartialEq)]
pub struct Traits {
    /// It reads `$?` or sets `-e` or `+e`.
    pub judges_lines: bool,
    pub traces: bool,
    /// Its functions may run in another shell, which lacks the checks' own.
    pub exports_functions: bool,
    /// Each function, and whether it ends with a grep.
    pub functions: HashMap<String, bool>,
}

/// Collects the edits for one script.
pub struct Splicer<'a> {
    pub script: &'a str,
    pub traits: Traits,
    /// An `exec` has sent stderr to /dev/null.
    pub silenced: bool,
    pub sites: Vec<Site>,
    /// Replacements. Those that start at the same place are in the order of the new text.
    pub edits: Vec<(Span, String)>,
    line_starts: Vec<usize>,
    keeps_last_argument: bool,
    pub runs_last_stage_itself: bool,
}

/// The error says why the script cannot be checked.
pub fn add_checks(script: &str, record: &str) -> Result<Checked, String> {
    let source = Source::parse(script, 0..script.len())?;
    let line_starts: Vec<usize> = std::iter::once(0).chain(script.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let pass = |traits| {
        let line_starts = line_starts.clone();
        let mut splicer = Splicer {
            script,
            traits,
            silenced: false,
            sites: vec![],
            edits: vec![],
            line_starts,
            keeps_last_argument: script.contains("$_"),
            runs_last_stage_itself: script.contains("lastpipe"),
        };
        splicer.program(&source, Place::TOP).map(|()| splicer)
    };
    // A line's checks depend on traits that only a later line may reveal.
    let mut splicer = pass(Traits::default())?;
    if splicer.traits != Traits::default() {
        splicer = pass(splicer.traits)?;
    }
    let functions = include_str!("checks.sh").lines().map(str::trim).filter(|line| !line.starts_with('#'));
    let functions = functions.collect::<Vec<_>>().join(" ");
    let text = format!("_sp_file={}; {functions} {}", quote(record), splicer.take_text(0..script.len(), 0)?);
    Ok(Checked { text, sites: splicer.sites, may_hide_status: script.contains("trap") || script.contains("exec") })
}

impl Splicer<'_> {
    pub fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.edits.push((at..at, text.into()));
    }

    /// The text of `span`, with the edits from number `first` on applied and forgotten.
    pub fn take_text(&mut self, span: Span, first: usize) -> Result<String, String> {
        let mut edits = self.edits.split_off(first);
        edits.sort_by_key(|(replaced, _)| (replaced.start, !replaced.is_empty()));
        let mut text = String::new();
        let mut done = span.start;
        for (replaced, replacement) in edits.into_iter().chain([(span.end..span.end, String::new())]) {
            text += self.script.get(done..replaced.start).ok_or("its commands overlap")?;
            text += &replacement;
            done = replaced.end;
        }
        Ok(text)
    }

    /// `span` without the blanks and escaped line breaks that the parser counts as part of a word.
    pub fn tight(&self, span: Option<Span>) -> Result<Span, String> {
        let span = span.ok_or("a command has no position")?;
        let mut text = self.script.get(span.clone()).ok_or("a command has no position")?;
        while let Some(rest) = text.strip_prefix([' ', '\t', '\n']).or_else(|| text.strip_prefix("\\\n")) {
            text = rest;
        }
        Ok(span.end - text.len()..span.end)
    }

    pub fn site(&mut self, kind: &'static str, span: &Span) -> usize {
        let line = self.line_starts.partition_point(|start| *start <= span.start);
        // Whole, as a secret that was cut would no longer be masked.
        self.sites.push(Site { kind, line, text: self.script[span.clone()].to_owned() });
        self.sites.len() - 1
    }

    /// A call of one of the checks. It keeps `$?` without setting off `set -e`, and stays out of a `set -x` trace.
    pub fn call(&self, function: &str) -> String {
        // The last argument of a command is what `$_` holds next.
        let kept = if self.keeps_last_argument { r#" "${_-}""# } else { "" };
        let call = format!("{function}{kept} && :{kept}");
        if self.traits.traces { format!("{{ {call}; }} 2>/dev/null") } else { call }
    }
}
