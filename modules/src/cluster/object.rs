//! Reading and showing objects, which are plain JSON.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Context, Diff, Result};

pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Empty unless the value is text.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Empty unless the value is a list.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Empty unless the value is a map.
pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

pub fn group_and_kind(object: &Value) -> (&str, &str) {
    (group_of(text(&object["apiVersion"])), text(&object["kind"]))
}

/// Whether Kubernetes itself defines the group.
pub fn is_built_in(group: &str) -> bool {
    let by_definition = ["gateway.networking.k8s.io", "snapshot.storage.k8s.io", "autoscaling.k8s.io"];
    !group.contains('.') || (group.ends_with(".k8s.io") && !by_definition.contains(&group))
}

/// Takes a field out of the map at a JSON pointer.
pub fn remove(object: &mut Value, parent: &str, field: &str) -> Option<Value> {
    object.pointer_mut(parent)?.as_object_mut()?.shift_remove(field)
}

/// The map or field of a map at `key`. Whatever else stood in the way is replaced.
pub fn slot<'a>(map: &'a mut Value, key: &str) -> &'a mut Value {
    if !map.is_object() {
        *map = Value::Null;
    }
    &mut map[key]
}

/// A workload's pod selector, as the API takes it in a query.
pub fn pod_selector(workload: &Value) -> Option<String> {
    let selector = &workload["spec"]["selector"];
    let labels = selector.get("matchLabels").unwrap_or(selector);
    let equal = entries(labels).filter_map(|(key, value)| Some(format!("{key}={}", value.as_str()?)));
    let expressions = items(&selector["matchExpressions"]).iter().map(|expression| {
        let key = text(&expression["key"]);
        let values = items(&expression["values"]).iter().map(text).collect::<Vec<_>>().join(",");
        match text(&expression["operator"]) {
            "Exists" => key.to_owned(),
            "DoesNotExist" => format!("!{key}"),
            operator => format!("{key} {} ({values})", operator.to_lowercase()),
        }
    });
    Some(equal.chain(expressions).collect::<Vec<_>>().join(",")).filter(|selector| !selector.is_empty())
}

/// What names an object within a cluster.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    pub api_version: String,
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
}

impl Identity {
    pub fn of(object: &Value) -> Self {
        Self {
            api_version: text(&object["apiVersion"]).to_owned(),
            kind: text(&object["kind"]).to_owned(),
            namespace: object["metadata"]["namespace"].as_str().filter(|name| !name.is_empty()).map(str::to_owned),
            name: name(object).to_owned(),
        }
    }

    /// The same in every version of the API.
    pub fn key(&self) -> String {
        let namespace = self.namespace.as_deref().unwrap_or_default();
        format!("{}/{}/{namespace}/{}", group_of(&self.api_version), self.kind, self.name)
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(out, "{} {namespace}/{}", self.kind, self.name),
            None => write!(out, "{} {}", self.kind, self.name),
        }
    }
}

/// The object without the server's bookkeeping.
pub fn content(object: &Value, keeps_status: bool) -> Value {
    let mut content = object.clone();
    for field in ["managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"] {
        remove(&mut content, "/metadata", field);
    }
    if !keeps_status {
        remove(&mut content, "", "status");
    }
    content
}

/// Both sides as YAML, with Secret data hidden. A null side does not exist.
pub fn diff(before: &Value, after: &Value, context: &Context<'_>) -> Result<Diff> {
    let side = |object: &Value, changed_from: &Value| {
        if object.is_null() {
            return Ok(String::new());
        }
        let mut shown = content(object, false);
        remove(&mut shown, "/metadata/annotations", LAST_APPLIED);
        for field in ["data", "stringData"].into_iter().filter(|_| object["kind"] == "Secret") {
            for (key, value) in shown.get_mut(field).and_then(Value::as_object_mut).into_iter().flatten() {
                let is_changed = changed_from[field].get(key).is_some_and(|earlier| earlier != value);
                *value = if is_changed { "(hidden, changed)" } else { "(hidden)" }.into();
            }
        }
        shown.sort_all_objects();
        context.controller.to_yaml(&shown)
    };
    let subject = Identity::of(if after.is_null() { before } else { after }).to_string();
    Ok(Diff { subject, before: side(before, &Value::Null)?, after: side(after, before)? })
}
