use minijinja::Value;
use minijinja::formatting::FormatStyle;
use minijinja::value::Kwargs;

use crate::problem::{Problem, Result};
use crate::template::library::call::{as_text, fail, list};
use crate::template::library::{Builtin, Call, define};
use crate::template::value;

pub const METHODS: &[Builtin] = &[
    define("split", "sep maxsplit", |call| split(call, false)),
    define("rsplit", "sep maxsplit", |call| split(call, true)),
    define("splitlines", "keepends", |call| Ok(list(lines(&call.input_text()?, call.flag("keepends"))))),
    define("startswith", "prefix start end", |call| has_affix(call, "prefix", |text, affix| text.starts_with(affix))),
    define("endswith", "suffix start end", |call| has_affix(call, "suffix", |text, affix| text.ends_with(affix))),
    define("strip", "chars", |call| strip(call, true, true)),
    define("lstrip", "chars", |call| strip(call, true, false)),
    define("rstrip", "chars", |call| strip(call, false, true)),
    define("removeprefix", "prefix", |call| {
        Ok(call.input_text()?.strip_prefix(&*call.text("prefix")?).map_or_else(|| call.input.clone(), Value::from))
    }),
    define("removesuffix", "suffix", |call| {
        Ok(call.input_text()?.strip_suffix(&*call.text("suffix")?).map_or_else(|| call.input.clone(), Value::from))
    }),
    define("replace", "old new count", replace),
    define("join", "iterable", |call| {
        let items = value::items(call.required("iterable")?)?;
        match items.iter().find(|item| item.as_str().is_none()) {
            Some(other) => Err(value::expected("a list of text", other)),
            None => join(&items, &call.input_text()?),
        }
    }),
    define("format", "* **", |call| format(call, FormatStyle::StrFormat)),
    define("find", "sub start end", |call| Ok(find(call, false)?.map_or(-1, |at| at as i64).into())),
    define("rfind", "sub start end", |call| Ok(find(call, true)?.map_or(-1, |at| at as i64).into())),
    define("index", "sub start end", |call| find(call, false)?.map(Value::from).ok_or_else(not_found)),
    define("rindex", "sub start end", |call| find(call, true)?.map(Value::from).ok_or_else(not_found)),
    define("count", "sub start end", |call| Ok(window(call)?.matches(&*call.text("sub")?).count().into())),
    define("partition", "sep", |call| partition(call, false)),
    define("rpartition", "sep", |call| partition(call, true)),
    define("lower", "", |call| Ok(call.input_text()?.to_lowercase().into())),
    define("casefold", "", |call| Ok(call.input_text()?.to_lowercase().replace('ß', "ss").into())),
    define("upper", "", |call| Ok(call.input_text()?.to_uppercase().into())),
    define("capitalize", "", |call| Ok(recase(&call.input_text()?, |previous, _| previous.is_none()).into())),
    define("title", "", |call| Ok(title(&call.input_text()?).into())),
    define("swapcase", "", |call| Ok(recase(&call.input_text()?, |_, own| own.is_lowercase()).into())),
    define("center", "width fillchar", center),
    define("ljust", "width fillchar", |call| pad(call, |_, _| 0)),
    define("rjust", "width fillchar", |call| pad(call, |room, _| room)),
    define("zfill", "width", |call| {
        let text = call.input_text()?;
        let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
        Ok([sign, &"0".repeat(call.size_or("width", 0)?.saturating_sub(text.chars().count())), digits].concat().into())
    }),
    define("isdigit", "", |call| all(call, char::is_numeric)),
    define("isdecimal", "", |call| all(call, |character| character.is_ascii_digit())),
    define("isnumeric", "", |call| all(call, char::is_numeric)),
    define("isalpha", "", |call| all(call, char::is_alphabetic)),
    define("isalnum", "", |call| all(call, char::is_alphanumeric)),
    define("isspace", "", |call| all(call, char::is_whitespace)),
    define("isascii", "", |call| Ok(call.input_text()?.is_ascii().into())),
    define("islower", "", |call| Ok(is_all_in_case(&call.input_text()?, char::is_lowercase).into())),
    define("isupper", "", |call| Ok(is_all_in_case(&call.input_text()?, char::is_uppercase).into())),
    define("istitle", "", |call| {
        call.input_text().map(|text| (text.contains(char::is_uppercase) && title(&text) == text).into())
    }),
    define("encode", "encoding errors", |call| Ok(Value::from_bytes(call.input_text()?.as_bytes().to_vec()))),
    define("decode", "encoding errors", |call| {
        Ok(String::from_utf8_lossy(call.input.as_bytes().unwrap_or_default()).into())
    }),
];

