//! The filters and tests that use regular expressions.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use minijinja::Value;
use strictplay_modules::python_regex::{self, Pattern};

use super::call::{fail, list, try_list};
use super::{Builtin, Call, define};
use crate::limits;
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

pub fn compile(pattern: &str, flags: &str, anchors: (&str, &str)) -> Result<Arc<Pattern>> {
    static CACHE: LazyLock<Mutex<HashMap<[String; 4], Arc<Pattern>>>> = LazyLock::new(Mutex::default);
    let key = [pattern, flags, anchors.0, anchors.1].map(str::to_owned);
    if let Some(known) = lock(&CACHE).get(&key) {
        return Ok(Arc::clone(known));
    }
    let compiled = Arc::new(Pattern::between(pattern, flags, anchors)?);
    let mut cache = lock(&CACHE);
    if cache.len() >= CACHED_PATTERNS {
        cache.clear();
    }
    cache.insert(key, Arc::clone(&compiled));
    Ok(compiled)
}

fn regex_of(call: &Call<'_>, anchors: (&str, &str)) -> Result<Arc<Pattern>> {
    let flags: String = [("ignorecase", 'i'), ("multiline", 'm')]
        .iter()
        .filter(|(name, _)| call.flag(name))
        .map(|(_, flag)| flag)
        .collect();
    compile(&call.text(if call.get("regex").is_some() { "regex" } else { "pattern" })?, &flags, anchors)
}

pub fn gave_up(cause: fancy_regex::Error) -> Problem {
    python_regex::gave_up(cause).into()
}

fn test(call: &Call<'_>, match_type: &str) -> Result<Value> {
    let anchors = match match_type {
        "search" => ("", ""),
        "match" => (r"\A", ""),
        "fullmatch" => (r"\A", r"\z"),
        other => return fail(format!("`{other}` is not `search`, `match` or `fullmatch`")),
    };
    Ok(regex_of(call, anchors)?.is_in(&call.input_text()?)?.into())
}

fn replace(call: &Call<'_>) -> Result<Value> {
    let most = Some(call.size_or("count", 0)?).filter(|count| *count > 0).unwrap_or(usize::MAX);
    let (pattern, replacement) = (regex_of(call, ("", ""))?, call.text_or("replacement", "")?);
    let (replaced, count) = pattern.replace(&call.input_text()?, &replacement, most, limits::TEMPLATE_BYTES)?;
    value::check_bytes(replaced.len())?;
    match call.size_or("mandatory_count", 0)? {
        wanted if wanted != 0 && wanted != count => fail(format!("the pattern matches {count} times, not {wanted}")),
        _ => Ok(replaced.into()),
    }
}

fn search(call: &Call<'_>) -> Result<Value> {
    let (pattern, text) = (regex_of(call, ("", ""))?, call.input_text()?);
    let Some(captures) = pattern.regex().captures(&*text).map_err(gave_up)? else { return Ok(().into()) };
    let group = |name: &str| match pattern.group(name) {
        Some(number) => Ok(Value::from(captures.get(number).map(|found| found.as_str()))),
        None => fail(format!("the pattern has no group `{name}`")),
    };
    if call.rest().is_empty() {
        return group("0");
    }
    try_list(call.rest().iter().map(|wanted| match wanted.as_str().and_then(|text| text.strip_prefix('\\')) {
        Some(reference) => group(reference.trim_start_matches("g<").trim_end_matches('>')),
        None => fail("a group is written `\\1` or `\\g<name>`"),
    }))
}

fn find_all(call: &Call<'_>) -> Result<Value> {
    let (regex, text) = (regex_of(call, ("", ""))?, call.input_text()?);
    try_list(regex.regex().captures_iter(&*text).map(|captures| {
        let captures = captures.map_err(gave_up)?;
        let at = |index| Value::from(captures.get(index).map_or("", |found| found.as_str()));
        Ok(if captures.len() > 2 { list((1..captures.len()).map(at)) } else { at(captures.len() - 1) })
    }))
}
