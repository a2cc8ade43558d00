//! A parsed script, and where its commands are in its text.

use std::ops::Range;

use brush_parser::ast::{
    AndOrList, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList, IoFileRedirectTarget,
    IoRedirect, Pipeline, PipelineTimed, Program, RedirectList, SimpleCommand, Word,
};
use brush_parser::{ParserOptions, SourceSpan, Token};

use super::command::items;
use crate::limits::{SCRIPT_BLOCKS, SCRIPT_BRACKETS};

/// Byte positions in the whole script.
pub type Span = Range<usize>;

/// The whole script, or the inside of one substitution.
pub struct Source {
    pub program: Program,
    /// The position in the whole script of each character, and of the end. The parser counts characters.
    positions: Vec<usize>,
    /// Each token's text and place, in the order of the text.
    tokens: Vec<(String, Span)>,
}

impl Source {
    pub fn parse(script: &str, part: Span) -> Result<Self, String> {
        let text = &script[part.clone()];
        let options = ParserOptions::default();
        refuse_depth(
            text.chars().map(|character| i32::from(character == '(') - i32::from(character == ')')),
            SCRIPT_BRACKETS,
        )?;
        // The parser has assertions that odd text can trip.
        let parsed = std::panic::catch_unwind(|| {
            let tokens = brush_parser::uncached_tokenize_str(&format!("{text}\n"), &options.tokenizer_options())
                .map_err(|why| why.to_string())?;
            // A keyword is one only at the start of a command.
            let starts_command = |previous: &Token| {
                matches!(previous, Token::Operator(..))
                    || matches!(previous.to_str(), "then" | "else" | "do" | "{" | "if" | "!")
            };
            let first_words = tokens.windows(2).filter(|pair| starts_command(&pair[0])).map(|pair| pair[1].to_str());
            refuse_depth(
                first_words.map(|word| match word {
                    "{" | "if" | "do" | "case" => 1,
                    "}" | "fi" | "done" | "esac" => -1,
                    _ => 0,
                }),
                SCRIPT_BLOCKS,
            )?;
            let program = brush_parser::parse_tokens(&tokens, &options).map_err(|why| why.to_string())?;
            Ok::<_, String>((tokens, program))
        });
        let (tokens, program) = parsed.map_err(|_| "the parser gave up")??;
        let positions = text.char_indices().map(|(at, _)| part.start + at).chain([part.end]).collect();
        let mut source = Self { program, positions, tokens: Vec::new() };
        let place = |token: &Token| (token.to_str().to_owned(), source.span(token.location()));
        source.tokens = tokens.iter().map(place).collect();
        source.tokens.sort_by_key(|(_, span)| span.start);
        Ok(source)
    }

    /// It may begin with blanks or an escaped line break.
    pub fn span(&self, location: &SourceSpan) -> Span {
        let position = |index: usize| self.positions[index.min(self.positions.len() - 1)];
        position(location.start.index)..position(location.end.index)
    }

    pub fn word(&self, word: &Word) -> Option<Span> {
        word.loc.as_ref().map(|location| self.span(location))
    }

    pub fn and_or(&self, list: &AndOrList) -> Option<Span> {
        Some(self.pipeline(&list.first)?.start..self.pipeline(list.iter().last()?.1)?.end)
    }

    pub fn pipeline(&self, pipeline: &Pipeline) -> Option<Span> {
        let start = match &pipeline.timed {
            Some(PipelineTimed::Timed(word) | PipelineTimed::TimedWithPosixOutput(word)) => self.span(word).start,
            None => self.command(pipeline.seq.first()?)?.start,
        };
        Some(start..self.command(pipeline.seq.last()?)?.end)
    }

    pub fn command(&self, command: &Command) -> Option<Span> {
        match command {
            Command::Simple(simple) => self.simple(simple),
            Command::Compound(body, redirects) => Some(self.redirected(self.compound(body)?, redirects)),
            Command::ExtendedTest(test, redirects) => Some(self.redirected(self.span(&test.loc), redirects)),
            Command::Function(function) => {
                let body = self.redirected(self.compound(&function.body.0)?, &function.body.1);
                Some(self.word(&function.fname)?.start..body.end)
            }
        }
    }