pub fn split(call: &Call<'_>, from_right: bool) -> Result<Value> {
    let text = call.input.as_str().ok_or_else(|| value::expected("text", call.input))?;
    let count = usize::try_from(call.integer_or("maxsplit", -1)?).map_or(usize::MAX, |splits| splits + 1);
    let mut parts: Vec<&str> = match call.get("sep").map(as_text).transpose()?.as_deref() {
        Some("") => return fail("the separator is empty"),
        Some(separator) if from_right => text.rsplitn(count, separator).collect(),
        Some(separator) => text.splitn(count, separator).collect(),
        None => words(text, count, from_right),
    };
    if from_right {
        parts.reverse();
    }
    Ok(list(parts))
}

fn words(mut rest: &str, count: usize, from_right: bool) -> Vec<&str> {
    let mut words = Vec::new();
    loop {
        rest = if from_right { rest.trim_end() } else { rest.trim_start() };
        let next = match from_right {
            true => rest.rsplit_once(char::is_whitespace).map(|(rest, word)| (word, rest)),
            false => rest.split_once(char::is_whitespace),
        };
        let Some((word, after)) = next.filter(|_| words.len() + 1 < count) else { break };
        words.push(word);
        rest = after;
    }
    words.extend(Some(rest).filter(|rest| !rest.is_empty()));
    words
}

/// Python's `splitlines`.
pub fn lines(mut text: &str, keeps_ends: bool) -> Vec<&str> {
    let mut lines = Vec::new();
    let is_break = |character| matches!(character, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}');
    while let Some((at, ending)) = text.match_indices(is_break).next() {
        let end = at + if text[at..].starts_with("\r\n") { 2 } else { ending.len() };
        lines.push(&text[..if keeps_ends { end } else { at }]);
        text = &text[end..];
    }
    lines.extend(Some(text).filter(|rest| !rest.is_empty()));
    lines
}

/// The input between the arguments `start` and `end`.
fn window<'a>(call: &Call<'a>) -> Result<std::borrow::Cow<'a, str>> {
    match (call.get("start"), call.get("end")) {
        (None, None) => call.input_text(),
        (start, end) => Ok(value::slice(call.input, &[start.into(), end.into()])?.to_string().into()),
    }
}

fn has_affix(call: &Call<'_>, name: &str, holds: fn(&str, &str) -> bool) -> Result<Value> {
    let (text, affixes) = (window(call)?, value::one_or_many(call.required(name)?)?);
    let affixes: Result<Vec<_>> =
        affixes.iter().map(|affix| affix.as_str().ok_or_else(|| value::expected("text", affix))).collect();
    Ok(affixes?.iter().any(|affix| holds(&text, affix)).into())
}

fn find(call: &Call<'_>, from_right: bool) -> Result<Option<usize>> {
    let (text, wanted) = (window(call)?, call.text("sub")?);
    let skipped = match call.get("start") {
        Some(start) => value::length(&value::slice(call.input, &[().into(), start.clone()])?)?,
        None => 0,
    };
    let found = if from_right { text.rfind(&*wanted) } else { text.find(&*wanted) };
    Ok(found.map(|at| skipped + text[..at].chars().count()))
}

