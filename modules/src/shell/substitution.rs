//! Checks `$(...)` and backquotes.

use brush_parser::ParserOptions;
use brush_parser::ast::{
    Command, CommandPrefixOrSuffixItem as Item, CompoundCommand, IoFileRedirectTarget, IoRedirect, Word,
};
use brush_parser::word::{self, WordPiece, WordPieceWithSource};

use super::command::{items, redirects};
use super::source::{Source, Span};
use super::splice::Splicer;
use super::walk::Place;
use crate::quote;

const UNREAD: &str = "one of its words could not be read";

struct Substitution {
    span: Span,
    /// It runs whenever its command does, and can as well run just before it.
    is_movable: bool,
}

impl Splicer<'_> {
    /// Checks the substitutions in a command's own words.
    ///
    /// They are moved in front of it where that changes nothing, so that `rm -r $(missing)/tmp` never starts.
    pub fn substitutions(
        &mut self,
        source: &Source,
        command: &Command,
        whole: &Span,
        place: Place,
    ) -> Result<(), String> {
        let mut found = Vec::new();
        let mut may_move = !self.is_only_substitutions(command);
        for (word, is_document) in expanded_words(command) {
            let Some(span) = source.word(word) else { continue };
            let span = if is_document { span } else { self.tight(Some(span))? };
            // These make an expansion depend on the ones before it.
            may_move &= is_document || !["$?", "$((", ":="].iter().any(|text| self.script[span.clone()].contains(text));
            self.scan(span, is_document, !is_document, &mut found)?;
        }
        if let Command::Simple(simple) = command {
            may_move &= simple.prefix.as_ref().is_none_or(|prefix| prefix.0.len() < 2);
        }
        if let Command::ExtendedTest(..) = command {
            self.traits.judges_lines |= self.script[whole.clone()].contains("$?");
        }
        // The status of `name=$(...)` is that of a line.
        let decisive = place.decisive || !self.is_only_substitutions(command);
        let inside = Place { decisive, piped: false, searching: true, ..place };
        let mut moved = String::new();
        for substitution in found {
            let first_edit = self.edits.len();
            self.check(&substitution.span, inside)?;
            if place.checked && may_move && substitution.is_movable {
                let variable = format!("_sp_value{}", substitution.span.start);
                let text = self.take_text(substitution.span.clone(), first_edit)?;
                moved += &format!("{variable}={text} && :; {}; ", self.call("_sp_poll"));
                self.edits.push((substitution.span, format!("${{{variable}}}")));
            }
        }
        if !moved.is_empty() {
            self.insert(whole.start, moved);
        }
        Ok(())
    }

    /// Whether the command only assigns, and so has the status of its last substitution, which judges itself.
    pub fn is_only_substitutions(&self, command: &Command) -> bool {
        let assigns = |item: &Item| matches!(item, Item::AssignmentWord(_, word) if !word.value.contains("$(<"));
        matches!(command, Command::Simple(simple) if simple.word_or_name.is_none() && items(simple).all(assigns))
    }

    fn check(&mut self, span: &Span, place: Place) -> Result<(), String> {
        let is_backquoted = self.script[span.clone()].starts_with('`');
        let inner = span.start + if is_backquoted { 1 } else { 2 }..span.end - 1;
        let text = self.script[inner.clone()].trim();
        // These mean something else unless they are the substitution's only command.
        if text.starts_with('<') || matches!(text.split(' ').next(), Some("jobs" | "trap")) {
            return Ok(());
        }
        let source = Source::parse(self.script, inner.clone());
        let source = if is_backquoted && ["\\\\", "\\`", "\\$", "\\\""].iter().any(|escape| text.contains(escape)) {
            // The shell reads such text only after it has removed a layer of escapes.
            None
        } else {
            Some(source?)
        };
        // The guard alone sees a line that `set -e` stopped at, or that could not be parsed.
        let is_opaque = source.is_none() || self.traits.judges_lines;
        let is_guarded = place.checked
            && (place.decisive || !self.traits.judges_lines)
            && !(is_opaque && text.contains("/dev/null"));
        let first_edit = self.edits.len();
        if is_guarded {
            let site = self.site("a substitution on ", span);
            let guard = self.call(&format!("_sp_guard {site} {}", place.flags(is_opaque && text.contains("grep"))));
            self.insert(inner.start, format!(" {guard}; "));
        }
        let Some(source) = source else { return Ok(()) };
        let silenced = self.silenced;
        self.program(&source, place)?;
        self.silenced = silenced;
        let last = source.program.complete_commands.iter().flat_map(|list| &list.0).last();
        if let Some(end) = last.and_then(|last| source.and_or(&last.0)).filter(|_| is_guarded) {
            self.insert(end.end, format!("; {}", self.call("_sp_ended")));
        }
        // Bash 5.2 prints a substitution back into text before it runs it, and loses a `;` after a here-document.
        if text.contains("<<") && !is_backquoted && self.edits.len() > first_edit {
            let checked = self.take_text(inner.clone(), first_edit)?;
            self.edits.push((inner, format!("eval {}", quote(&checked))));
        }
        Ok(())
    }

    fn scan(
        &mut self,
        span: Span,
        is_quoted: bool,
        is_movable: bool,
        found: &mut Vec<Substitution>,
    ) -> Result<(), String> {
        let text = &self.script[span.clone()];
        if !text.contains("$(") && !text.contains('`') && !text.contains('?') {
            return Ok(());
        }
        let parse = if is_quoted { word::parse_heredoc } else { word::parse };
        let Ok(pieces) = parse(text, &ParserOptions::default()) else {
            // The word parser knows no here-documents, so a lone quote in one defeats it. `check` parses this guess.
            let (start, end) = text.find("$(").zip(text.rfind(')')).filter(|(start, end)| start < end).ok_or(UNREAD)?;
            found.push(Substitution { span: span.start + start..span.start + end + 1, is_movable: false });
            return Ok(());
        };
        self.scan_pieces(&pieces, span.start, is_quoted, is_movable, found)
    }

    fn scan_pieces(
        &mut self,
        pieces: &[WordPieceWithSource],
        offset: usize,
        is_quoted: bool,
        is_movable: bool,
        found: &mut Vec<Substitution>,
    ) -> Result<(), String> {
        for piece in pieces {
            let span = offset + piece.start_index..offset + piece.end_index;
            let text = self.script.get(span.clone()).ok_or(UNREAD)?;
            match &piece.piece {
                WordPiece::CommandSubstitution(_) | WordPiece::BackquotedCommandSubstitution(_) => {
                    found.push(Substitution { span, is_movable });
                }
                WordPiece::DoubleQuotedSequence(inner) | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    self.scan_pieces(inner, offset, true, is_movable, found)?;
                }
                WordPiece::ParameterExpansion(_) if text == "$?" || text.starts_with("${?") => {
                    self.traits.judges_lines = true;
                }
                WordPiece::ParameterExpansion(_) if text.starts_with("${") => {
                    self.scan(span.start + 2..span.end - 1, is_quoted, false, found)?;
                }
                WordPiece::ArithmeticExpression(_) => self.scan(span.start + 2..span.end - 1, true, false, found)?,
                _ => {}
            }
        }
        Ok(())
    }
}

/// The words that the shell expands to run a command, and whether each is a here-document.
fn expanded_words(command: &Command) -> Vec<(&Word, bool)> {
    let words: Vec<&Word> = match command {
        Command::Simple(simple) => {
            let others = items(simple).filter_map(|item| match item {
                Item::Word(word) | Item::AssignmentWord(_, word) => Some(word),
                _ => None,
            });
            simple.word_or_name.iter().chain(others).collect()
        }
        Command::Compound(CompoundCommand::ForClause(clause), _) => clause.values.iter().flatten().collect(),
        Command::Compound(CompoundCommand::CaseClause(clause), _) => vec![&clause.value],
        _ => Vec::new(),
    };
    let targets = redirects(command).into_iter().filter_map(|redirect| match redirect {
        IoRedirect::File(_, _, IoFileRedirectTarget::Filename(word))
        | IoRedirect::HereString(_, word)
        | IoRedirect::OutputAndError(word, _) => Some((word, false)),
        IoRedirect::HereDocument(_, document) if document.requires_expansion => Some((&document.doc, true)),
        _ => None,
    });
    words.into_iter().map(|word| (word, false)).chain(targets).collect()
}
