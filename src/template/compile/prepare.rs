//! What has to happen before minijinja's parser will take a template.

use minijinja::machinery::{Span, Token, tokenize};
use minijinja::syntax::SyntaxConfig;

pub struct Prepared {
    pub text: String,
    /// `text` with its backslash escapes blanked out, as Python's are not minijinja's. Offsets are the same.
    pub masked: String,
    /// The length of the header that came before `text`.
    start: usize,
    /// The offsets of the brackets that were added.
    added: Vec<usize>,
}

impl Prepared {
    pub fn new(text: &str, start: usize) -> Self {
        let text = text[start..].to_owned();
        let masked = text.replace("\\\\", "..").replace("\\'", "..").replace("\\\"", "..").replace('\\', "?");
        Self { text, masked, start, added: Vec::new() }
    }

    pub fn user_offset(&self, offset: usize) -> usize {
        self.start + offset - self.added.partition_point(|added| *added < offset)
    }

    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.start_offset as usize..span.end_offset as usize).unwrap_or_default()
    }

    /// The value of one string literal, or of several side by side.
    pub fn string(&self, span: Span, keeps_backslashes: bool) -> String {
        let (start, mut value) = (span.start_offset as usize, String::new());
        let masked = self.masked.get(start..span.end_offset as usize).unwrap_or_default();
        for (_, part) in tokenize(masked, true, SyntaxConfig::default()).map_while(Result::ok) {
            let inside = start + part.start_offset as usize + 1..start + part.end_offset as usize - 1;
            let inside = self.text.get(inside).unwrap_or_default().replace("\r\n", "\n");
            value += &if keeps_backslashes { inside } else { unescape(&inside) };
        }
        value
    }

    /// Puts brackets round the tuples of `{% for x in 1, 2 %}` and `{{ 1, 2 }}`. Says whether there were any.
    pub fn bracket_tuples(&mut self, is_expression: bool, syntax: &SyntaxConfig) -> bool {
        let mut brackets = Vec::new();
        let (mut start, mut depth, mut has_comma, mut in_for) = (is_expression.then_some(0), 0, false, false);
        let mut end = 0;
        for (token, span) in tokenize(&self.masked, is_expression, syntax.clone()).map_while(Result::ok) {
            match token {
                Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => depth += 1,
                Token::ParenClose | Token::BracketClose | Token::BraceClose => depth -= 1,
                _ if depth > 0 => {}
                Token::Comma => has_comma |= start.is_some(),
                Token::Ident("for") => in_for = true,
                Token::VariableStart => start = Some(span.end_offset as usize),
                Token::Ident("in") if in_for && start.is_none() => start = Some(span.end_offset as usize),
                Token::Ident("if" | "recursive") if !in_for => {}
                Token::VariableEnd | Token::BlockEnd | Token::Ident("if" | "recursive") => {
                    brackets.extend(start.take().filter(|_| has_comma).map(|start| (start, end)));
                    (has_comma, in_for) = (false, false);
                }
                _ => {}
            }
            end = span.end_offset as usize;
        }
        brackets.extend(start.filter(|_| has_comma && is_expression).map(|start| (start, end)));
        for text in [&mut self.text, &mut self.masked] {
            let (mut mended, mut done) = (String::new(), 0);
            for (start, end) in &brackets {
                mended.extend([&text[done..*start], "(", &text[*start..*end], ")"]);
                done = *end;
            }
            *text = mended + &text[done..];
        }
        let offsets = brackets.iter().flat_map(|(start, end)| [*start, *end]);
        self.added = offsets.enumerate().map(|(earlier, offset)| offset + earlier).collect();
        !brackets.is_empty()
    }
}

/// Reads Python's backslash escapes. An unknown one stays as it is.
pub fn unescape(text: &str) -> String {
    let (mut value, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((before, after)) = rest.split_once('\\') {
        value += before;
        let code = |digits: std::ops::Range<usize>, radix| {
            let character = char::from_u32(u32::from_str_radix(after.get(digits.clone())?, radix).ok()?)?;
            Some((Some(character), digits.end))
        };
        let escape = match after.bytes().next() {
            Some(b'\n') => Some((None, 1)),
            Some(b'x') => code(1..3, 16),
            Some(b'u') => code(1..5, 16),
            Some(b'U') => code(1..9, 16),
            Some(b'0'..=b'7') => code(0..3, 8).or_else(|| code(0..2, 8)).or_else(|| code(0..1, 8)),
            letter => (b"\\'\"abfnrtv".iter().zip("\\'\"\x07\x08\x0c\n\r\t\x0b".chars()))
                .find(|(known, _)| Some(**known) == letter)
                .map(|(_, character)| (Some(character), 1)),
        };
        let (character, length) = escape.unwrap_or((Some('\\'), 0));
        value.extend(character);
        rest = &after[length..];
    }
    value + rest
}
