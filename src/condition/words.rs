//! Cuts an expression into words, far enough to find its `and`, `or` and `not`.

#[derive(Debug, Clone, Copy)]
pub struct Word<'a> {
    /// A name, a number, a quoted string with its quotes, or an operator.
    pub text: &'a str,
    pub offset: usize,
    /// How many brackets are open round it. A bracket itself counts as outside.
    pub depth: usize,
}

impl<'a> Word<'a> {
    /// What is between the quotes, if it is a string.
    pub fn quoted(&self) -> Option<&'a str> {
        let quote = self.text.chars().next().filter(|first| matches!(first, '\'' | '"'))?;
        self.text[1..].strip_suffix(quote)
    }

    pub fn end(&self) -> usize {
        self.offset + self.text.len()
    }
}

pub fn words(expression: &str) -> Vec<Word<'_>> {
    let (mut words, mut depth, mut rest) = (Vec::new(), 0_usize, expression.trim_start());
    while let Some(first) = rest.chars().next() {
        let is_name = |letter: char| letter.is_alphanumeric() || letter == '_';
        let length = match first {
            '\'' | '"' => string_length(rest, first),
            '=' | '!' | '<' | '>' if rest[1..].starts_with('=') => 2,
            _ if is_name(first) => rest.find(|letter| !is_name(letter)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        depth = depth.saturating_sub(usize::from(matches!(first, ')' | ']' | '}')));
        words.push(Word { text: &rest[..length], offset: expression.len() - rest.len(), depth });
        depth += usize::from(matches!(first, '(' | '[' | '{'));
        rest = rest[length..].trim_start();
    }
    words
}

fn string_length(text: &str, quote: char) -> usize {
    let mut escaped = false;
    let close = text.char_indices().skip(1).find(|&(_, letter)| {
        let closes = letter == quote && !escaped;
        escaped = letter == '\\' && !escaped;
        closes
    });
    close.map_or(text.len(), |(at, _)| at + 1)
}
