//! The filters that apply another filter or a test to each item.

use minijinja::Value;

use crate::problem::Result;
use crate::template::library::call::{as_text, fail, list, try_list};
use crate::template::library::{self, Arguments, Builtin, Call, Kind, define};
use crate::template::{run, value};

pub const FILTERS: &[Builtin] = &[
    define("map", "* **", map).taking_undefined(),
    define("selectattr", "attribute * **", |call| select(call, true)),
    define("rejectattr", "attribute * **", |call| select(call, false)),
    define("select", "* **", |call| select(call, true)),
    define("reject", "* **", |call| select(call, false)),
];

/// The filter or test that the call names, with the arguments to pass on.
fn delegate(call: &Call<'_>, kind: Kind) -> Result<Option<(&'static Builtin, Arguments)>> {
    let Some((name, positional)) = call.rest().split_first() else { return Ok(None) };
    let arguments = Arguments { positional: positional.to_vec(), named: call.other_named().cloned().collect() };
    Ok(Some((library::find(kind, &as_text(name)?)?, arguments)))
}

/// As in Jinja, anything false is an empty list.
fn items(call: &Call<'_>) -> Result<Vec<Value>> {
    if value::truth(call.input)? { call.items() } else { Ok(Vec::new()) }
}

fn map(call: &Call<'_>) -> Result<Value> {
    if let Some((filter, arguments)) = delegate(call, Kind::Filter)? {
        return try_list(items(call)?.iter().map(|item| filter.apply(call.scope, item, &arguments)));
    }
    if let Some((name, _)) = call.other_named().find(|(name, _)| name != "attribute" && name != "default") {
        return fail(format!("it has no argument `{name}`"));
    }
    let (path, default) = (value::defined(call.required("attribute")?)?, call.get("default"));
    try_list(items(call)?.iter().map(|item| {
        let found = value::path(item, path)?;
        Ok(if value::is_undefined(&found)? { default.cloned().unwrap_or(found) } else { found })
    }))
}

fn select(call: &Call<'_>, wanted: bool) -> Result<Value> {
    let (test, path) = (delegate(call, Kind::Test)?, call.given("attribute"));
    let compares_rc = path.and_then(Value::as_str) == Some("rc");
    let mut kept = Vec::new();
    for item in items(call)? {
        let subject = path.map_or_else(|| Ok(item.clone()), |path| value::path(&item, path))?;
        if let Some((test, arguments)) = &test
            && let Some(other) = arguments.positional.first()
            && compares_rc
            && !matches!(test.name, "match" | "search" | "regex")
        {
            run::check_rc(&subject, other, call.scope)?;
        }
        let verdict = match &test {
            Some((test, arguments)) => test.apply(call.scope, &subject, arguments)?,
            None => subject,
        };
        if value::truth(&verdict)? == wanted {
            kept.push(item);
        }
    }
    Ok(list(kept))
}
