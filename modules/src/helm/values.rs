//! A chart's values. They reach Helm on its standard input, never in its arguments.

use serde_json::Value;

use super::tool::Line;
use crate::cluster::{FieldPath, nested_parameters};
use crate::parameter::python_text;
use crate::{Context, Error, Fields, Result, choices, parameters};

choices! {
    pub enum ValueType { Raw = "raw", Text = "string", Json = "json", File = "file" }
}

parameters! {
    /// Values in the form of Helm's `--set`.
    pub struct Setting {
        /// Such as `a.b=1,c={x,y}`.
        value: String,
        /// As for `--set`, `--set-string`, `--set-json` or `--set-file`.
        value_type: ValueType = "raw",
    }
}
nested_parameters!(Setting);

parameters! {
    /// A chart's values. Each of these wins over the one before.
    pub struct Values {
        /// Files of values, on the host.
        values_files: Vec<String> = [],
        /// A map of values.
        release_values | values: Fields = {},
        /// A list of `value` and `value_type`, as for Helm's `--set` flags.
        set_values: Vec<Setting> = [],
    }
}

impl Values {
    /// The line with its flags for values, and the values for its standard input.
    pub fn add_to(&self, line: Line, context: &Context<'_>) -> Result<(Line, Value)> {
        let files =
            self.values_files.iter().map(|file| super::chart::locate(file, context)).collect::<Result<Vec<_>>>()?;
        let mut values = Value::from(Fields::new());
        // Setting one item of a list needs the rest of that list.
        for file in
            files.iter().filter(|file| !file.contains("://") && self.set_values.iter().any(|it| it.value.contains('[')))
        {
            let documents = context.controller.parse_yaml(&String::from_utf8_lossy(&context.read(file)?), file)?;
            documents.into_iter().for_each(|document| merge(&mut values, document.value));
        }
        merge(&mut values, self.release_values.clone().into());
        let (from_files, inline): (Vec<_>, Vec<_>) =
            self.set_values.iter().partition(|it| it.value_type == ValueType::File);
        for setting in inline {
            setting.apply(&mut values).map_err(|why| Error::usage(format!("parameter `set_values`: {why}")))?;
        }
        let line = line.option("values", files).option("values", ["-"]);
        Ok((line.option("set-file", from_files.iter().map(|it| &it.value)), values))
    }
}

fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            over.into_iter().for_each(|(key, it)| merge(base.entry(key).or_insert(Value::Null), it))
        }
        (base, over) => *base = over,
    }
}

/// Splits at the first `mark` that no backslash escapes.
fn split(text: &str, mark: char) -> Option<(&str, &str)> {
    let mut is_escaped = false;
    text.split_once(|character| {
        let is_mark = character == mark && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        is_mark
    })
}

impl Setting {
    fn apply(&self, values: &mut Value) -> Result<(), String> {
        let mut rest = self.value.as_str();
        while !rest.is_empty() {
            let (key, after) = split(rest, '=').ok_or("expected `key=value`")?;
            let value;
            (value, rest) = if self.value_type == ValueType::Json {
                let mut stream = serde_json::Deserializer::from_str(after).into_iter();
                let value = stream.next().transpose().map_err(|cause| format!("`{key}` is not JSON: {cause}"))?;
                (value.unwrap_or_default(), &after[stream.byte_offset()..])
            } else if let Some((mut list, rest)) = after.strip_prefix('{').and_then(|list| split(list, '}')) {
                let mut items = Vec::new();
                while let Some((item, others)) = split(list, ',') {
                    items.push(self.scalar(item));
                    list = others;
                }
                (items.into_iter().chain([self.scalar(list)]).collect(), rest)
            } else {
                let (text, rest) = split(after, ',').unwrap_or((after, ""));
                (self.scalar(text), rest)
            };
            *FieldPath::parse(key)?.make(values) = value;
            rest = rest.trim_start_matches(',');
        }
        Ok(())
    }

    fn scalar(&self, escaped: &str) -> Value {
        let text = escaped.split(r"\\").map(|part| part.replace('\\', "")).collect::<Vec<_>>().join(r"\");
        match (&*text.to_lowercase(), text.parse::<i64>()) {
            _ if self.value_type == ValueType::Text => text.into(),
            ("true", _) => true.into(),
            ("false", _) => false.into(),
            ("null", _) => Value::Null,
            (_, Ok(number)) if text == "0" || !text.starts_with('0') => number.into(),
            _ => text.into(),
        }
    }
}

/// The values under keys that look like those of credentials.
pub fn secrets(values: &Value) -> Vec<String> {
    let is_secret = |key: &str| {
        let key = key.to_lowercase().replace(['_', '-'], "");
        let endings = [
            "password",
            "passwd",
            "passphrase",
            "secret",
            "token",
            "apikey",
            "accesskey",
            "secretkey",
            "privatekey",
            "credentials",
        ];
        endings.iter().any(|ending| key.ends_with(ending)) && !key.starts_with("existing")
    };
    match values {
        Value::Object(map) => (map.iter())
            .flat_map(|(key, value)| {
                if is_secret(key) && (value.is_string() || value.is_number()) {
                    vec![python_text(value.clone())]
                } else {
                    secrets(value)
                }
            })
            .collect(),
        Value::Array(list) => list.iter().flat_map(secrets).collect(),
        _ => Vec::new(),
    }
}
