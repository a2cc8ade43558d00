//! Ansible's `name=value` shorthand, in tasks and in `-e`.

use std::ops::Range;

#[derive(Debug, PartialEq)]
pub struct Pair {
    pub name: String,
    pub value: String,
    /// Where the pair starts in the text.
    pub offset: usize,
}

/// Takes the pairs whose name `wanted` accepts out of `text`. The rest keeps its spelling and line breaks.
pub fn split(text: &str, wanted: impl Fn(&str) -> bool) -> (Vec<Pair>, String) {
    let (mut pairs, mut rest, mut done) = (Vec::new(), String::new(), 0);
    for word in words(text) {
        let is_name = |name: &str| !name.is_empty() && !name.contains(['\'', '"', '\\']) && wanted(name);
        match text[word.clone()].split_once('=').filter(|(name, _)| is_name(name)) {
            Some((name, value)) => {
                pairs.push(Pair { name: name.to_owned(), value: unquote(value), offset: word.start });
                rest.extend(text[done..word.start].matches('\n'));
            }
            None => rest.push_str(&text[done..word.end]),
        }
        done = word.end;
    }
    if pairs.is_empty() {
        return (pairs, text.to_owned());
    }
    (pairs, rest.trim().to_owned())
}

/// Splits at white space that is outside quotes and template blocks.
fn words(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let (mut words, mut start, mut quote, mut depth, mut at) = (Vec::new(), None, None, 0_usize, 0);
    while let Some(&byte) = bytes.get(at) {
        let mut length = 1;
        if byte.is_ascii_whitespace() && quote.is_none() && depth == 0 {
            words.extend(start.take().map(|start| start..at));
        } else {
            start.get_or_insert(at);
            match (byte, bytes.get(at + 1)) {
                (b'\\', Some(b'\'' | b'"' | b'\\')) => length = 2,
                (b'{', Some(b'{' | b'%')) => (depth, length) = (depth + 1, 2),
                (b'}' | b'%', Some(b'}')) if depth > 0 => (depth, length) = (depth - 1, 2),
                (b'\'' | b'"', _) if depth == 0 && quote.is_none() => quote = Some(byte),
                _ if depth == 0 && quote == Some(byte) => quote = None,
                _ => {}
            }
        }
        at += length;
    }
    words.extend(start.map(|start| start..text.len()));
    words
}

/// Removes enclosing quotes, and reads `\n` and the like outside template blocks.
fn unquote(value: &str) -> String {
    let inside = ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
    let (mut rest, mut text) = (inside.unwrap_or(value), String::new());
    while let Some(first) = rest.chars().next() {
        let escaped = rest.strip_prefix('\\').and_then(|after| match after.chars().next()? {
            'n' => Some('\n'),
            't' => Some('\t'),
            'r' => Some('\r'),
            same @ ('\\' | '\'' | '"') => Some(same),
            _ => None,
        });
        text.push(escaped.unwrap_or(first));
        rest = &rest[if escaped.is_some() { 2 } else { first.len_utf8() }..];
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn pairs(text: &str) -> (Vec<String>, String) {
        let (pairs, rest) = split(text, |name| name != "keep");
        (pairs.into_iter().map(|pair| format!("{}:{}", pair.name, pair.value)).collect(), rest)
    }

    #[test]
    fn quotes_and_templates_hold_spaces() {
        let (found, rest) = pairs(r#"a="x y" b={{ c | d('e f') }}/g h='it\'s'"#);
        assert_eq!(found, ["a:x y", "b:{{ c | d('e f') }}/g", "h:it's"]);
        assert_eq!(rest, "");
    }

    #[test]
    fn the_rest_keeps_its_spelling() {
        assert_eq!(
            pairs("echo  'a=b' keep=1 chdir=/tmp\nls"),
            (vec!["chdir:/tmp".into()], "echo  'a=b' keep=1\nls".into())
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn text_with_no_wanted_pair_is_untouched(text in r#"[a=é '"\\{}%\n]{0,40}"#) {
            split(&text, |_| true);
            prop_assert_eq!(split(&text, |_| false).1, text);
        }
    }
}
