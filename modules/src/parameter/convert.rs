//! Ansible's conversions between the value a playbook gives and the type a parameter has.

use std::fmt::Write;

use serde_json::Value;

use super::{FromArgument, Kind, Secret};
use crate::Fields;

/// The words that Ansible reads as booleans.
pub fn parse_bool(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "y" | "t" | "1" | "1.0" => Some(true),
        "false" | "no" | "off" | "n" | "f" | "0" | "0.0" => Some(false),
        _ => None,
    }
}

/// The value as Python's `str` spells it.
pub fn python_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => python_repr(&other),
    }
}

/// The value as Python's `repr` spells it.
pub fn python_repr(value: &Value) -> String {
    match value {
        Value::Null => "None".to_owned(),
        Value::Bool(true) => "True".to_owned(),
        Value::Bool(false) => "False".to_owned(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => quoted(text),
        Value::Array(items) => format!("[{}]", items.iter().map(python_repr).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let pairs = fields.iter().map(|(key, value)| format!("{}: {}", quoted(key), python_repr(value)));
            format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "))
        }
    }
}

fn quoted(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let mut out = String::from(quote);
    for character in text.chars() {
        match character {
            '\\' | '\n' | '\r' | '\t' => out.extend(character.escape_default()),
            _ if character == quote => out.extend(['\\', quote]),
            _ if character.is_control() => _ = write!(out, "\\x{:02x}", u32::from(character)),
            _ => out.push(character),
        }
    }
    out.push(quote);
    out
}

fn expected(what: &str, value: &Value) -> String {
    format!("expected {what}, found {}", python_repr(value))
}

impl FromArgument for Value {
    const KIND: Kind = Kind::Any;

    fn from_argument(value: Value) -> Result<Self, String> {
        Ok(value)
    }
}

impl FromArgument for String {
    const KIND: Kind = Kind::Text;

    fn from_argument(value: Value) -> Result<Self, String> {
        Ok(python_text(value))
    }
}

impl FromArgument for Secret {
    const KIND: Kind = Kind::Text;
    const SECRET: bool = true;

    fn from_argument(value: Value) -> Result<Self, String> {
        Ok(Self(python_text(value)))
    }
}

impl FromArgument for bool {
    const KIND: Kind = Kind::Bool;

    fn from_argument(value: Value) -> Result<Self, String> {
        parse_bool(&python_text(value.clone())).ok_or_else(|| expected("true or false", &value))
    }
}

impl FromArgument for f64 {
    const KIND: Kind = Kind::Number;

    fn from_argument(value: Value) -> Result<Self, String> {
        let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
        number.filter(|number| number.is_finite()).ok_or_else(|| expected("a number", &value))
    }
}

impl FromArgument for i64 {
    const KIND: Kind = Kind::Integer;

    fn from_argument(value: Value) -> Result<Self, String> {
        let exact = value.as_i64().or_else(|| value.as_str()?.trim().parse().ok());
        let whole = || f64::from_argument(value.clone()).ok().filter(|number| number.fract() == 0.0);
        exact.or_else(|| whole().map(|number| number as i64)).ok_or_else(|| expected("a whole number", &value))
    }
}

impl FromArgument for u64 {
    const KIND: Kind = Kind::Integer;

    fn from_argument(value: Value) -> Result<Self, String> {
        let number = i64::from_argument(value)?;
        number.try_into().map_err(|_| format!("expected zero or more, found {number}"))
    }
}

impl FromArgument for Fields {
    const KIND: Kind = Kind::Map;

    fn from_argument(value: Value) -> Result<Self, String> {
        match value {
            Value::Object(fields) => Ok(fields),
            Value::String(ref text) => serde_json::from_str(text).map_err(|_| expected("a map", &value)),
            _ => Err(expected("a map", &value)),
        }
    }
}

/// A list, or text with commas between the items, or one item alone.
impl<T: FromArgument> FromArgument for Vec<T> {
    const KIND: Kind = Kind::List(&T::KIND);

    fn from_argument(value: Value) -> Result<Self, String> {
        match value {
            Value::Array(items) => items.into_iter().map(T::from_argument).collect(),
            Value::String(text) => text.split(',').map(|item| T::from_argument(item.into())).collect(),
            single => Ok(vec![T::from_argument(single)?]),
        }
    }
}

impl<T: FromArgument> FromArgument for Option<T> {
    const KIND: Kind = T::KIND;
    const OPTIONAL: bool = true;
    const SECRET: bool = T::SECRET;

    fn from_argument(value: Value) -> Result<Self, String> {
        if value.is_null() { Ok(None) } else { T::from_argument(value).map(Some) }
    }

    fn absent() -> Option<Self> {
        Some(None)
    }

    fn refuse_literal(value: &Value) -> Option<String> {
        T::refuse_literal(value)
    }
}
