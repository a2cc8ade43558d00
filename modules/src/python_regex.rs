//! Regular expressions and replacements as Python's `re` reads them.

use fancy_regex::{Regex, RegexBuilder};

use crate::{Error, Result};

/// The steps after which a search that backtracks is given up.
const BACKTRACK_STEPS: usize = 100_000_000;

pub struct Pattern(Regex);

impl Pattern {
    /// Flags go at the start of the pattern, as in `(?m)`.
    pub fn new(pattern: &str) -> Result<Self> {
        Self::between(pattern, "", ("", ""))
    }

    /// With `flags` such as `im`, and between two anchors such as `\A` and `\z`.
    pub fn between(pattern: &str, flags: &str, (before, after): (&str, &str)) -> Result<Self> {
        let inline = pattern.split("(?").skip(1).flat_map(|rest| rest.chars().take_while(char::is_ascii_lowercase));
        let all_flags: String = flags.chars().chain(inline).collect();
        // A verbose pattern may end in a comment.
        let end = if all_flags.contains('x') { "(?x)\n" } else { "" };
        let translated = format!("{before}(?{flags}:{}{end}){after}", translate(pattern, all_flags.contains('m')));
        let regex = RegexBuilder::new(&translated).backtrack_limit(BACKTRACK_STEPS).build();
        regex.map(Self).map_err(|why| Error::usage(format!("the regular expression '{pattern}' is invalid: {why}")))
    }

    pub fn regex(&self) -> &Regex {
        &self.0
    }

    pub fn is_in(&self, text: &str) -> Result<bool> {
        self.0.is_match(text).map_err(gave_up)
    }

    /// Whether it matches at the start of `text`.
    pub fn starts(&self, text: &str) -> Result<bool> {
        Ok(self.find(text, 0)?.is_some_and(|found| found.start == 0))
    }

    pub fn find(&self, text: &str, from: usize) -> Result<Option<std::ops::Range<usize>>> {
        Ok(self.0.find_from_pos(text, from).map_err(gave_up)?.map(|found| found.range()))
    }

    /// `replacement` with the groups of the first match filled in.
    pub fn expand(&self, text: &str, replacement: &str) -> Result<Option<String>> {
        let parts = self.parse_replacement(replacement)?;
        let captures = self.0.captures(text).map_err(gave_up)?;
        Ok(captures.map(|captures| parts.iter().map(|part| part.text(&captures)).collect()))
    }

    /// Replaces every match, and counts them.
    pub fn replace_all(&self, text: &str, replacement: &str) -> Result<(String, usize)> {
        self.replace(text, replacement, usize::MAX, usize::MAX)
    }

    /// Replaces up to `most` matches, and counts them. It stops early once the result is longer than `most_bytes`.
    pub fn replace(&self, text: &str, replacement: &str, most: usize, most_bytes: usize) -> Result<(String, usize)> {
        let parts = self.parse_replacement(replacement)?;
        let (mut result, mut count, mut copied, mut from) = (String::new(), 0, 0, 0);
        // Unlike the library's iterator, Python takes an empty match that touches the one before it.
        while count < most
            && result.len() <= most_bytes
            && let Some(captures) = self.0.captures_from_pos(text, from).map_err(gave_up)?
        {
            let Some(found) = captures.get(0) else { break };
            result += &text[copied..found.start()];
            for part in &parts {
                result += if result.len() <= most_bytes { part.text(&captures) } else { "" };
            }
            (count, copied, from) = (count + 1, found.end(), found.end());
            if found.range().is_empty() {
                let Some(next) = text[from..].chars().next() else { break };
                from += next.len_utf8();
            }
        }
        Ok((result + &text[copied..], count))
    }

    /// The number of a group, from its number or its name.
    pub fn group(&self, name: &str) -> Option<usize> {
        let number = name.parse().ok().or_else(|| self.0.capture_names().position(|known| known == Some(name)));
        number.filter(|number| *number < self.0.captures_len())
    }

