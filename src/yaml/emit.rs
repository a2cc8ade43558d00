//! Writes plain data as YAML, byte for byte as Ansible does.

use base64::Engine;
use libyaml_safer::{Emitter, Encoding, Event, MappingStyle, ScalarStyle, SequenceStyle};
use minijinja::Value;
use minijinja::value::ValueKind;

use super::resolve_plain;
use crate::problem::{Problem, Result};

#[derive(Debug, Clone)]
pub struct Style {
    pub indent: i32,
    pub width: i32,
    /// Whether lists and maps go in brackets. With `None`, those that hold only scalars do.
    pub flow: Option<bool>,
    pub sort_keys: bool,
    pub explicit_start: bool,
    pub explicit_end: bool,
    pub unicode: bool,
    pub canonical: bool,
    /// One of `'"|>`, to write every scalar in that style.
    pub quote: Option<char>,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            indent: 2,
            width: 80,
            flow: Some(false),
            sort_keys: false,
            explicit_start: false,
            explicit_end: false,
            unicode: true,
            canonical: false,
            quote: None,
        }
    }
}

pub fn emit(value: &Value, style: &Style) -> Result<String> {
    let mut events = vec![Event::stream_start(Encoding::Utf8), Event::document_start(None, &[], !style.explicit_start)];
    describe(value, style, &mut events);
    events.extend([Event::document_end(!style.explicit_end), Event::stream_end()]);
    let mut output = Vec::new();
    let mut emitter = Emitter::new();
    emitter.set_output_string(&mut output);
    emitter.set_indent(style.indent);
    emitter.set_width(style.width);
    emitter.set_unicode(style.unicode);
    emitter.set_canonical(style.canonical);
    for event in events {
        emitter.emit(event).map_err(|cause| Problem::new(format!("cannot write YAML: {cause}")))?;
    }
    drop(emitter);
    Ok(String::from_utf8_lossy(&output).into_owned())
}

/// A float as Python writes it: `1.0`, `1e+20`, `1e-05`.
pub fn float_text(number: f64) -> String {
    let text = format!("{number:?}").to_lowercase();
    match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => text,
    }
}

fn describe(value: &Value, style: &Style, events: &mut Vec<Event>) {
    if value.as_object().is_none() {
        return events.push(scalar(value, style));
    }
    let is_map = value.kind() == ValueKind::Map;
    let mut children: Vec<Value> = value.try_iter().into_iter().flatten().collect();
    if is_map {
        if style.sort_keys {
            children.sort();
        }
        children = children.iter().flat_map(|key| [key.clone(), value.get_item(key).unwrap_or_default()]).collect();
    }
    let is_flow =
        style.flow.unwrap_or_else(|| style.quote.is_none() && children.iter().all(|child| child.as_object().is_none()));
    events.push(match (is_map, is_flow) {
        (true, true) => Event::mapping_start(None, Some(&tag("map")), true, MappingStyle::Flow),
        (true, false) => Event::mapping_start(None, Some(&tag("map")), true, MappingStyle::Block),
        (false, true) => Event::sequence_start(None, Some(&tag("seq")), true, SequenceStyle::Flow),
        (false, false) => Event::sequence_start(None, Some(&tag("seq")), true, SequenceStyle::Block),
    });
    for child in &children {
        describe(child, style, events);
    }
    events.push(if is_map { Event::mapping_end() } else { Event::sequence_end() });
}

fn scalar(value: &Value, style: &Style) -> Event {
    let quoting = match style.quote {
        Some('\'') => ScalarStyle::SingleQuoted,
        Some('"') => ScalarStyle::DoubleQuoted,
        Some('|') => ScalarStyle::Literal,
        Some('>') => ScalarStyle::Folded,
        _ => ScalarStyle::Plain,
    };
    let (kind, text) = match value.kind() {
        ValueKind::String => {
            let text = value.as_str().unwrap_or_default();
            return Event::scalar(None, Some(&tag("str")), text, reads_back_as_text(text), true, quoting);
        }
        ValueKind::Bytes => {
            let text = base64::prelude::BASE64_STANDARD.encode(value.as_bytes().unwrap_or_default()) + "\n";
            return Event::scalar(None, Some(&tag("binary")), &text, false, false, ScalarStyle::Literal);
        }
        ValueKind::Bool => ("bool", value.is_true().to_string()),
        ValueKind::Number if value.is_integer() => ("int", value.to_string()),
        ValueKind::Number => ("float", yaml_float(f64::try_from(value.clone()).unwrap_or(f64::NAN))),
        _ => ("null", "null".to_owned()),
    };
    Event::scalar(None, Some(&tag(kind)), &text, true, false, quoting)
}

fn tag(kind: &str) -> String {
    format!("tag:yaml.org,2002:{kind}")
}

fn yaml_float(number: f64) -> String {
    let text = float_text(number);
    if !number.is_finite() {
        text.replace("inf", ".inf").replace("nan", ".nan")
    } else if text.contains('.') {
        text
    } else {
        text.replace('e', ".0e")
    }
}

fn reads_back_as_text(text: &str) -> bool {
    let is_long_number = text.len() > 38 && text.bytes().all(|byte| byte.is_ascii_digit());
    resolve_plain(text).as_str().is_some() && !matches!(text, "<<" | "=") && !is_long_number && !is_timestamp(text)
}

/// Other YAML readers make a date of `2024-01-31`, with or without a time.
fn is_timestamp(text: &str) -> bool {
    static TIMESTAMP: std::sync::LazyLock<Option<fancy_regex::Regex>> = std::sync::LazyLock::new(|| {
        let time = r"([Tt]|[ \t]+)\d\d?:\d\d:\d\d(\.\d*)?([ \t]*(Z|[-+]\d\d?(:\d\d)?))?";
        fancy_regex::Regex::new(&format!(r"^\d{{4}}-(\d\d-\d\d|\d\d?-\d\d?{time})$").replace(r"\d", "[0-9]")).ok()
    });
    matches!(text.as_bytes(), [b'0'..=b'9', _, _, _, b'-', ..])
        && TIMESTAMP.as_ref().is_some_and(|pattern| pattern.is_match(text).unwrap_or_default())
}
