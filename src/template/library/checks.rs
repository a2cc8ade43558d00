//! Jinja's and Ansible's tests: what can follow `is`.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use minijinja::Value;
use minijinja::value::ValueKind;

use super::filters::{boolean_word, url::Parts};
use super::methods::text::is_all_in_case;
use super::{Builtin, Call, Kind, define, network, regex, version};
use crate::problem::{Problem, Result};
use crate::template::value::{self, operators};

pub const TABLES: &[&[Builtin]] = &[TYPES, regex::TESTS, COMPARISONS, RESULTS, FILES, network::TESTS];

const TYPES: &[Builtin] = &[
    define("defined", "", |call| Ok((!value::is_undefined(call.input)?).into())).taking_undefined(),
    define("undefined", "", |call| Ok(value::is_undefined(call.input)?.into())).taking_undefined(),
    define("none", "", |call| Ok(call.input.is_none().into())),
    define("string", "", |call| Ok((call.input.kind() == ValueKind::String).into())),
    define("boolean", "", |call| Ok((call.input.kind() == ValueKind::Bool).into())),
    define("true", "", |call| Ok((call.input.kind() == ValueKind::Bool && call.input.is_true()).into())),
    define("false", "", |call| Ok((call.input.kind() == ValueKind::Bool && !call.input.is_true()).into())),
    define("number", "", |call| Ok(operators::is_numeric(call.input).into())),
    define("integer", "", |call| Ok(call.input.is_integer().into())),
    define("float", "", |call| Ok((value::type_name(call.input) == "float").into())),
    define("mapping", "", |call| Ok(value::is_map(call.input).into())),
    define("iterable", "", is_iterable),
    define("sequence", "", is_iterable),
    define("callable", "", |call| Ok(call.input.to_string().starts_with("<macro ").into())),
    define("escaped", "", |call| Ok(call.input.is_safe().into())),
    define("filter", "", |call| Ok(super::find(Kind::Filter, &call.input_text()?).is_ok().into())),
    define("test", "", |call| Ok(super::find(Kind::Test, &call.input_text()?).is_ok().into())),
    define("lower", "", |call| Ok(is_all_in_case(&call.input_text()?, char::is_lowercase).into())),
    define("upper", "", |call| Ok(is_all_in_case(&call.input_text()?, char::is_uppercase).into())),
    define("truthy", "convert_bool", |call| Ok(is_truthy(call).into())),
    define("falsy", "convert_bool", |call| Ok((!is_truthy(call)).into())),
    define("nan", "", is_nan),
    define("isnan", "", is_nan),
    define("odd", "", |call| leaves(call, &2.into(), 1)),
    define("even", "", |call| leaves(call, &2.into(), 0)),
    define("divisibleby", "num", |call| leaves(call, call.required("num")?, 0)),
    define("any", "", |call| Ok(truths(call)?.contains(&true).into())),
    define("all", "", |call| Ok((!truths(call)?.contains(&false)).into())),
    define("uri", "schemes", |call| is_uri(call, |_| true)),
    define("url", "schemes", |call| is_uri(call, |parts| !parts.netloc.is_empty() || parts.scheme == "file")),
    define("urn", "", |call| is_uri(call, |parts| parts.scheme == "urn")),
    // A variable that is tested by name is judged before it is decrypted. Anything else is no longer encrypted.
    define("vault_encrypted", "", |_| Ok(false.into())),
];

const COMPARISONS: &[Builtin] = &[
    define("equalto", "other", |call| operator(call, "==")),
    define("eq", "other", |call| operator(call, "==")),
    define("==", "other", |call| operator(call, "==")),
    define("ne", "other", |call| operator(call, "!=")),
    define("!=", "other", |call| operator(call, "!=")),
    define("lessthan", "other", |call| operator(call, "<")),
    define("lt", "other", |call| operator(call, "<")),
    define("<", "other", |call| operator(call, "<")),
    define("le", "other", |call| operator(call, "<=")),
    define("<=", "other", |call| operator(call, "<=")),
    define("greaterthan", "other", |call| operator(call, ">")),
    define("gt", "other", |call| operator(call, ">")),
    define(">", "other", |call| operator(call, ">")),
    define("ge", "other", |call| operator(call, ">=")),
    define(">=", "other", |call| operator(call, ">=")),
    define("in", "seq", |call| operators::binary(call.input, "in", call.required("seq")?)),
    define("contains", "value", |call| operators::binary(call.required("value")?, "in", call.input)),
    define("sameas", "other", |call| {
        let other = call.required("other")?;
        Ok((value::type_name(call.input) == value::type_name(other) && operators::equal(call.input, other)?).into())
    }),
    define("subset", "b", |call| is_subset(call.input, call.required("b")?)),
    define("issubset", "b", |call| is_subset(call.input, call.required("b")?)),
    define("superset", "b", |call| is_subset(call.required("b")?, call.input)),
    define("issuperset", "b", |call| is_subset(call.required("b")?, call.input)),
    define("version", "version operator strict version_type", version::test),
    define("version_compare", "version operator strict version_type", version::test),
];