    fn parse_replacement(&self, replacement: &str) -> Result<Vec<Part>> {
        let bad = |what: &str| Error::usage(format!("the replacement `{replacement}` has {what}"));
        let group = |name: &str| self.group(name).ok_or_else(|| bad(&format!("no group {name}")));
        let mut parts = Vec::new();
        let mut rest = replacement;
        while let Some((before, after)) = rest.split_once('\\') {
            parts.push(Part::Text(before.to_owned()));
            let first = after.chars().next().ok_or_else(|| bad("a backslash at its end"))?;
            let octal_digits = after.bytes().take(3).take_while(|digit| (b'0'..=b'7').contains(digit)).count();
            let (part, length) = if first == '0' || octal_digits == 3 {
                let code = u8::from_str_radix(&after[..octal_digits], 8).map_err(|_| bad("an octal code past 377"))?;
                (Part::Text(char::from(code).into()), octal_digits)
            } else if first.is_ascii_digit() {
                let length = after.bytes().take(2).take_while(u8::is_ascii_digit).count();
                (Part::Group(group(&after[..length])?), length)
            } else if let Some((name, _)) = after.strip_prefix("g<").and_then(|named| named.split_once('>')) {
                (Part::Group(group(name)?), name.len() + 3)
            } else if let Some(index) = "abfnrtv\\".find(first) {
                (Part::Text("\x07\x08\x0c\n\r\t\x0b\\"[index..=index].to_owned()), 1)
            } else if first.is_ascii_alphabetic() {
                return Err(bad(&format!("the unknown escape \\{first}")));
            } else {
                (Part::Text(format!("\\{first}")), first.len_utf8())
            };
            parts.push(part);
            rest = &after[length..];
        }
        parts.push(Part::Text(rest.to_owned()));
        Ok(parts)
    }
}

enum Part {
    Text(String),
    Group(usize),
}

impl Part {
    fn text<'a>(&'a self, captures: &fancy_regex::Captures<'a, str>) -> &'a str {
        match self {
            Self::Text(text) => text,
            Self::Group(number) => captures.get(*number).map_or("", |group| group.as_str()),
        }
    }
}

pub fn gave_up(why: fancy_regex::Error) -> Error {
    Error::failed(format!("a regular expression could not be matched: {why}"))
}

/// Respells what the two dialects read differently.
fn translate(pattern: &str, is_multiline: bool) -> String {
    let mut out = String::new();
    // Where the members of the open character class start in `out`.
    let mut class: Option<usize> = None;
    let mut characters = pattern.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, class) {
            ('\\', _) => match characters.next() {
                Some('Z') => out += r"\z",
                Some(plain) if matches!(plain, '<' | '>' | '\'' | '`') || !plain.is_ascii() => out.push(plain),
                escaped => out.extend(std::iter::once('\\').chain(escaped)),
            },
            ('[', None) => {
                out.push('[');
                out.extend(characters.next_if_eq(&'^'));
                class = Some(out.len());
            }
            (']', Some(start)) if out.len() > start => {
                out.push(']');
                class = None;
            }
            ('[' | ']' | '&' | '~', Some(_)) => out.extend(['\\', character]),
            ('$', None) if !is_multiline => out += r"(?=\n?\z)",
            // A dash beside a class such as `\w` is only a dash.
            ('-', Some(_)) if characters.peek() == Some(&']') => out += r"\-",
            ('{', None) if characters.peek() == Some(&',') => out += "{0",
            ('{', None) if !characters.peek().is_some_and(char::is_ascii_digit) => out += r"\{",
            _ => out.push(character),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replaces_as_python_does() {
        for (pattern, replacement, text, expected) in [
            ("x*", "-", "abxd", "-a-b--d-"),
            ("b$", "c", "b\nb\n", "b\nc\n"),
            (r"[[a]\Z", "$0", "[[", "[$0"),
            (r"(?P<n>a)(b)?", r"\g<n>\2\g<1>0\n\.", "a", "aa0\n\\."),
            (r"{a}\<[]&&]", r"\101", "{a}<&", "A"),
        ] {
            assert_eq!(Pattern::new(pattern).unwrap().replace_all(text, replacement).unwrap().0, expected, "{pattern}");
        }
        assert!(Pattern::new("(a)").unwrap().replace_all("a", r"\2").is_err());
    }
}
