//! Sets of fields, written as in `managedFields`: `f:NAME` is a map's field and `k:{...}` a list's item.
//!
//! A `shape` is a set that is consulted only for which lists have keys.

use serde_json::{Map, Value, json};

use crate::cluster::object::{entries, items, slot};

/// What the server adds to a map of a pod template, and makes no sense without the rest of that map.
const DEFAULTED: [&str; 8] = [
    "defaultMode",
    "failureThreshold",
    "periodSeconds",
    "scheme",
    "successThreshold",
    "timeoutSeconds",
    "path",
    "type",
];

pub fn unite(set: &mut Value, other: &Value) {
    if set.is_null() && other.is_object() {
        *set = json!({});
    }
    entries(other).for_each(|(key, inner)| unite(slot(set, key), inner));
}

fn item_key(entry: &str) -> Option<Map<String, Value>> {
    serde_json::from_str(entry.strip_prefix("k:")?).ok()
}

fn key_field<'a>(item: &'a Value, field: &str) -> std::borrow::Cow<'a, Value> {
    match item.get(field) {
        None if field == "protocol" => std::borrow::Cow::Owned("TCP".into()),
        _ => std::borrow::Cow::Borrowed(&item[field]),
    }
}

fn has_key(item: &Value, key: &Map<String, Value>) -> bool {
    key.iter().all(|(field, value)| *key_field(item, field) == *value)
}

/// The set's name for an item, if the list has keys.
fn entry_of(item: &Value, shape: &Value) -> Option<String> {
    let model = entries(shape).find_map(|(entry, _)| item_key(entry))?;
    let key: Map<_, _> =
        model.into_iter().map(|(field, _)| (field.clone(), key_field(item, &field).into_owned())).collect();
    Some(format!("k:{}", Value::from(key)))
}

/// The fields that `value` states.
pub fn stated(value: &Value, shape: &Value) -> Value {
    let fields = entries(value).map(|(key, inner)| (format!("f:{key}"), inner));
    let keyed = items(value).iter().filter_map(|item| Some((entry_of(item, shape)?, item)));
    let members = fields.chain(keyed).map(|(entry, inner)| {
        let mut set = stated(inner, &shape[&entry]);
        if entry.starts_with("k:") {
            set["."] = json!({});
        }
        (entry, set)
    });
    Value::Object(members.collect())
}

/// Removes from `live` the fields of `set` that `manifest` lacks, except those of `kept`.
pub fn strip(live: &mut Value, set: &Value, manifest: &Value, kept: &Value) {
    for (entry, inner) in entries(set) {
        let kept = &kept[entry];
        if let (Some(field), Some(map)) = (entry.strip_prefix("f:"), live.as_object_mut()) {
            let Some(value) = map.get_mut(field) else { continue };
            strip(value, inner, &manifest[field], kept);
            let is_leaf = entries(inner).all(|(entry, _)| entry == ".");
            let is_open = matches!(field, "labels" | "annotations" | "metadata" | "data" | "binaryData");
            let is_spent = match &*value {
                Value::Object(rest) if is_open => rest.is_empty(),
                Value::Object(rest) if !is_leaf => {
                    rest.keys().all(|key| DEFAULTED.contains(&key.as_str()) || is_hollow(&rest[key]))
                }
                Value::Array(rest) if !is_leaf => rest.is_empty(),
                _ => true,
            };
            if is_spent && manifest[field].is_null() && kept.is_null() {
                map.shift_remove(field);
            }
        } else if let (Some(key), Some(list)) = (item_key(entry), live.as_array_mut()) {
            let wanted = items(manifest).iter().find(|item| has_key(item, &key));
            if wanted.is_none() && inner.get(".").is_some() && kept.get(".").is_none() {
                list.retain(|item| !has_key(item, &key));
            } else if let Some(item) = list.iter_mut().find(|item| has_key(item, &key)) {
                let identifying = Value::from(key);
                strip(item, inner, wanted.unwrap_or(&identifying), kept);
            }
        } else if let (Some(member), Some(list)) = (entry.strip_prefix("v:"), live.as_array_mut()) {
            let member: Value = serde_json::from_str(member).unwrap_or_default();
            list.retain(|item| *item != member || items(manifest).contains(item) || !kept.is_null());
        }
    }
}

