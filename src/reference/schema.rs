//! JSON Schemas: of playbooks for editors, and of the JSON report.

use serde_json::{Map, Value, json};
use strictplay_modules::Signature;
use strictplay_modules::parameter::Kind;

use super::modules::prose;
use crate::playbook::builtin::{self, BUILTINS};
use crate::playbook::{Block, Keywords, Loop, Play, Task};

pub fn events_schema() -> Value {
    schemars::schema_for!(crate::report::JsonLine<'_>).into()
}

fn named(name: &str) -> Value {
    json!({"$ref": format!("#/definitions/{name}")})
}

/// It takes a playbook, or a file of tasks.
pub fn playbook_schema() -> Value {
    let tree = |key: &str, inside: Value| json!({"type": "object", "properties": {key: inside}, "required": [key], "additionalProperties": false});
    let some = json!({"anyOf": [{"type": "array", "minItems": 1, "items": named("condition")}, named("single")]});
    let mut definitions = Map::new();
    let mut task = keywords(&Task::KEYWORDS);
    for signature in builtin::signatures() {
        definitions.insert(signature.short_name().to_owned(), module(signature));
        let spellings = signature.names.iter().flat_map(|name| [*name, name.rsplit('.').next().unwrap_or(name)]);
        task.extend(spellings.map(|name| (name.to_owned(), named(signature.short_name()))));
    }
    let closed = |properties: Map<String, Value>| json!({"type": "object", "properties": properties, "additionalProperties": false});
    let has = |key: &str| json!({"required": [key]});
    let structure = json!({
        "single": {"anyOf": [{"type": ["string", "boolean", "number"]}, tree("any", some.clone()), tree("all", some), tree("not", named("condition"))]},
        "condition": {
            "description": "An expression, a list that must all hold, or a tree of any, all and not.",
            "anyOf": [named("single"), {"type": "array", "items": named("condition")}],
        },
        "failed_when": {
            "description": "A condition. A list of two or more must say whether it means any or all.",
            "anyOf": [named("single"), {"type": "array", "maxItems": 1, "items": named("condition")}],
        },
        "templated": {"type": "string", "pattern": "\\{[{%]"},
        "tasks": {"type": ["array", "null"], "items": named("step")},
        "step": {"if": has("block"), "then": closed(keywords(&Block::KEYWORDS)), "else": {"type": "object", "properties": task}},
        "play": closed(keywords(&Play::KEYWORDS)),
    });
    definitions.extend(structure.as_object().cloned().unwrap_or_default());
    // Under `strict: false` a bare list is legal, at any depth.
    let is_lenient = json!({"properties": {"strict": {"const": false}}, "required": ["strict"]});
    for name in ["step", "play"] {
        definitions[name] = json!({"if": is_lenient, "then": {"type": "object"}, "else": definitions[name]});
    }
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "strictplay playbook or task file",
        "type": "array",
        "items": {"if": has("hosts"), "then": named("play"), "else": named("step")},
        "definitions": definitions,
    })
}

fn keywords(own: &[&'static str]) -> Map<String, Value> {
    let of = |name: &str| match name {
        "failed_when" => named("failed_when"),
        "when" | "changed_when" | "until" | "abort_when" | "break_when" => named("condition"),
        "block" | "rescue" | "always" | "tasks" | "pre_tasks" | "post_tasks" | "handlers" => named("tasks"),
        "strict" => json!({"type": "boolean", "description": "false gives what is under it Ansible's failure rules."}),
        "loop_control" => json!({"type": "object", "propertyNames": {"enum": Loop::CONTROLS}}),
        _ => json!({}),
    };
    Keywords::names().chain(own.iter().copied()).map(|name| (name.to_owned(), of(name))).collect()
}

fn module(signature: &Signature) -> Value {
    let mut properties: Map<String, Value> =
        signature.unsupported.iter().map(|name| ((*name).to_owned(), json!({}))).collect();
    for parameter in (signature.parameters)() {
        let is_condition = matches!(parameter.name, "that" | "ready_when" | "abort_when");
        let mut schema = if is_condition { json!({"allOf": [named("condition")]}) } else { of_kind(parameter.kind) };
        schema["description"] = prose(parameter.doc).into();
        properties.extend(parameter.names().map(|name| (name.to_owned(), schema.clone())));
    }
    let is_open = BUILTINS.iter().any(|(builtin, own)| builtin.is_open() && own.names == signature.names);
    json!({"description": prose(signature.doc), "type": ["object", "string", "array", "null"], "properties": properties, "additionalProperties": is_open})
}

/// Ansible converts freely, and any value can be a template, so only what can never be right is refused.
fn of_kind(kind: Kind) -> Value {
    match kind {
        Kind::Choice(words) => {
            json!({"anyOf": [{"enum": words}, named("templated"), {"type": ["boolean", "number", "null"]}]})
        }
        Kind::Bool => json!({"type": ["boolean", "string", "integer", "null"]}),
        Kind::Integer | Kind::Number => json!({"type": ["number", "string", "null"]}),
        Kind::Map => json!({"type": ["object", "string", "null"]}),
        Kind::Any | Kind::Text | Kind::List(_) => json!({}),
    }
}
