//! Finds what a loose CRD lets through, though its controller cannot use it.

use base64::engine::{Engine, GeneralPurpose, general_purpose::PAD};
use serde_json::Value;

use super::quantity::exceeds;
use crate::cluster::object::{entries, group_and_kind, items};
use crate::parameter::python_repr;

/// As lenient as the server's decoder.
const LENIENT_BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, PAD.with_decode_allow_trailing_bits(true));

/// Each problem, after its field's path.
pub fn problems(object: &Value) -> Vec<String> {
    let mut found = Vec::new();
    check_metadata(&object["metadata"], "metadata", &mut found);
    check_data(object, &mut found);
    // A schema describes fields with these names, and a template holds placeholders in them.
    if !matches!(group_and_kind(object), (_, "CustomResourceDefinition") | ("template.openshift.io", _)) {
        entries(object)
            .filter(|(key, _)| !matches!(key.as_str(), "status" | "metadata"))
            .for_each(|(key, value)| walk(value, key, &mut found));
    }
    found
}

/// The server refuses these too, but does not say which key is at fault. No value is quoted, as it may be secret.
fn check_data(object: &Value, found: &mut Vec<String>) {
    let (plain, encoded) = match group_and_kind(object) {
        ("", "ConfigMap") => ("data", "binaryData"),
        ("", "Secret") => ("stringData", "data"),
        _ => return,
    };
    let is_base64 = |text: &str| LENIENT_BASE64.decode(text.replace(['\r', '\n'], "")).is_ok();
    for field in [plain, encoded] {
        for (key, value) in entries(&object[field]) {
            let problem = match value {
                Value::String(text) if field == encoded && !is_base64(text) => {
                    format!("must be base64; plain text goes in `{plain}`")
                }
                Value::String(_) | Value::Null => continue,
                _ => "must be text; put it in quotes, or use the `string` filter".to_owned(),
            };
            found.push(format!("{field}[{key}]: {problem}"));
        }
    }
}

fn walk(value: &Value, path: &str, found: &mut Vec<String>) {
    for (resource, request) in entries(&value["requests"]) {
        let limit = &value["limits"][resource];
        if exceeds(request, limit) {
            found.push(format!(
                "{path}.requests.{resource}: {request} must be less than or equal to {resource} limit of {limit}"
            ));
        }
    }
    for (key, inner) in
        entries(value).filter(|(key, inner)| (inner.is_object() || inner.is_array()) && !is_pattern(key))
    {
        let path = format!("{path}.{key}");
        if key == "metadata" {
            check_metadata(inner, &path, found);
        }
        walk(inner, &path, found);
    }
    for (index, item) in items(value).iter().enumerate() {
        walk(item, &format!("{path}[{index}]"), found);
    }
}

/// Fields whose content describes or matches objects, and is none itself.
fn is_pattern(key: &str) -> bool {
    matches!(key, "openAPIV3Schema" | "pattern" | "anyPattern" | "patchStrategicMerge")
}

fn check_metadata(metadata: &Value, path: &str, found: &mut Vec<String>) {
    for field in ["labels", "annotations"] {
        let map = &metadata[field];
        if !map.is_object() && !map.is_null() {
            found.push(format!("{path}.{field}: must be a map of text, not {}", python_repr(map)));
        }
        for (key, value) in entries(map) {
            let problem = match value {
                _ if is_placeholder(key) => continue,
                _ if !is_key(&if field == "labels" { key.clone() } else { key.to_lowercase() }) => {
                    "is not a legal key: an optional DNS name and `/`, then up to 63 letters, digits, `-`, `_` or `.`"
                        .to_owned()
                }
                // Null removes the key in a merge.
                Value::String(_) | Value::Null => continue,
                other => format!("must be text, not {other}; put it in quotes"),
            };
            found.push(format!("{path}.{field}[{key}]: {problem}"));
        }
    }
}

/// Some controllers expand these before they use the metadata.
fn is_placeholder(key: &str) -> bool {
    key.contains("{{") || key.contains("$(") || key.contains("${")
}

fn is_key(key: &str) -> bool {
    let is_word = |word: &str, most: usize, inner: &str| {
        let is_plain = |character: char| character.is_ascii_alphanumeric();
        word.len() <= most
            && word.starts_with(is_plain)
            && word.ends_with(is_plain)
            && word.chars().all(|it| is_plain(it) || inner.contains(it))
    };
    let is_domain = |name: &str| {
        name.len() <= 253 && !name.contains(char::is_uppercase) && name.split('.').all(|part| is_word(part, 253, "-"))
    };
    match key.split_once('/') {
        Some((prefix, name)) => is_domain(prefix) && is_word(name, 63, "-_."),
        None => is_word(key, 63, "-_."),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::problems;

    #[test]
    fn names_the_field_of_each_problem() {
        let table = json!([
            [{"metadata": {"labels": "ssd:\"true\""}}, "spec.metadata.labels: must be a map"],
            [{"pools": [{"metadata": {"labels": {"ssd": true}}}]}, "spec.pools[0].metadata.labels[ssd]: must be text"],
            [{"metadata": {"annotations": {"a b": "c"}}}, "spec.metadata.annotations[a b]: is not a legal key"],
            [{"metadata": {"labels": {"a/b/c": "d"}}}, "is not a legal key"],
            [{"metadata": {"labels": {"Example.com/a": "d"}}}, "is not a legal key"],
            [{"resources": {"requests": {"cpu": 2}, "limits": {"cpu": "500m"}}}, "spec.resources.requests.cpu: 2 must"],
            [{"resources": {"requests": {"cpu": 2}, "limits": {"memory": "1"}}}, null],
            [{"metadata": {"labels": {"example.com/a_b": "", "gone": null}, "annotations": null}}, null],
            [{"openAPIV3Schema": {"metadata": {"labels": {"type": {}}}}}, null],
            [{"labels": "not metadata", "metadata": "nor this"}, null]
        ]);
        for row in table.as_array().unwrap() {
            let found = problems(&json!({"spec": row[0]}));
            match row[1].as_str() {
                Some(expected) => assert!(found.len() == 1 && found[0].contains(expected), "{row}: {found:?}"),
                None => assert_eq!(found, [""; 0], "{row}"),
            }
        }
    }
}
