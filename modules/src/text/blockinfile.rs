use super::State;
use super::document::Document;
use crate::files::{self, Replacement};
use crate::python_regex::Pattern;
use crate::{Context, Error, Module, Outcome, Result, parameters};

parameters! {
    /// Keeps some lines in a file, between two marker lines.
    ///
    /// Returns `msg`.
    pub struct Blockinfile {
        /// The file.
        path | dest | destfile | name: String,
        /// Whether the block should be there.
        state: State = "present",
        /// The lines. If there are none, the block is removed.
        block | content: String = "",
        /// The marker lines. `{mark}` stands for `marker_begin` or `marker_end`.
        marker: String = "# {mark} ANSIBLE MANAGED BLOCK",
        /// What `{mark}` is in the first marker.
        marker_begin: String = "BEGIN",
        /// What `{mark}` is in the second marker.
        marker_end: String = "END",
        /// A regular expression for the line after which a new block goes, or `EOF`, the default.
        insertafter: Option<String>,
        /// A regular expression for the line before which a new block goes, or `BOF`.
        insertbefore: Option<String>,
        /// Whether to keep a blank line before the block.
        prepend_newline: bool = false,
        /// Whether to keep a blank line after the block.
        append_newline: bool = false,
        /// Whether to create a missing file.
        create: bool = false,
    }
    with { replacement: Replacement }
}

impl Module for Blockinfile {
    const NAMES: &'static [&'static str] = &["ansible.builtin.blockinfile"];
    const UNSUPPORTED: &'static [&'static str] = files::UNSUPPORTED;

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        if self.insertafter.is_some() && self.insertbefore.is_some() {
            return Err(Error::usage("give `insertafter` or `insertbefore`, not both"));
        }
        let document = Document::open(&self.path, context)?;
        if !document.exists() && !self.create {
            return Ok(document.missing());
        } else if !document.exists() && self.state == State::Absent {
            return Ok(Outcome::unchanged().with("msg", format!("File {} not present", self.path)));
        }
        let is_wanted = self.state == State::Present && !self.block.is_empty();
        let [begin, end] = [&self.marker_begin, &self.marker_end].map(|mark| self.marker.replace("{mark}", mark));
        let lines: Vec<&str> = document.text.split_inclusive('\n').collect();
        let last = |marker: &str| lines.iter().rposition(|line| line.trim_end_matches(['\r', '\n']) == marker);
        let old = match (last(&begin), last(&end)) {
            (Some(begin), Some(end)) => begin.min(end)..begin.max(end) + 1,
            _ => self.anchor(&document.text, &lines).map(|index| index..index)?,
        };
        let (before, after) = (&lines[..old.start], &lines[old.end..]);
        let mut text = before.concat();
        let end_line = |text: &mut String| text.extend((!text.is_empty() && !text.ends_with('\n')).then_some('\n'));
        end_line(&mut text);
        if is_wanted {
            let needs_blank = |wanted, neighbour: Option<&&str>| wanted && neighbour.is_some_and(|line| *line != "\n");
            text.extend(needs_blank(self.prepend_newline, before.last()).then_some('\n'));
            text += &format!("{begin}\n{}", self.block);
            end_line(&mut text);
            text += &format!("{end}\n");
            text.extend(needs_blank(self.append_newline, after.first()).then_some('\n'));
        }
        text += &after.concat();
        let message = match (document.exists(), is_wanted) {
            (false, _) => "File created",
            (true, true) => "Block inserted",
            (true, false) => "Block removed",
        };
        document.save(&text, message, &self.replacement, context)
    }
}

impl Blockinfile {
    /// The index of the line that a new block goes before.
    fn anchor(&self, text: &str, lines: &[&str]) -> Result<usize> {
        let (source, is_after) = match (self.insertafter.as_deref(), self.insertbefore.as_deref()) {
            (_, Some("BOF")) => return Ok(0),
            (None | Some("EOF"), None) => return Ok(lines.len()),
            (Some(after), _) => (after, true),
            (None, Some(before)) => (before, false),
        };
        let pattern = Pattern::new(source)?;
        // A multi-line pattern is searched for in the whole text, and its first match counts.
        if source.starts_with("(?m") {
            let line_of = |at| text[..at].matches('\n').count();
            let index = pattern
                .find(text, 0)?
                .map(|found| if is_after { line_of(found.end) + 1 } else { line_of(found.start) });
            return Ok(index.map_or(lines.len(), |index| index.min(lines.len())));
        }
        for (index, line) in lines.iter().enumerate().rev() {
            if pattern.is_in(line)? {
                return Ok(index + usize::from(is_after));
            }
        }
        Ok(lines.len())
    }
}
