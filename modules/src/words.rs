//! Command lines as words, and words as shell text.

use std::borrow::Cow;

use crate::{Error, Result};

/// One word of a command line.
#[derive(Default)]
pub(crate) struct Word {
    pub text: String,
    /// Whether any of it was quoted or escaped.
    pub quoted: bool,
    /// Where it ends in the line.
    end: usize,
}

/// Splits a line as Python's `shlex.split` does: `#` starts no comment, and nothing is expanded.
pub fn split_words(line: &str) -> Result<Vec<String>> {
    Ok(scan_words(line)?.into_iter().map(|word| word.text).collect())
}

/// The first word of a line, and the rest as it was written.
pub(crate) fn first_word(line: &str) -> Result<(String, &str)> {
    let word = scan_words(line)?.into_iter().next().ok_or_else(|| Error::usage("no command given"))?;
    Ok((word.text, &line[word.end..]))
}

/// Whether a word of `script` is one of `programs`, or a path to one.
pub(crate) fn names_a_program(script: &str, programs: &[&str]) -> bool {
    let words = script.split(|character: char| character.is_whitespace() || ";&|()'\"".contains(character));
    words.filter_map(|word| word.rsplit('/').next()).any(|name| programs.contains(&name))
}

pub(crate) fn scan_words(line: &str) -> Result<Vec<Word>> {
    let mut words = Vec::new();
    let mut current: Option<Word> = None;
    let mut open_quote = None;
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        if open_quote.is_none() && matches!(character, ' ' | '\t' | '\r' | '\n') {
            words.extend(current.take());
            continue;
        }
        let word = current.get_or_insert_default();
        match (character, open_quote) {
            ('\\', None | Some('"')) => {
                let escaped = characters.next().ok_or_else(|| Error::usage("the command ends with a backslash"))?;
                if open_quote.is_some() && !matches!(escaped, '"' | '\\') {
                    word.text.push('\\');
                }
                word.text.push(escaped);
                word.quoted = true;
            }
            ('\'' | '"', None) => (open_quote, word.quoted) = (Some(character), true),
            _ if open_quote == Some(character) => open_quote = None,
            _ => word.text.push(character),
        }
        word.end = line.len() - characters.as_str().len();
    }
    if let Some(quote) = open_quote {
        return Err(Error::usage(format!("the command has an unclosed {quote} quote")));
    }
    words.extend(current);
    Ok(words)
}

/// `text` as one word of a POSIX shell, as Python's `shlex.quote` writes it.
pub fn quote(text: &str) -> Cow<'_, str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"@%+=:,./-_".contains(&byte);
    if !text.is_empty() && text.bytes().all(is_plain) {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(format!("'{}'", text.replace('\'', r#"'"'"'"#)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_as_python_does() {
        assert_eq!(split_words(r#"a #b '' "c\"\n" d\ e'f'"#).unwrap(), ["a", "#b", "", r#"c"\n"#, "d ef"]);
        assert!(split_words("a 'b").is_err());
        assert!(split_words("a\\").is_err());
    }

    #[test]
    fn a_quoted_word_splits_back() {
        for text in ["", "plain", "it's \"a\"\n$x\\"] {
            assert_eq!(split_words(&quote(text)).unwrap(), [text]);
        }
    }
}