const RESULTS: &[Builtin] = &[
    define("failed", "", |call| state(call, "failed", false).map(Value::from)),
    define("failure", "", |call| state(call, "failed", false).map(Value::from)),
    define("succeeded", "", succeeded),
    define("success", "", succeeded),
    define("successful", "", succeeded),
    define("changed", "", changed),
    define("change", "", changed),
    define("skipped", "", |call| state(call, "skipped", false).map(Value::from)),
    define("skip", "", |call| state(call, "skipped", false).map(Value::from)),
    define("unreachable", "", |call| state(call, "unreachable", false).map(Value::from)),
    define("reachable", "", |call| Ok((!state(call, "unreachable", false)?).into())),
    define("timedout", "", |call| state(call, "timedout", false).map(Value::from)),
    define("started", "", |call| state(call, "started", true).map(Value::from)),
    define("finished", "", |call| state(call, "finished", true).map(Value::from)),
];

const FILES: &[Builtin] = &[
    define("abs", "", |call| Ok(call.input_text()?.starts_with('/').into())),
    define("is_abs", "", |call| Ok(call.input_text()?.starts_with('/').into())),
    define("exists", "", |call| on_disk(call, Path::exists)),
    define("file", "", |call| on_disk(call, Path::is_file)),
    define("is_file", "", |call| on_disk(call, Path::is_file)),
    define("directory", "", |call| on_disk(call, Path::is_dir)),
    define("is_dir", "", |call| on_disk(call, Path::is_dir)),
    define("link", "", |call| on_disk(call, Path::is_symlink)),
    define("is_link", "", |call| on_disk(call, Path::is_symlink)),
    define("link_exists", "", |call| on_disk(call, |path| path.symlink_metadata().is_ok())),
    define("mount", "", |call| on_disk(call, is_mount)),
    define("is_mount", "", |call| on_disk(call, is_mount)),
    define("same_file", "f2", same_file),
    define("is_same_file", "f2", same_file),
    define("vaulted_file", "", |call| {
        let path = call.input_text()?;
        call.draw(|| Ok(crate::vault::is_vault(&crate::source::read_bytes(Path::new(&*path))?).into()))
    }),
];

fn is_iterable(call: &Call<'_>) -> Result<Value> {
    Ok((value::is_list(call.input) || value::is_map(call.input) || call.input.as_bytes().is_some()).into())
}

fn is_truthy(call: &Call<'_>) -> bool {
    let word = call.input.as_str().filter(|_| call.flag("convert_bool")).map(|text| match text.to_lowercase().trim() {
        "y" | "t" => Some(true),
        "n" | "f" => Some(false),
        word => boolean_word(word),
    });
    word.flatten().unwrap_or_else(|| call.input.is_true())
}

fn is_nan(call: &Call<'_>) -> Result<Value> {
    Ok(value::float(call.input).is_ok_and(f64::is_nan).into())
}

fn leaves(call: &Call<'_>, divisor: &Value, remainder: i64) -> Result<Value> {
    value::float(call.input)?;
    operators::binary(&operators::binary(call.input, "%", divisor)?, "==", &remainder.into())
}

fn truths(call: &Call<'_>) -> Result<Vec<bool>> {
    call.items()?.iter().map(value::truth).collect()
}

fn is_uri(call: &Call<'_>, holds: fn(&Parts<'_>) -> bool) -> Result<Value> {
    let text = call.input_text()?;
    let parts = Parts::split(&text);
    let is_listed =
        call.get("schemes").map_or(Ok(true), |known| operators::contains(known, &(&parts.scheme).into()))?;
    Ok((is_listed && holds(&parts)).into())
}

fn operator(call: &Call<'_>, symbol: &str) -> Result<Value> {
    operators::binary(call.input, symbol, call.required("other")?)
}

fn is_subset(part: &Value, whole: &Value) -> Result<Value> {
    let set = |list| value::items(list)?.iter().map(value::plain).collect::<Result<indexmap::IndexSet<_>>>();
    Ok(set(part)?.is_subset(&set(whole)?).into())
}

fn state(call: &Call<'_>, name: &str, default: bool) -> Result<bool> {
    if !value::is_map(call.input) {
        return Err(value::expected("a task's result", call.input));
    }
    value::get(call.input, &name.into()).as_ref().map_or(Ok(default), value::truth)
}

fn succeeded(call: &Call<'_>) -> Result<Value> {
    Ok((!state(call, "failed", false)?).into())
}

fn changed(call: &Call<'_>) -> Result<Value> {
    let has_changed = |result: Value| value::get(&result, &"changed".into()).is_some_and(|flag| flag.is_true());
    let items = value::get(call.input, &"results".into()).and_then(|results| results.try_iter().ok());
    state(call, "changed", items.into_iter().flatten().any(has_changed)).map(Value::from)
}

fn on_disk(call: &Call<'_>, holds: fn(&Path) -> bool) -> Result<Value> {
    let path = call.input.as_str().ok_or_else(|| value::expected("a path", call.input))?;
    call.draw(|| Ok(holds(&strictplay_modules::start_folder().join(path)).into()))
}

fn is_mount(path: &Path) -> bool {
    let (Ok(own), Ok(parent)) = (path.symlink_metadata(), path.join("..").metadata()) else { return false };
    !own.is_symlink() && (own.dev() != parent.dev() || own.ino() == parent.ino())
}

fn same_file(call: &Call<'_>) -> Result<Value> {
    let identity = |path: &str| {
        let metadata = std::fs::metadata(path).map_err(|cause| Problem::new(format!("cannot read {path}: {cause}")))?;
        Ok::<_, Problem>((metadata.dev(), metadata.ino()))
    };
    call.draw(|| Ok((identity(&call.input_text()?)? == identity(&call.text("f2")?)?).into()))
}
