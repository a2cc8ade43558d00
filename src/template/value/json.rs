//! To and from JSON.

use std::borrow::Cow;

use minijinja::Value;
use minijinja::value::ValueKind;

use super::{Map, check_bytes, entries, float, items, operators, plain, repr};
use crate::problem::Result;

/// Plain data as JSON. Keys become text.
pub fn to_json(value: &Value) -> serde_json::Value {
    let members = || value.try_iter().into_iter().flatten();
    match value.kind() {
        ValueKind::Map => {
            let entry = |key: Value| (key_text(&key), to_json(&value.get_item(&key).unwrap_or_default()));
            serde_json::Value::Object(members().map(entry).collect())
        }
        ValueKind::Seq | ValueKind::Iterable => members().map(|item| to_json(&item)).collect(),
        ValueKind::Bytes => String::from_utf8_lossy(value.as_bytes().unwrap_or_default()).into(),
        _ => serde_json::to_value(value).unwrap_or_else(|_| value.to_string().into()),
    }
}

pub fn from_json(value: &serde_json::Value) -> Value {
    use serde_json::Value as Json;
    match value {
        Json::Null => ().into(),
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => {
            let whole = number.as_i64().map(Value::from).or_else(|| number.as_u64().map(Value::from));
            whole.unwrap_or_else(|| number.as_f64().into())
        }
        Json::String(text) => text.into(),
        Json::Array(items) => items.iter().map(from_json).collect::<Vec<_>>().into(),
        Json::Object(fields) => {
            Value::from_object(fields.iter().map(|(name, field)| (name.into(), from_json(field))).collect::<Map>())
        }
    }
}

/// JSON text with each whole number past 64 bits in quotes. Read as a float, a certificate's serial number would
/// lose digits, and a key's modulus would be out of range.
pub fn with_long_numbers_quoted(text: &str) -> Cow<'_, str> {
    let (bytes, mut quoted, mut copied, mut at) = (text.as_bytes(), String::new(), 0, 0);
    while let Some(first) = bytes.get(at) {
        let start = at;
        at += 1;
        if *first == b'"' {
            while bytes.get(at).is_some_and(|byte| *byte != b'"') {
                at += if bytes[at] == b'\\' { 2 } else { 1 };
            }
            at += 1;
        } else if matches!(first, b'-' | b'0'..=b'9') {
            at += bytes[at..].iter().take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
            let number = &text[start..at];
            let is_whole = number.len() > 1 && number[1..].bytes().all(|byte| byte.is_ascii_digit());
            if is_whole && number.parse::<i64>().is_err() && number.parse::<u64>().is_err() {
                quoted.extend([&text[copied..start], "\"", number, "\""]);
                copied = at;
            }
        }
    }
    if copied == 0 { text.into() } else { (quoted + &text[copied..]).into() }
}

fn key_text(key: &Value) -> String {
    key.as_str().map_or_else(|| scalar_text(key), str::to_owned)
}

fn scalar_text(value: &Value) -> String {
    match float(value) {
        _ if value.is_none() => "null".to_owned(),
        Ok(number) if number.is_nan() => "NaN".to_owned(),
        Ok(number) if number.is_infinite() => if number > 0.0 { "Infinity" } else { "-Infinity" }.to_owned(),
        _ => repr(value).unwrap_or_default().to_lowercase(),
    }
}

/// The options of Python's `json.dumps`.
pub struct Layout {
    pub indent: Option<String>,
    pub comma: String,
    pub colon: String,
    pub sort_keys: bool,
    pub ascii_only: bool,
}

impl Layout {
    pub fn dump(&self, value: &Value) -> Result<String> {
        let mut out = String::new();
        self.write(&mut out, &plain(value)?, 0).map(|()| out)
    }

    fn write(&self, out: &mut String, value: &Value, depth: usize) -> Result<()> {
        let is_map = value.kind() == ValueKind::Map;
        let mut members: Vec<_> = match value.kind() {
            ValueKind::Map => entries(value)?.into_iter().collect(),
            ValueKind::Seq => items(value)?.into_iter().map(|item| (Value::UNDEFINED, item)).collect(),
            ValueKind::String | ValueKind::Bytes => {
                self.quote(out, &String::from_utf8_lossy(value.as_bytes().unwrap_or_default()));
                return check_bytes(out.len());
            }
            _ => {
                *out += &scalar_text(value);
                return check_bytes(out.len());
            }
        };
        if is_map && self.sort_keys {
            operators::sort(&mut members, false)?;
        }
        out.push(if is_map { '{' } else { '[' });
        for (index, (key, member)) in members.iter().enumerate() {
            *out += if index == 0 { "" } else { &self.comma };
            self.new_line(out, depth + 1);
            if is_map {
                self.quote(out, &key_text(key));
                *out += &self.colon;
            }
            self.write(out, member, depth + 1)?;
        }
        if !members.is_empty() {
            self.new_line(out, depth);
        }
        out.push(if is_map { '}' } else { ']' });
        Ok(())
    }

    fn new_line(&self, out: &mut String, depth: usize) {
        if let Some(indent) = &self.indent {
            out.push('\n');
            out.extend(std::iter::repeat_n(indent.as_str(), depth));
        }
    }

    fn quote(&self, out: &mut String, text: &str) {
        for character in serde_json::Value::from(text).to_string().chars() {
            if character < '\x7f' || !self.ascii_only {
                out.push(character);
            } else {
                out.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
            }
        }
    }
}
