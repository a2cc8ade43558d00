use std::ops::Range;

use super::document::Document;
use crate::files::Replacement;
use crate::python_regex::Pattern;
use crate::{Context, Module, Outcome, Result, parameters};

parameters! {
    /// Replaces every match of a regular expression in a file.
    ///
    /// Returns `msg`.
    pub struct Replace {
        /// The file.
        path | dest | destfile | name: String,
        /// The regular expression. `^` and `$` match at each line.
        regexp: String,
        /// What to put in each match's place. `\1` and `\g<name>` stand for groups.
        replace: String = "",
        /// A regular expression. Only the text after its first match is changed.
        after: Option<String>,
        /// A regular expression. Only the text before it is changed.
        before: Option<String>,
    }
    with { replacement: Replacement }
}

impl Module for Replace {
    const NAMES: &'static [&'static str] = &["ansible.builtin.replace"];
    const UNSUPPORTED: &'static [&'static str] =
        &["attributes", "attr", "selevel", "serole", "setype", "seuser", "encoding"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let pattern = Pattern::new(&format!("(?m){}", self.regexp))?;
        let document = Document::open(&self.path, context)?;
        if !document.exists() {
            return Ok(document.missing());
        }
        let text = &document.text;
        let Some(section) = self.section(text)? else {
            return Ok(Outcome::unchanged()
                .with("msg", "`before` or `after` matches nothing in the file")
                .with("rc", 0));
        };
        let (replaced, count) = pattern.replace_all(&text[section.clone()], &self.replace)?;
        let text = [&text[..section.start], &replaced, &text[section.end..]].concat();
        let mut outcome = document.save(&text, &format!("{count} replacements made"), &self.replacement, context)?;
        outcome.fields.entry("rc").or_insert(0.into());
        Ok(outcome)
    }
}

impl Replace {
    /// `before` ends the section at its first match after `after`, and on its own, at its last match.
    fn section(&self, text: &str) -> Result<Option<Range<usize>>> {
        let compile = |source: &Option<String>| {
            source
                .as_ref()
                .filter(|source| !source.is_empty())
                .map(|source| Pattern::new(&format!("(?s){source}")))
                .transpose()
        };
        let (after, before) = (compile(&self.after)?, compile(&self.before)?);
        let start = after.as_ref().map_or(Ok(Some(0..0)), |after| after.find(text, 0))?;
        let Some(start) = start.map(|found| found.end) else { return Ok(None) };
        let Some(before) = before else { return Ok(Some(start..text.len())) };
        let mut end = before.find(text, start)?.map(|found| found.start);
        while let Some(at) = end.filter(|at| after.is_none() && *at < text.len())
            && let Some(later) = before.find(text, text.ceil_char_boundary(at + 1))?
        {
            end = Some(later.start);
        }
        Ok(end.map(|end| start..end))
    }
}