fn not_found() -> Problem {
    Problem::new("the text was not found")
}

pub fn strip(call: &Call<'_>, start: bool, end: bool) -> Result<Value> {
    let (text, listed) = (call.input_text()?, call.get("chars").map(as_text).transpose()?);
    let goes = |character: char| listed.as_ref().map_or(character.is_whitespace(), |listed| listed.contains(character));
    let text = if start { text.trim_start_matches(goes) } else { &text };
    Ok(if end { text.trim_end_matches(goes) } else { text }.into())
}

pub fn replace(call: &Call<'_>) -> Result<Value> {
    let (text, old, new) = (call.input_text()?, call.text("old")?, call.text("new")?);
    let count = usize::try_from(call.integer_or("count", -1)?).unwrap_or(usize::MAX);
    value::check_bytes(text.matches(&*old).take(count).count().saturating_mul(new.len()))?;
    Ok(text.replacen(&*old, &new, count).into())
}

pub fn join(items: &[Value], separator: &str) -> Result<Value> {
    let parts = items.iter().map(as_text).collect::<Result<Vec<_>>>()?;
    value::check_bytes(parts.iter().map(|part| part.len() + separator.len()).sum())?;
    Ok(parts.join(separator).into())
}

pub fn format(call: &Call<'_>, style: FormatStyle) -> Result<Value> {
    let mut arguments = call.rest().to_vec();
    if !call.arguments.named.is_empty() {
        let named = call.arguments.named.iter().map(|(name, item)| Ok((name.clone(), value::plain(item)?)));
        arguments.push(named.collect::<Result<Kwargs>>()?.into());
    }
    value::format(style, &call.input_text()?, &arguments).map(Value::from)
}

fn partition(call: &Call<'_>, from_right: bool) -> Result<Value> {
    let (text, separator) = (call.input_text()?, call.text("sep")?);
    let parts = match if from_right { text.rsplit_once(&*separator) } else { text.split_once(&*separator) } {
        Some((before, after)) => [before, &separator, after],
        None if from_right => ["", "", &text],
        None => [&text, "", ""],
    };
    Ok(value::tuple(parts.map(Value::from)))
}

/// Upper case where `is_upper` says so, given the previous character and this one, and lower case elsewhere.
pub fn recase(text: &str, is_upper: fn(Option<char>, char) -> bool) -> String {
    let mut out = String::with_capacity(text.len());
    for (previous, own) in [None].into_iter().chain(text.chars().map(Some)).zip(text.chars()) {
        if is_upper(previous, own) { out.extend(own.to_uppercase()) } else { out.extend(own.to_lowercase()) }
    }
    out
}

fn title(text: &str) -> String {
    recase(text, |previous, _| !previous.is_some_and(char::is_alphabetic))
}

pub fn center(call: &Call<'_>) -> Result<Value> {
    pad(call, |room, width| room / 2 + (room & width & 1))
}

/// `before` says how much of the room goes before the text, given the room and the width.
fn pad(call: &Call<'_>, before: fn(usize, usize) -> usize) -> Result<Value> {
    let (text, width, fill) = (call.input_text()?, call.size_or("width", 80)?, call.text_or("fillchar", " ")?);
    if fill.chars().count() != 1 {
        return fail("the filling must be one character");
    }
    let room = width.saturating_sub(text.chars().count());
    Ok([&fill.repeat(before(room, width)), &*text, &fill.repeat(room - before(room, width))].concat().into())
}

fn all(call: &Call<'_>, holds: fn(char) -> bool) -> Result<Value> {
    call.input_text().map(|text| (!text.is_empty() && text.chars().all(holds)).into())
}

pub fn is_all_in_case(text: &str, is_in_case: fn(char) -> bool) -> bool {
    text.contains(is_in_case) && text.chars().filter(|own| own.is_lowercase() || own.is_uppercase()).all(is_in_case)
}
