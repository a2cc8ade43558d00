//! Filters, tests and lookups that are Python plugins.

use std::collections::HashMap;
use std::sync::LazyLock;

use minijinja::Value;
use minijinja::value::ValueKind;
use parking_lot::Mutex;
use serde_json::{Value as Json, json};

use super::call::list;
use super::{Builtin, Call, Kind, define};
use crate::plugins;
use crate::problem::{Problem, Result};
use crate::template::{from_json, to_json, value};

pub fn find(kind: Kind, name: &str) -> Option<&'static Builtin> {
    static FOUND: LazyLock<Mutex<HashMap<(&str, String), &Builtin>>> = LazyLock::new(Mutex::default);
    let run: fn(&Call<'_>) -> Result<Value> = match kind {
        Kind::Filter => |call| run(Kind::Filter, call),
        Kind::Test => |call| run(Kind::Test, call),
        Kind::Lookup => |call| run(Kind::Lookup, call),
        Kind::Function => return None,
    };
    let (mut found, key) = (FOUND.lock(), (kind.noun(), name.to_owned()));
    if !found.contains_key(&key) && plugins::has_template_plugin(kind.noun(), name) {
        found.insert(key.clone(), Box::leak(Box::new(define(name.to_owned().leak(), "* **", run))));
    }
    found.get(&key).copied()
}

fn run(kind: Kind, call: &Call<'_>) -> Result<Value> {
    call.scope.permit_effects()?;
    let input = Some(call.input).filter(|_| kind != Kind::Lookup);
    let arguments = input.into_iter().chain(call.rest()).map(|given| encode(given, 0)).collect();
    let options: Vec<Json> = call.other_named().map(|(name, given)| json!([name, encode(given, 0)])).collect();
    let answer = |question: &Json| match question.as_str() {
        Some(name) => call.scope.variable(name).iter().map(|data| encode(&data.read(call.scope), 0)).collect(),
        None => json!(call.scope.variable_names()),
    };
    let result =
        decode(&plugins::controller::call(kind.noun(), call.name(), arguments, json!({ "map": options }), &answer)?);
    Ok(if kind == Kind::Lookup && !value::is_list(&result) { list([result]) } else { result })
}

/// A part that cannot be rendered is an error only if the plugin uses it, as with most of `hostvars`.
fn encode(given: &Value, depth: usize) -> Json {
    let encoded = || {
        let depth = value::deeper(depth)?;
        Ok(match value::defined(given)?.kind() {
            ValueKind::Map => {
                let pair = |key: &Value| json!([to_json(key), encode(&given.get_item(key).unwrap_or_default(), depth)]);
                json!({ "map": value::items(given)?.iter().map(pair).collect::<Json>() })
            }
            ValueKind::Seq | ValueKind::Iterable => {
                given.try_iter().into_iter().flatten().map(|item| encode(&item, depth)).collect()
            }
            _ => to_json(&value::plain(given)?),
        })
    };
    encoded().unwrap_or_else(|problem: Problem| json!({ "error": problem.message, "undefined": problem.undefined }))
}

fn decode(json: &Json) -> Value {
    match (json.as_array(), json["map"].as_array()) {
        (Some(items), _) => list(items.iter().map(decode)),
        (_, Some(pairs)) => {
            Value::from_object(pairs.iter().map(|pair| (decode(&pair[0]), decode(&pair[1]))).collect::<value::Map>())
        }
        _ => from_json(json),
    }
}
