use super::State;
use super::document::Document;
use crate::files::{self, Replacement};
use crate::python_regex::Pattern;
use crate::{Context, Error, Module, Outcome, Result, parameters};

parameters! {
    /// Makes sure that a line is in a file, or that no such line is.
    ///
    /// Returns `msg`, `backup` and, with `state: absent`, `found`.
    pub struct Lineinfile {
        /// The file.
        path | dest | destfile | name: String,
        /// Whether the line should be there.
        state: State = "present",
        /// The line.
        line | value: Option<String>,
        /// A regular expression for the line to replace, or for the lines to remove.
        regexp | regex: Option<String>,
        /// Plain text to look for, in place of `regexp`.
        search_string: Option<String>,
        /// Whether `line` uses the groups of `regexp`. If that does not match, nothing changes.
        backrefs: bool = false,
        /// A regular expression for the line after which a new one goes, or `EOF`, the default.
        insertafter: Option<String>,
        /// A regular expression for the line before which a new one goes, or `BOF`.
        insertbefore: Option<String>,
        /// Whether to use the first line that matches, rather than the last.
        firstmatch: bool = false,
        /// Whether to create a missing file.
        create: bool = false,
    }
    with { replacement: Replacement }
}

impl Module for Lineinfile {
    const NAMES: &'static [&'static str] = &["ansible.builtin.lineinfile"];
    const UNSUPPORTED: &'static [&'static str] = files::UNSUPPORTED;

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        self.refuse_contradictions()?;
        let regexp = self.regexp.as_deref().map(Pattern::new).transpose()?;
        let document = Document::open(&self.path, context)?;
        let mut lines: Vec<String> = document.text.split_inclusive('\n').map(str::to_owned).collect();
        let count = lines.len();
        let message = match self.state {
            State::Absent if !document.exists() => return Ok(Outcome::unchanged().with("msg", "file not present")),
            State::Present if !document.exists() && !self.create => return Ok(document.missing()),
            State::Present => self.add(&mut lines, regexp.as_ref())?.to_owned(),
            State::Absent => {
                let is_sought = lines
                    .iter()
                    .map(|line| Ok(self.is_sought(line, regexp.as_ref())?.unwrap_or_else(|| self.is_line(line))));
                let mut is_sought = is_sought.collect::<Result<Vec<_>>>()?.into_iter();
                lines.retain(|_| is_sought.next() == Some(false));
                format!("{} line(s) removed", count - lines.len())
            }
        };
        if !document.exists() && lines.is_empty() {
            return Ok(Outcome::unchanged());
        }
        let outcome = document.save(&lines.concat(), &message, &self.replacement, context)?;
        let backup = outcome.text("backup_file").unwrap_or_default().to_owned();
        let outcome = outcome.with("backup", backup);
        Ok(if self.state == State::Absent { outcome.with("found", count - lines.len()) } else { outcome })
    }
}

impl Lineinfile {
    fn refuse_contradictions(&self) -> Result<()> {
        let has_search = self.regexp.is_some() || self.search_string.is_some();
        let problem = match self.state {
            _ if self.insertafter.is_some() && self.insertbefore.is_some() => {
                "give `insertafter` or `insertbefore`, not both"
            }
            _ if self.regexp.is_some() && self.search_string.is_some() => "give `regexp` or `search_string`, not both",
            State::Present if self.backrefs && self.regexp.is_none() => "`backrefs` needs `regexp`",
            State::Present if self.line.is_none() => "`state: present` needs `line`",
            State::Absent if self.line.is_none() && !has_search => {
                "`state: absent` needs `line`, `regexp` or `search_string`"
            }
            _ => return Ok(()),
        };
        Err(Error::usage(problem))
    }

    /// `None` if neither `regexp` nor `search_string` is given.
    fn is_sought(&self, line: &str, regexp: Option<&Pattern>) -> Result<Option<bool>> {
        match regexp {
            Some(regexp) => regexp.is_in(line).map(Some),
            None => Ok(self.search_string.as_deref().map(|text| line.contains(text))),
        }
    }

    fn is_line(&self, line: &str) -> bool {
        self.line.as_deref() == Some(line.trim_end_matches(['\r', '\n']))
    }

    fn position(&self, lines: &[String], test: impl Fn(&str) -> Result<bool>) -> Result<Option<usize>> {
        for step in 0..lines.len() {
            let index = if self.firstmatch { step } else { lines.len() - 1 - step };
            if test(&lines[index])? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// Returns what it did, if it changed anything.
    fn add(&self, lines: &mut Vec<String>, regexp: Option<&Pattern>) -> Result<&'static str> {
        let line = self.line.clone().unwrap_or_default();
        let ended = |line: String| if line.ends_with('\n') { line } else { line + "\n" };
        if let Some(index) = self.position(lines, |line| Ok(self.is_sought(line, regexp)? == Some(true)))? {
            let expanded = regexp.filter(|_| self.backrefs).map(|regexp| regexp.expand(&lines[index], &line));
            lines[index] = ended(expanded.transpose()?.flatten().unwrap_or(line));
            return Ok("line replaced");
        }
        if self.backrefs {
            return Ok("");
        }
        if let Some(index) = lines.iter().rposition(|line| self.is_line(line)) {
            lines[index] = ended(lines[index].clone());
            return Ok("line replaced");
        }
        let anchor = |pattern: &str| {
            let pattern = Pattern::new(pattern)?;
            self.position(lines, |line| pattern.is_in(line))
        };
        let index = match (self.insertafter.as_deref(), self.insertbefore.as_deref()) {
            (Some("BOF"), _) | (_, Some("BOF")) => Some(0),
            (None | Some("EOF" | ""), None | Some("")) => None,
            (Some(after), _) => anchor(after)?.map(|index| index + 1),
            (None, Some(before)) => anchor(before)?,
        };
        let index = index.unwrap_or(lines.len());
        if let Some(previous) = lines[..index].last_mut().filter(|previous| !previous.ends_with(['\n', '\r'])) {
            previous.push('\n');
        }
        lines.insert(index, line + "\n");
        Ok("line added")
    }
}