    pub fn compound(&self, compound: &CompoundCommand) -> Option<Span> {
        Some(match compound {
            CompoundCommand::Arithmetic(command) => self.span(&command.loc),
            CompoundCommand::ArithmeticForClause(clause) => self.span(&clause.loc),
            CompoundCommand::BraceGroup(group) => self.span(&group.loc),
            CompoundCommand::Subshell(subshell) => self.span(&subshell.loc),
            CompoundCommand::ForClause(clause) => self.span(&clause.loc),
            CompoundCommand::CaseClause(clause) => self.span(&clause.loc),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => self.span(&clause.2),
            CompoundCommand::Coprocess(coprocess) => {
                self.span(&coprocess.loc).start..self.command(&coprocess.body)?.end
            }
            // The parser gives only the place of the word `if`.
            CompoundCommand::IfClause(clause) => {
                let last: &CompoundList = clause.elses.iter().flatten().last().map_or(&clause.then, |last| &last.body);
                let after = self.pipeline(last.0.last()?.0.iter().last()?.1)?.end;
                let (_, end) = self.tokens[self.token_at(after)..].iter().find(|(text, _)| text == "fi")?;
                self.span(&clause.loc).start..end.end
            }
        })
    }

    pub fn redirected(&self, body: Span, redirects: &Option<RedirectList>) -> Span {
        let last = redirects.iter().flat_map(|list| &list.0).filter_map(|redirect| self.redirect(redirect)).next_back();
        body.start..last.map_or(body.end, |last| last.end)
    }

    fn simple(&self, simple: &SimpleCommand) -> Option<Span> {
        let parts = items(simple).filter_map(|item| match item {
            Item::IoRedirect(redirect) => self.redirect(redirect),
            Item::Word(word) | Item::AssignmentWord(_, word) => self.word(word),
            Item::ProcessSubstitution(_, subshell) => Some(self.span(&subshell.loc)),
        });
        let name = simple.word_or_name.as_ref().and_then(|name| self.word(name));
        parts.chain(name).reduce(|all, part| all.start.min(part.start)..all.end.max(part.end))
    }

    /// The parser gives only the place of the target, so this steps back over the operator and its number.
    fn redirect(&self, redirect: &IoRedirect) -> Option<Span> {
        let (number, operators, target) = match redirect {
            IoRedirect::File(number, _, target) => match target {
                IoFileRedirectTarget::Filename(word) | IoFileRedirectTarget::Duplicate(word) => {
                    (*number, 1, self.word(word)?)
                }
                IoFileRedirectTarget::ProcessSubstitution(_, subshell) => (*number, 2, self.span(&subshell.loc)),
                IoFileRedirectTarget::Fd(_) => return None,
            },
            IoRedirect::HereDocument(number, document) => (*number, 1, self.word(&document.here_end)?),
            IoRedirect::HereString(number, word) => (*number, 1, self.word(word)?),
            IoRedirect::OutputAndError(word, _) => (None, 1, self.word(word)?),
        };
        let first = self.token_at(target.start).checked_sub(operators + usize::from(number.is_some()))?;
        Some(self.tokens[first].1.start..target.end)
    }

    fn token_at(&self, position: usize) -> usize {
        self.tokens.partition_point(|(_, span)| span.start < position)
    }
}

fn refuse_depth(steps: impl Iterator<Item = i32>, limit: usize) -> Result<(), String> {
    let mut depths = steps.scan(0, |depth: &mut usize, step| {
        *depth = depth.saturating_add_signed(step as isize);
        Some(*depth)
    });
    if depths.any(|depth| depth > limit) {
        return Err(format!("it is nested more than {limit} deep"));
    }
    Ok(())
}
