use indexmap::IndexSet;
use minijinja::Value;

use super::lists::{flatten, folded};
use crate::problem::Result;
use crate::template::library::call::{fail, list, try_list};
use crate::template::library::{Builtin, Call, define, functions};
use crate::template::value::{self, Map, operators};

pub const FILTERS: &[Builtin] = &[
    define("combine", "* recursive list_merge", combine),
    define("dict2items", "key_name value_name", |call| {
        to_items(call.input, &call.text_or("key_name", "key")?, &call.text_or("value_name", "value")?).map(list)
    }),
    define("items2dict", "key_name value_name", |call| {
        let (key, item) = (call.text_or("key_name", "key")?.into(), call.text_or("value_name", "value")?.into());
        let pair = |entry: &Value| Ok((value::plain(&member(entry, &key)?)?, member(entry, &item)?));
        call.items()?.iter().map(pair).collect::<Result<Map>>().map(Value::from_object)
    }),
    define("items", "", |call| {
        Ok(list(value::entries(call.input)?.into_iter().map(|(key, item)| value::tuple([key, item]))))
    }),
    define("dictsort", "case_sensitive by reverse", |call| {
        let by_value = call.text_or("by", "key")? == "value";
        let keyed = |(key, item)| Ok((folded(call, if by_value { &item } else { &key })?, value::tuple([key, item])));
        let mut pairs = value::entries(call.input)?.into_iter().map(keyed).collect::<Result<_>>()?;
        operators::sort(&mut pairs, call.flag("reverse")).map(|()| list(pairs.into_iter().map(|(_, pair)| pair)))
    }),
    define("extract", "container morekeys", |call| {
        let more = call.get("morekeys").map_or(Ok(Vec::new()), value::one_or_many)?;
        [call.input]
            .into_iter()
            .chain(&more)
            .try_fold(call.required("container")?.clone(), |found, key| value::item(&found, key))
    }),
    define("dict", "", |call| functions::dict([call.input], []).map(Value::from_object)),
    define("attr", "name", |call| value::item(call.input, call.required("name")?)),
    define("rekey_on_member", "key duplicates", rekey),
    define("subelements", "subelements skip_missing", |call| {
        subelements(call.input, call.required("subelements")?, call.flag("skip_missing"))
    }),
];

pub fn to_items(map: &Value, key_name: &str, value_name: &str) -> Result<Vec<Value>> {
    let (key_name, value_name) = (Value::from(key_name), Value::from(value_name));
    let entry = |(key, item)| Value::from_pairs([(&key_name, key), (&value_name, item)]);
    Ok(value::entries(map)?.into_iter().map(entry).collect())
}

fn member(map: &Value, key: &Value) -> Result<Value> {
    value::get(value::defined(map)?, key).map_or_else(|| fail(format!("an item has no key `{key}`")), Ok)
}

fn values_or_items(container: &Value) -> Result<Vec<Value>> {
    if value::is_map(container) {
        Ok(value::entries(container)?.into_values().collect())
    } else {
        value::items(container)
    }
}

fn combine(call: &Call<'_>) -> Result<Value> {
    let list_merge = call.text_or("list_merge", "replace")?;
    if !["replace", "keep", "append", "prepend", "append_rp", "prepend_rp"].contains(&&*list_merge) {
        return fail("`list_merge` is one of replace, keep, append, prepend, append_rp and prepend_rp");
    }
    let maps = flatten(&[std::slice::from_ref(call.input), call.rest()].concat(), 1, true)?;
    let Some((first, rest)) = maps.split_first() else { return Ok(Value::from_object(Map::default())) };
    let merge_next = |merged, next| merge(merged, next, call.flag("recursive"), &list_merge, 0);
    rest.iter().try_fold(value::entries(first)?, merge_next).map(Value::from_object)
}

fn merge(mut merged: Map, over: &Value, is_recursive: bool, list_merge: &str, depth: usize) -> Result<Map> {
    for (key, new) in value::entries(over)? {
        let item = match merged.get(&key) {
            Some(old) if is_recursive && value::is_map(old) && value::is_map(&new) => {
                Value::from_object(merge(value::entries(old)?, &new, true, list_merge, value::deeper(depth)?)?)
            }
            Some(old) if list_merge != "replace" && value::is_list(old) && value::is_list(&new) => {
                let (mut old, new) = (value::items(old)?, value::items(&new)?);
                if list_merge.ends_with("_rp") {
                    let present: IndexSet<_> = new.iter().collect();
                    old.retain(|item| !present.contains(item));
                }
                match list_merge {
                    "keep" => list(old),
                    "append" | "append_rp" => list([old, new].concat()),
                    _ => list([new, old].concat()),
                }
            }
            _ => new,
        };
        merged.insert(key, item);
    }
    Ok(merged)
}

fn rekey(call: &Call<'_>) -> Result<Value> {
    let mut map = Map::default();
    for item in values_or_items(call.input)? {
        let key = value::plain(&member(&item, call.required("key")?)?)?;
        if map.insert(key.clone(), item).is_some() && call.text_or("duplicates", "error")? != "overwrite" {
            return fail(format!("the key `{key}` is not unique"));
        }
    }
    Ok(Value::from_object(map))
}

/// Each element paired with each item of the list that it holds at `path`.
pub fn subelements(elements: &Value, path: &Value, skips_missing: bool) -> Result<Value> {
    let keys =
        path.as_str().map_or_else(|| value::items(path), |path| Ok(path.split('.').map(Value::from).collect()))?;
    let mut pairs = Vec::new();
    for element in values_or_items(elements)? {
        match keys.iter().try_fold(value::defined(&element)?.clone(), |found, key| value::get(&found, key)) {
            None if skips_missing => {}
            None => return fail(format!("an item has no key `{path}`")),
            Some(children) if !value::is_list(&children) => {
                return Err(value::expected(&format!("a list at `{path}`"), &children));
            }
            Some(children) => pairs
                .extend(value::items(&children)?.into_iter().map(|child| Ok(value::tuple([element.clone(), child])))),
        }
    }
    try_list(pairs)
}
