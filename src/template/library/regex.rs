//! Python's regular expressions, and the filters and tests that use them.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use fancy_regex::{Captures, Regex};
use minijinja::Value;

use super::call::{fail, list, try_list};
use super::{Builtin, Call, define};
use crate::problem::{Problem, Result};
use crate::template::value::{self, lock};

const CACHED_PATTERNS: usize = 512;

pub const FILTERS: &[Builtin] = &[
    define("regex_replace", "pattern replacement ignorecase multiline count mandatory_count", replace),
    define("regex_search", "pattern * ignorecase multiline", search),
    define("regex_findall", "pattern multiline ignorecase regex", find_all),
    define("regex_escape", "re_type", |call| {
        let special = match &*call.text_or("re_type", "python")? {
            "python" => "()[]{}?*+-|^$\\.&~# \t\n\r\x0b\x0c",
            "posix_basic" => "[].^$*\\",
            other => return fail(format!("`{other}` is not `python` or `posix_basic`")),
        };
        let escaped = |character| special.contains(character).then_some('\\').into_iter().chain([character]);
        Ok(call.input_text()?.chars().flat_map(escaped).collect::<String>().into())
    }),
];

pub const TESTS: &[Builtin] = &[
    define("match", "pattern ignorecase multiline", |call| test(call, "match")),
    define("search", "pattern ignorecase multiline", |call| test(call, "search")),
    define("regex", "pattern ignorecase multiline match_type", |call| {
        test(call, &call.text_or("match_type", "search")?)
    }),
];

pub fn compile(pattern: &str, flags: &str, (before, after): (&str, &str)) -> Result<Arc<Regex>> {
    static CACHE: LazyLock<Mutex<HashMap<String, Arc<Regex>>>> = LazyLock::new(Mutex::default);
    let inline = pattern.strip_prefix("(?").map(|rest| rest.split(|next: char| !next.is_alphabetic()).next());
    let is_multiline = flags.contains('m') || inline.flatten().is_some_and(|flags| flags.contains('m'));
    let translated = format!("{before}(?{flags}:{}){after}", translate(pattern, is_multiline));
    if let Some(regex) = lock(&CACHE).get(&translated) {
        return Ok(Arc::clone(regex));
    }
    let invalid = |cause| Problem::new(format!("the regular expression '{pattern}' is invalid: {cause}"));
    let regex = Arc::new(Regex::new(&translated).map_err(invalid)?);
    let mut cache = lock(&CACHE);
    if cache.len() >= CACHED_PATTERNS {
        cache.clear();
    }
    cache.insert(translated, Arc::clone(&regex));
    Ok(regex)
}

fn translate(pattern: &str, is_multiline: bool) -> String {
    let (mut out, mut class_start) = (String::new(), None);
    let mut characters = pattern.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, class_start) {
            ('\\', _) => match characters.next() {
                Some('Z') => out += r"\z",
                Some(plain @ ('<' | '>' | '\'' | '`')) => out.push(plain),
                escaped => out.extend(['\\'].into_iter().chain(escaped)),
            },
            ('[', None) => {
                out.push('[');
                out.extend(characters.next_if_eq(&'^'));
                class_start = Some(out.len());
            }
            (']', Some(start)) if out.len() > start => {
                out.push(']');
                class_start = None;
            }
            ('[' | ']' | '&' | '~', Some(_)) => out.extend(['\\', character]),
            // A dash beside a class such as `\w` is only a dash.
            ('-', Some(_)) if characters.peek() == Some(&']') => out += r"\-",
            ('$', None) if !is_multiline => out += r"(?=\n?\z)",
            ('{', None) if characters.peek() == Some(&',') => out += "{0",
            ('{', None) if !characters.peek().is_some_and(char::is_ascii_digit) => out += r"\{",
            _ => out.push(character),
        }
    }
    out
}

fn regex_of(call: &Call<'_>, anchors: (&str, &str)) -> Result<Arc<Regex>> {
    let flags: String = [("ignorecase", 'i'), ("multiline", 'm')]
        .iter()
        .filter(|(name, _)| call.flag(name))
        .map(|(_, flag)| flag)
        .collect();
    compile(&call.text(if call.get("regex").is_some() { "regex" } else { "pattern" })?, &flags, anchors)
}

pub fn gave_up(cause: fancy_regex::Error) -> Problem {
    Problem::new(format!("the regular expression could not be matched: {cause}"))
}

