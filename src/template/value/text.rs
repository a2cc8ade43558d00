//! Values as text, the way Python writes them.

use minijinja::Value;
use minijinja::value::ValueKind;

use super::time::{DateTime, Duration};
use super::{check_bytes, deeper, defined, entries, is_list, is_map, is_omit, items, plain};
use crate::problem::Result;
use crate::yaml::float_text;

/// What `{{ value }}` adds to longer text. None and `omit` add nothing.
pub fn output(value: &Value) -> Result<String> {
    match value {
        _ if value.is_none() || is_omit(value) => Ok(String::new()),
        _ if is_list(value) || is_map(value) => text(&plain(value)?),
        _ => text(value),
    }
}

/// Python's `str`.
pub fn text(value: &Value) -> Result<String> {
    if let Some(text) = value.as_str() {
        return Ok(text.to_owned());
    }
    value.downcast_object_ref::<DateTime>().map_or_else(|| repr(value), |time| Ok(time.iso(' ')))
}

/// Python's `repr`.
pub fn repr(value: &Value) -> Result<String> {
    let mut out = String::new();
    write(&mut out, value, 0).map(|()| out)
}

fn write(out: &mut String, value: &Value, depth: usize) -> Result<()> {
    match defined(value)?.kind() {
        ValueKind::None => *out += "None",
        ValueKind::Bool => *out += if value.is_true() { "True" } else { "False" },
        ValueKind::Number if !value.is_integer() => *out += &float_text(super::float(value)?),
        ValueKind::String => quote(out, value.as_str().unwrap_or_default()),
        ValueKind::Bytes => *out += &format!("b'{}'", value.as_bytes().unwrap_or_default().escape_ascii()),
        ValueKind::Seq | ValueKind::Iterable => {
            let items = items(value)?;
            out.push(if value.is_tuple() { '(' } else { '[' });
            for (index, item) in items.iter().enumerate() {
                *out += if index == 0 { "" } else { ", " };
                write(out, item, deeper(depth)?)?;
            }
            *out += if !value.is_tuple() {
                "]"
            } else if items.len() == 1 {
                ",)"
            } else {
                ")"
            };
        }
        ValueKind::Map => {
            out.push('{');
            for (index, (key, item)) in entries(value)?.iter().enumerate() {
                *out += if index == 0 { "" } else { ", " };
                write(out, key, deeper(depth)?)?;
                *out += ": ";
                write(out, item, deeper(depth)?)?;
            }
            out.push('}');
        }
        _ if let Some(duration) = value.downcast_object_ref::<Duration>() => *out += &duration.to_string(),
        _ if is_omit(value) => *out += "<<Omit>>",
        _ => *out += &value.to_string(),
    }
    check_bytes(out.len())
}

fn quote(out: &mut String, text: &str) {
    let mark = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    out.push(mark);
    for character in text.chars() {
        match character {
            '\\' | '\n' | '\r' | '\t' => out.extend(character.escape_default()),
            _ if character == mark => out.extend(['\\', mark]),
            '\0'..='\x1f' | '\x7f'..='\u{a0}' | '\u{ad}' => *out += &format!("\\x{:02x}", character as u32),
            '\u{2000}'..='\u{200f}' | '\u{2028}'..='\u{202f}' | '\u{feff}' => {
                *out += &format!("\\u{:04x}", character as u32);
            }
            _ => out.push(character),
        }
    }
    out.push(mark);
}

pub fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&#34;").replace('\'', "&#39;")
}

/// The name of the value's type in Python.
pub fn type_name(value: &Value) -> &'static str {
    match value.kind() {
        ValueKind::None => "NoneType",
        ValueKind::Bool => "bool",
        ValueKind::Number if value.is_integer() => "int",
        ValueKind::Number => "float",
        ValueKind::String => "str",
        ValueKind::Bytes => "bytes",
        ValueKind::Seq if value.is_tuple() => "tuple",
        ValueKind::Seq | ValueKind::Iterable => "list",
        ValueKind::Map => "dict",
        _ if value.downcast_object_ref::<DateTime>().is_some() => "datetime",
        _ if value.downcast_object_ref::<Duration>().is_some() => "timedelta",
        _ if is_omit(value) => "_OmitType",
        _ => "UndefinedMarker",
    }
}

/// The value's type in plain words. Never its content, which may be secret.
pub fn describe(value: &Value) -> &'static str {
    match type_name(value) {
        "NoneType" => "None",
        "bool" => "a boolean",
        "int" | "float" => "a number",
        "str" | "bytes" => "text",
        "tuple" | "list" => "a list",
        "dict" => "a map",
        "datetime" => "a date",
        "timedelta" => "a duration",
        "_OmitType" => "`omit`",
        _ => "an object",
    }
}
