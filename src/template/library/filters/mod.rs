//! Jinja's and Ansible's filters, by subject.

mod combinations;
pub mod encodings;
pub mod hashes;
mod layout;
pub mod lists;
pub mod maps;
pub mod numbers;
pub mod paths;
mod query;
mod selection;
mod text;
pub mod url;

use minijinja::Value;

pub use self::combinations::{product, zip_longest};
use super::{Builtin, Call, define, functions, network, regex};
use crate::problem::{Problem, Result};
use crate::template::value::{self, time};

/// The most used come first.
pub const TABLES: &[&[Builtin]] = &[
    GENERAL,
    lists::FILTERS,
    numbers::FILTERS,
    selection::FILTERS,
    maps::FILTERS,
    text::FILTERS,
    encodings::FILTERS,
    regex::FILTERS,
    paths::FILTERS,
    query::FILTERS,
    layout::FILTERS,
    network::FILTERS,
    hashes::FILTERS,
    combinations::FILTERS,
    url::FILTERS,
];

const GENERAL: &[Builtin] = &[
    define("default", "default_value boolean", default).taking_undefined(),
    define("d", "default_value boolean", default).taking_undefined(),
    define("bool", "", boolean),
    define("ternary", "true_val false_val none_val", |call| match call.get("none_val") {
        Some(for_none) if call.input.is_none() => Ok(for_none.clone()),
        _ if value::is_undefined(call.input)? => Ok(call.input.clone()),
        _ => call.required(if call.input.is_true() { "true_val" } else { "false_val" }).cloned(),
    })
    .taking_undefined(),
    define("mandatory", "msg", mandatory).taking_undefined(),
    define("type_debug", "", |call| Ok(value::type_name(call.input).into())).taking_undefined(),
    define("to_datetime", "format", |call| {
        time::DateTime::parse(&call.input_text()?, &call.text_or("format", "%Y-%m-%d %H:%M:%S")?)
            .map(Value::from_object)
    }),
    define("strftime", "second utc", |call| {
        let micros = match call.get("second") {
            Some(second) => numbers::to_float(second).ok_or_else(|| value::expected("seconds", second))? * 1e6,
            None => functions::clock(call)? as f64,
        };
        time::strftime(&call.input_text()?, micros as i64, call.flag("utc")).map(Value::from)
    }),
];

fn default(call: &Call<'_>) -> Result<Value> {
    let is_replaced = value::is_undefined(call.input)? || call.flag("boolean") && !call.input.is_true();
    Ok(if is_replaced { call.given("default_value").cloned().unwrap_or_else(|| "".into()) } else { call.input.clone() })
}

pub fn boolean_word(word: &str) -> Option<bool> {
    match word.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" | "" => Some(false),
        _ => None,
    }
}

fn boolean(call: &Call<'_>) -> Result<Value> {
    let Some(word) = call.input.as_str() else {
        return Ok(value::float(call.input).is_ok_and(|number| number == 1.0).into());
    };
    match boolean_word(word) {
        None if call.scope.is_strict() => {
            Err(Problem::new(format!("'{}' is neither true nor false", word.escape_debug()))
                .hint("use true, yes, on or 1, or false, no, off or 0; Ansible would silently take this as false"))
        }
        known => Ok(known.unwrap_or_default().into()),
    }
}

fn mandatory(call: &Call<'_>) -> Result<Value> {
    value::defined(call.input).cloned().map_err(|mut problem| {
        if problem.undefined.take().is_some() {
            problem.message =
                call.get("msg").map_or(format!("{}, and is mandatory", problem.message), Value::to_string);
        }
        problem
    })
}