fn is_hollow(value: &Value) -> bool {
    value.as_object().is_some_and(|map| map.values().all(is_hollow))
}

/// Writes what `manifest` states over `live`. A null removes a field, and a list without keys is replaced.
pub fn overlay(live: &mut Value, manifest: &Value, shape: &Value) {
    let is_keyed = |item: &Value| entry_of(item, shape).is_some();
    match (live, manifest) {
        (Value::Object(map), Value::Object(fields)) => {
            for (field, value) in fields {
                if value.is_null() {
                    map.shift_remove(field);
                } else {
                    overlay(map.entry(field).or_insert(Value::Null), value, &shape[format!("f:{field}")]);
                }
            }
        }
        (Value::Array(list), Value::Array(wanted))
            if wanted.first().is_none_or(is_keyed) && list.first().is_some_and(is_keyed) =>
        {
            let mut others: Vec<_> =
                list.drain(..).enumerate().map(|(at, it)| (entry_of(&it, shape), at, it)).collect();
            for item in wanted {
                let entry = entry_of(item, shape);
                let found = others.iter().position(|(other, ..)| *other == entry);
                let mut merged = found.map(|index| others.remove(index).2).unwrap_or_default();
                overlay(&mut merged, item, &shape[entry.unwrap_or_default()]);
                list.push(merged);
            }
            others.into_iter().for_each(|(_, at, item)| list.insert(at.min(list.len()), item));
        }
        (live, _) => *live = manifest.clone(),
    }
}

/// Whether `set` has every field that `manifest` states.
pub fn covers(set: &Value, manifest: &Value) -> bool {
    // A map or list that is owned whole has no members in the set. Neither has one that was stated empty.
    entries(&stated(manifest, set)).all(|(entry, inner)| includes(&set[entry], inner))
}

fn includes(set: &Value, other: &Value) -> bool {
    let is_whole = set.as_object().is_some_and(Map::is_empty);
    is_whole || (set.is_object() && entries(other).all(|(entry, inner)| includes(&set[entry], inner)))
}

/// The paths of what `value` has and `other` lacks, among the fields of `set`.
pub fn surplus(value: &Value, other: &Value, set: &Value, path: &str, found: &mut Vec<String>) {
    for (entry, inner) in entries(set) {
        let (own, others, path) = if let Some(field) = entry.strip_prefix("f:") {
            (value.get(field), other.get(field), format!("{path}.{field}"))
        } else if let Some(key) = item_key(entry) {
            let [own, others] = [value, other].map(|list| items(list).iter().find(|item| has_key(item, &key)));
            let label = key.values().cloned().map(crate::parameter::python_text).collect::<Vec<_>>().join("/");
            (own, others, format!("{path}[{label}]"))
        } else {
            continue;
        };
        match (own, others) {
            (Some(own), Some(others)) => surplus(own, others, inner, &path, found),
            (Some(own), None) if !is_hollow(own) => found.push(path),
            _ => {}
        }
    }
}

/// Whether `object` has null where `manifest` has a map or list. An apply that empties one leaves that behind.
pub fn has_hole(object: &Value, manifest: &Value) -> bool {
    match (object, manifest) {
        (Value::Object(fields), _) => fields.iter().any(|(key, value)| has_hole(value, &manifest[key])),
        (Value::Array(list), _) => list.iter().enumerate().any(|(index, item)| has_hole(item, &manifest[index])),
        (Value::Null, Value::Object(_) | Value::Array(_)) => true,
        _ => false,
    }
}
