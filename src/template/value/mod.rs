//! Python's rules for minijinja's values.

mod access;
mod format;
pub mod json;
pub mod mutable;
pub mod operators;
mod plain;
mod text;
pub mod time;
mod undefined;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use access::{entries, get, is_list, is_map, item, items, length, one_or_many, path, slice};
pub use format::format;
use minijinja::Value;
pub use plain::{is_omit, omit, plain};
pub use text::{describe, escape_html, output, repr, text, type_name};
pub use undefined::{absent, defined, failure, is_undefined, placed, unknown};

use crate::limits;
use crate::problem::{Problem, Result};

/// The type behind minijinja's own maps.
pub type Map = indexmap::IndexMap<Value, Value>;

pub fn truth(value: &Value) -> Result<bool> {
    Ok(defined(value)?.is_true())
}

/// A number or a boolean as a float.
pub fn float(value: &Value) -> Result<f64> {
    match integer(value) {
        Some(whole) => Ok(whole as f64),
        None => f64::try_from(value.clone()).map_err(|_| expected("a number", value)),
    }
}

/// An integer or a boolean. Never a float.
pub fn integer(value: &Value) -> Option<i128> {
    let is_whole = value.is_integer() || value.kind() == minijinja::value::ValueKind::Bool;
    is_whole.then(|| i128::try_from(value.clone()).ok())?
}

pub fn from_integer(number: i128) -> Value {
    i64::try_from(number).map_or(Value::from(number), Value::from)
}

pub fn tuple(items: impl Into<Vec<Value>>) -> Value {
    minijinja::value::Tuple::new(items.into()).into()
}

/// The problem with a value of the wrong type, or the value's own if it is undefined.
pub fn expected(what: &str, found: &Value) -> Problem {
    defined(found).err().unwrap_or_else(|| Problem::new(format!("expected {what}, but got {}", text::describe(found))))
}

pub fn problem(error: &minijinja::Error) -> Problem {
    Problem::new(error.detail().map_or_else(|| error.kind().to_string(), str::to_owned))
}

pub fn check_bytes(count: usize) -> Result<()> {
    if count > limits::TEMPLATE_BYTES {
        return Err(Problem::new(format!("the text is past the limit of {} MiB", limits::TEMPLATE_BYTES >> 20)));
    }
    Ok(())
}

pub fn check_items(count: usize) -> Result<()> {
    if count > limits::TEMPLATE_ITEMS {
        return Err(Problem::new(format!("the list is past the limit of {} items", limits::TEMPLATE_ITEMS)));
    }
    Ok(())
}

/// The depth one level further into a value. A value that holds itself ends here.
pub fn deeper(depth: usize) -> Result<usize> {
    if depth >= 2 * limits::NESTING {
        let limit = 2 * limits::NESTING;
        return Err(Problem::new(format!("recursive loop: the value holds itself, or is nested past {limit} levels")));
    }
    Ok(depth + 1)
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
