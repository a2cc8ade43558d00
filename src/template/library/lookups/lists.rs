//! Lookups that only rearrange their terms, or the variables.

use indexmap::IndexSet;
use minijinja::Value;
use minijinja::formatting::FormatStyle;

use super::{each_term, each_term_with_options};
use crate::problem::{Problem, Result};
use crate::template::library::call::{fail, list, try_list};
use crate::template::library::filters::lists::flatten;
use crate::template::library::filters::numbers::parse_integer;
use crate::template::library::filters::{maps, product, zip_longest};
use crate::template::library::random::Random;
use crate::template::library::regex::{compile, gave_up};
use crate::template::library::{Builtin, Call, define, functions};
use crate::template::{run, value};

pub const LOOKUPS: &[Builtin] = &[
    define("items", "*", |call| flatten(call.rest(), 1, false).map(list)),
    define("list", "*", |call| Ok(list(call.rest()))),
    define("flattened", "*", |call| flatten(call.rest(), usize::MAX, true).map(list)),
    define("indexed_items", "*", |call| {
        Ok(list(
            flatten(call.rest(), 1, false)?.into_iter().enumerate().map(|(index, item)| list([index.into(), item])),
        ))
    }),
    define("dict", "*", |call| {
        Ok(list(
            call.rest().iter().map(|map| maps::to_items(map, "key", "value")).collect::<Result<Vec<_>>>()?.concat(),
        ))
    }),
    define("nested", "*", nested),
    define("cartesian", "*", nested),
    define("together", "*", |call| Ok(list(zip_longest(&term_lists(call)?, &().into())))),
    define("subelements", "*", subelements),
    define("sequence", "* start end count stride format", |call| match call.rest() {
        [] => sequence(call),
        _ => each_term_with_options(call, &define("sequence", "start end count stride format", sequence)),
    }),
    define("random_choice", "*", |call| match call.rest() {
        [] => Ok(list::<Value>([])),
        terms => Random::with(call, |random| Ok(list([random.choose(terms)?]))),
    }),
    define("vars", "* default", |call| {
        each_term(call, |name| {
            let found = run::variable(call.scope, name).or_else(|| call.given("default").cloned());
            Ok([found.unwrap_or_else(|| value::absent(format!("`{name}`"), None))])
        })
    }),
    define("varnames", "*", |call| each_term(call, |pattern| matching(call.scope.variable_names(), pattern))),
    define("inventory_hostnames", "*", |call| each_term(call, |pattern| hosts(call, pattern))),
];

fn term_lists(call: &Call<'_>) -> Result<Vec<Vec<Value>>> {
    if call.rest().is_empty() {
        fail("it needs at least one list")
    } else {
        call.rest().iter().map(value::one_or_many).collect()
    }
}

fn nested(call: &Call<'_>) -> Result<Value> {
    try_list(
        value::items(&product(&term_lists(call)?)?)?.iter().map(|row| flatten(&value::items(row)?, 1, false).map(list)),
    )
}

fn subelements(call: &Call<'_>) -> Result<Value> {
    let [elements, path, flags @ ..] = call.rest() else { return fail("it needs a list and a key") };
    let is_set = |map: &Value, name: &str| value::get(map, &name.into()).is_some_and(|flag| flag.is_true());
    if is_set(elements, "skipped") {
        return Ok(list::<Value>([]));
    }
    let elements = if value::is_map(elements) {
        value::entries(elements)?.into_values().collect()
    } else {
        value::items(elements)?
    };
    let elements = list(elements.into_iter().filter(|element| !is_set(element, "skipped")));
    let pairs = maps::subelements(&elements, path, flags.iter().any(|flags| is_set(flags, "skip_missing")))?;
    // Unlike the filter, the lookup takes the list out of each element.
    let without_list = |pair: Value| {
        let mut pair = value::items(&pair)?;
        if let Some(element) = pair.first_mut() {
            *element = Value::from_pairs(value::entries(element)?.into_iter().filter(|(key, _)| key != path));
        }
        Ok(list(pair))
    };
    try_list(value::items(&pairs)?.into_iter().map(without_list))
}

/// The input is empty, or the short form `[start-]end[/stride][:format]`.
fn sequence(call: &Call<'_>) -> Result<Value> {
    let short = call.input.as_str().unwrap_or_default();
    let (range, format) = short.split_once(':').unwrap_or((short, "%d"));
    let (range, stride) = range.split_once('/').unwrap_or((range, ""));
    let (start, end) = range.split_once('-').unwrap_or(("", range));
    let number = |name: &str, short: &str| {
        let text = call.text_or(name, short)?;
        let number = || parse_integer(&text, 0).and_then(|number| i64::try_from(number).ok()).map(i128::from);
        (!text.is_empty())
            .then(|| number().ok_or_else(|| Problem::new(format!("`{name}` is not a whole number: '{text}'"))))
            .transpose()
    };
    let (start, stride) = (number("start", start)?.unwrap_or(1), number("stride", stride)?.unwrap_or(1));
    let stop = match (number("end", end)?, number("count", "")?) {
        (Some(end), None) if (end - start) * stride < 0 => return fail("the stride leads away from the end"),
        (Some(end), None) => end + stride.signum(),
        (None, Some(count)) => start + count * stride,
        _ => return fail("it needs either `end` or `count`"),
    };
    let format = call.text_or("format", format)?;
    try_list(
        functions::steps(start, stop, stride)?
            .map(|number| value::format(FormatStyle::Printf, &format, &[value::from_integer(number)])),
    )
}

fn matching(names: Vec<String>, pattern: &str) -> Result<Vec<String>> {
    let regex = compile(pattern, "", ("", ""))?;
    names
        .into_iter()
        .filter_map(|name| {
            regex.regex().is_match(&name).map(|holds| holds.then_some(name)).map_err(gave_up).transpose()
        })
        .collect()
}

fn hosts(call: &Call<'_>, pattern: &str) -> Result<IndexSet<String>> {
    let groups = value::entries(&run::variable(call.scope, "groups").unwrap_or_default())?;
    let members = |group: &str| {
        groups
            .get(&Value::from(group))
            .and_then(|hosts| hosts.try_iter().ok())
            .into_iter()
            .flatten()
            .map(|host| host.to_string())
    };
    let named = |term: &str| -> Result<IndexSet<String>> {
        let glob = format!("{}$", fancy_regex::escape(term).replace(r"\*", ".*").replace(r"\?", "."));
        let regex = format!("^(?:{})", term.strip_prefix('~').unwrap_or(&glob));
        let groups = matching(groups.keys().map(Value::to_string).collect(), &regex)?;
        Ok(groups.iter().flat_map(|group| members(group)).chain(matching(members("all").collect(), &regex)?).collect())
    };
    let (limits, sources): (Vec<_>, Vec<_>) =
        pattern.split([',', ':']).map(str::trim).partition(|term| term.starts_with(['&', '!']));
    let mut hosts = if sources.is_empty() { named("all")? } else { IndexSet::new() };
    for term in sources {
        hosts.extend(named(term)?);
    }
    for term in limits {
        let others = named(&term[1..])?;
        hosts.retain(|host| others.contains(host) == term.starts_with('&'));
    }
    Ok(hosts)
}