fn test(call: &Call<'_>, match_type: &str) -> Result<Value> {
    let anchors = match match_type {
        "search" => ("", ""),
        "match" => (r"\A", ""),
        "fullmatch" => (r"\A", r"\z"),
        other => return fail(format!("`{other}` is not `search`, `match` or `fullmatch`")),
    };
    Ok(regex_of(call, anchors)?.is_match(&*call.input_text()?).map_err(gave_up)?.into())
}

/// A group by number or name. `None` if it took no part in the match.
fn group<'t>(regex: &Regex, captures: &Captures<'t, str>, name: &str) -> Result<Option<&'t str>> {
    let index = name.parse().ok().or_else(|| regex.capture_names().position(|known| known == Some(name)));
    match index.filter(|index| *index < captures.len()) {
        Some(index) => Ok(captures.get(index).map(|found| found.as_str())),
        None => fail(format!("the pattern has no group `{name}`")),
    }
}

/// Splits `1` or `g<name>` off what follows a backslash.
fn group_reference(text: &str) -> Option<(&str, &str)> {
    let digits = text.bytes().take(2).take_while(u8::is_ascii_digit).count();
    if digits > 0 && !text.starts_with('0') {
        Some(text.split_at(digits))
    } else {
        text.strip_prefix("g<")?.split_once('>')
    }
}

fn expand(out: &mut String, mut replacement: &str, regex: &Regex, captures: &Captures<'_, str>) -> Result<()> {
    while let Some((before, after)) = replacement.split_once('\\') {
        *out += before;
        if let Some((name, rest)) = group_reference(after) {
            *out += group(regex, captures, name)?.unwrap_or_default();
            replacement = rest;
            continue;
        }
        let mut rest = after.chars();
        match rest.next() {
            Some(letter) if let Some(index) = "\\0abfnrtv".find(letter) => {
                *out += &"\\\0\x07\x08\x0c\n\r\t\x0b"[index..=index]
            }
            Some(other) if !other.is_ascii_alphabetic() => out.extend(['\\', other]),
            other => return fail(format!("the replacement has the bad escape `\\{}`", String::from_iter(other))),
        }
        replacement = rest.as_str();
    }
    *out += replacement;
    value::check_bytes(out.len())
}

fn replace(call: &Call<'_>) -> Result<Value> {
    let (regex, text) = (regex_of(call, ("", ""))?, call.input_text()?);
    let (replacement, limit) = (call.text_or("replacement", "")?, call.size_or("count", 0)?);
    let (mut out, mut done, mut count, mut from) = (String::new(), 0, 0, 0);
    // Python also replaces an empty match that directly follows another match, which `captures_iter` passes over.
    while from <= text.len()
        && (limit == 0 || count < limit)
        && let Some(captures) = regex.captures_from_pos(&*text, from).map_err(gave_up)?
        && let Some(whole) = captures.get(0)
    {
        out += &text[done..whole.start()];
        expand(&mut out, &replacement, &regex, &captures)?;
        (done, count) = (whole.end(), count + 1);
        from = done + if whole.start() == done { text[done..].chars().next().map_or(1, char::len_utf8) } else { 0 };
    }
    match call.size_or("mandatory_count", 0)? {
        wanted if wanted != 0 && wanted != count => fail(format!("the pattern matches {count} times, not {wanted}")),
        _ => Ok((out + &text[done..]).into()),
    }
}

fn search(call: &Call<'_>) -> Result<Value> {
    let (regex, text) = (regex_of(call, ("", ""))?, call.input_text()?);
    let Some(captures) = regex.captures(&*text).map_err(gave_up)? else { return Ok(().into()) };
    if call.rest().is_empty() {
        return group(&regex, &captures, "0").map(Value::from);
    }
    try_list(call.rest().iter().map(|wanted| match wanted.as_str().and_then(|text| text.strip_prefix('\\')) {
        Some("0") => group(&regex, &captures, "0"),
        Some(reference) if let Some((name, _)) = group_reference(reference) => group(&regex, &captures, name),
        _ => fail("a group is written `\\1` or `\\g<name>`"),
    }))
}

fn find_all(call: &Call<'_>) -> Result<Value> {
    let (regex, text) = (regex_of(call, ("", ""))?, call.input_text()?);
    try_list(regex.captures_iter(&*text).map(|captures| {
        let captures = captures.map_err(gave_up)?;
        let at = |index| Value::from(captures.get(index).map_or("", |found| found.as_str()));
        Ok(if captures.len() > 2 { list((1..captures.len()).map(at)) } else { at(captures.len() - 1) })
    }))
}
