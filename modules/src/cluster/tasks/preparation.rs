//! Changes to a manifest that leave its meaning as it is, and the making of names.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::cluster::object::{entries, group_and_kind, items, name, remove, slot, text};
use crate::paths::random_name;

/// Moves a Secret's `stringData` into `data`, as the server would. What is not text stays, for the server to refuse.
pub fn encode_secret(object: &mut Value) {
    let is_plain = entries(&object["stringData"]).all(|(_, value)| value.is_string());
    let has_maps = object["stringData"].is_object() && matches!(object["data"], Value::Null | Value::Object(_));
    if group_and_kind(object) == ("", "Secret") && is_plain && has_maps {
        for (key, value) in entries(&remove(object, "", "stringData").unwrap_or_default()) {
            *slot(slot(object, "data"), key) = BASE64_STANDARD.encode(text(value)).into();
        }
    }
}

/// Names the object as the server would, but here, so that a repeated request cannot make a second one.
pub fn generate_name(object: &mut Value, default_prefix: Option<&str>) {
    let prefix = object["metadata"]["generateName"].as_str().or(default_prefix).map(str::to_owned);
    if let Some(prefix) = prefix.filter(|_| object["metadata"]["name"].is_null()) {
        object["metadata"]["name"] = format!("{prefix:.58}{:.5}", random_name()).into();
        object["metadata"]["generateName"] = prefix.into();
    }
}

/// Adds a digest of a ConfigMap's or Secret's content to its name.
pub fn append_hash(object: &mut Value) {
    let mut content = match group_and_kind(object) {
        ("", "ConfigMap") => json!({"data": object["data"], "kind": "ConfigMap", "name": name(object)}),
        ("", "Secret") => {
            json!({"data": object["data"], "kind": "Secret", "name": name(object), "type": text(&object["type"])})
        }
        _ => return,
    };
    if let Some(binary) = object.get("binaryData") {
        content["binaryData"] = binary.clone();
    }
    content.sort_all_objects();
    let digest: String = Sha256::digest(content.to_string())[..5].iter().map(|byte| format!("{byte:02x}")).collect();
    object["metadata"]["name"] = format!("{}-{digest}", name(object)).into();
}

/// Keeps the last of a container's variables of one name, which is the one that counts. An apply refuses repeats.
pub fn drop_repeated_variables(object: &mut Value) {
    let root = if object["kind"] == "CronJob" { "/spec/jobTemplate" } else { "" };
    for list in ["containers", "initContainers"] {
        let containers = object.pointer_mut(&format!("{root}/spec/template/spec/{list}")).and_then(Value::as_array_mut);
        for variables in containers.into_iter().flatten().filter_map(|container| container.get_mut("env")) {
            let mut unique = indexmap::IndexMap::new();
            unique.extend(items(variables).iter().map(|variable| (variable["name"].to_string(), variable.clone())));
            let refers = |variable: &Value| text(&variable["value"]).contains("$(");
            if unique.len() < items(variables).len() && !unique.values().any(refers) {
                *variables = unique.into_values().collect();
            }
        }
    }
}

/// Whether the object's labels meet a selector such as `app=web`, `tier notin (a,b)` or `!draft`.
pub fn matches(object: &Value, selector: &str) -> bool {
    let label = |key: &str| object["metadata"]["labels"][key.trim()].as_str();
    let is_among = |key, list: &str| {
        list.split(['(', ',', ')']).any(|value| !value.trim().is_empty() && label(key) == Some(value.trim()))
    };
    if let Some((key, list)) = selector.split_once(" notin ") {
        !is_among(key, list)
    } else if let Some((key, list)) = selector.split_once(" in ") {
        is_among(key, list)
    } else if let Some((key, value)) = selector.split_once("!=") {
        label(key) != Some(value.trim())
    } else if let Some((key, value)) = selector.split_once('=') {
        label(key) == Some(value.trim_start_matches('=').trim())
    } else {
        selector.trim().strip_prefix('!').map_or_else(|| label(selector).is_some(), |key| label(key).is_none())
    }
}
