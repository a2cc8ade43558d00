//! Delimiters and whitespace rules, from a task's options and a `#jinja2:` first line.

use minijinja::syntax::SyntaxConfig;
use strictplay_modules::RenderOptions;

use super::prepare::unescape;
use crate::problem::{Problem, Result};

pub const HEADER: &str = "#jinja2:";

const DEFAULTS: [(&str, &str); 12] = [
    ("block_start_string", "{%"),
    ("block_end_string", "%}"),
    ("variable_start_string", "{{"),
    ("variable_end_string", "}}"),
    ("comment_start_string", "{#"),
    ("comment_end_string", "#}"),
    ("line_statement_prefix", "None"),
    ("line_comment_prefix", "None"),
    ("newline_sequence", "\n"),
    ("trim_blocks", "True"),
    ("lstrip_blocks", "False"),
    ("keep_trailing_newline", "False"),
];

/// The settings that were given, by Jinja's names. The last wins.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Settings(Vec<(&'static str, String)>);

impl Settings {
    pub fn names() -> impl Iterator<Item = &'static str> {
        DEFAULTS.iter().map(|(name, _)| *name)
    }

    pub fn set(&mut self, name: &str, value: String) -> Result<()> {
        let unknown = || Problem::new(format!("`{name}` is not a Jinja setting")).suggest(name, Self::names());
        self.0.push((Self::names().find(|known| *known == name).ok_or_else(unknown)?, value));
        Ok(())
    }

    pub fn newline(&self) -> &str {
        self.get("newline_sequence")
    }

    fn get(&self, name: &str) -> &str {
        let given = self.0.iter().rev().map(|(name, value)| (*name, value.as_str()));
        given.chain(DEFAULTS).find(|(known, _)| *known == name).map_or("", |(_, value)| value)
    }

    /// These settings with those of the text's header, and the offset at which the template itself starts.
    pub(super) fn with_header(&self, text: &str) -> Result<(Self, usize)> {
        let mut settings = self.clone();
        let Some(rest) = text.strip_prefix(HEADER) else { return Ok((settings, 0)) };
        let malformed = || Problem::new("a `#jinja2:` header is one line of `name: value` pairs, with commas between");
        let (line, _) = rest.split_once('\n').ok_or_else(malformed)?;
        for pair in line.split(',').filter(|pair| !pair.trim().is_empty()) {
            let (name, value) = pair.split_once(':').ok_or_else(malformed)?;
            settings.set(name.trim(), unescape(value.trim().trim_matches(['"', '\''])))?;
        }
        Ok((settings, HEADER.len() + line.len() + 1))
    }

    pub(super) fn syntax(&self) -> Result<SyntaxConfig> {
        let text = |name| self.get(name).to_owned();
        let is_on = |name| !matches!(self.get(name).to_lowercase().as_str(), "false" | "0" | "no" | "none");
        let mut syntax = SyntaxConfig::builder();
        syntax
            .block_delimiters(text("block_start_string"), text("block_end_string"))
            .variable_delimiters(text("variable_start_string"), text("variable_end_string"))
            .comment_delimiters(text("comment_start_string"), text("comment_end_string"))
            .trim_blocks(is_on("trim_blocks"))
            .lstrip_blocks(is_on("lstrip_blocks"))
            .keep_trailing_newline(is_on("keep_trailing_newline"));
        if is_on("line_statement_prefix") {
            syntax.line_statement_prefix(text("line_statement_prefix"));
        }
        if is_on("line_comment_prefix") {
            syntax.line_comment_prefix(text("line_comment_prefix"));
        }
        syntax.build().map_err(|error| Problem::new(format!("cannot use these Jinja settings: {error}")))
    }
}

impl From<&RenderOptions> for Settings {
    fn from(options: &RenderOptions) -> Self {
        let given = [
            ("block_start_string", options.block_start_string.clone()),
            ("block_end_string", options.block_end_string.clone()),
            ("variable_start_string", options.variable_start_string.clone()),
            ("variable_end_string", options.variable_end_string.clone()),
            ("comment_start_string", options.comment_start_string.clone()),
            ("comment_end_string", options.comment_end_string.clone()),
            ("newline_sequence", options.newline_sequence.as_deref().map(unescape)),
            ("trim_blocks", options.trim_blocks.map(|is_on| is_on.to_string())),
            ("lstrip_blocks", options.lstrip_blocks.map(|is_on| is_on.to_string())),
        ];
        Self(given.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
    }
}
