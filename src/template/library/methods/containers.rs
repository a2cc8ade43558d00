use minijinja::Value;

use crate::problem::{Problem, Result};
use crate::template::library::call::{fail, list};
use crate::template::library::{Builtin, Call, define, functions};
use crate::template::value::mutable::{MutableList, MutableMap, thaw};
use crate::template::value::{self, Map, lock, operators};

pub const LIST: &[Builtin] = &[
    define("append", "value", |call| {
        let item = call.required("value")?.clone();
        change_list(call, |items| items.push(item)).map(Value::from)
    }),
    define("extend", "values", |call| {
        let more = value::items(call.required("values")?)?;
        change_list(call, |items| items.extend(more)).map(Value::from)
    }),
    define("insert", "index value", |call| {
        let (index, item) = (call.integer("index")?, call.required("value")?.clone());
        change_list(call, |items| items.insert(place(index, items).clamp(0, items.len() as i64) as usize, item))
            .map(Value::from)
    }),
    define("pop", "index", |call| {
        let index = call.integer_or("index", -1)?;
        let take = |items: &mut Vec<Value>| {
            let index = usize::try_from(place(index, items)).ok().filter(|index| *index < items.len())?;
            Some(items.remove(index))
        };
        change_list(call, take)?.ok_or_else(|| Problem::new("the list has no such item"))
    }),
    define("remove", "value", |call| {
        let index = position(call)?;
        change_list(call, |items| drop(items.remove(index))).map(Value::from)
    }),
    define("clear", "", |call| change_list(call, Vec::clear).map(Value::from)),
    define("reverse", "", |call| change_list(call, |items| items.reverse()).map(Value::from)),
    define("sort", "reverse", |call| {
        let mut pairs = call.items()?.into_iter().map(|item| (item.clone(), item)).collect();
        operators::sort(&mut pairs, call.flag("reverse"))?;
        change_list(call, |items| *items = pairs.into_iter().map(|(_, item)| item).collect()).map(Value::from)
    }),
    define("copy", "", |call| call.items().map(list)),
    define("index", "value", |call| position(call).map(Value::from)),
    define("count", "value", |call| Ok(matches(call)?.into_iter().filter(|is_equal| *is_equal).count().into())),
];

pub const MAP: &[Builtin] = &[
    define("keys", "", |call| call.items().map(list)),
    define("values", "", |call| Ok(list(value::entries(call.input)?.into_values()))),
    define("items", "", |call| {
        Ok(list(value::entries(call.input)?.into_iter().map(|pair| value::tuple(<[_; 2]>::from(pair)))))
    }),
    define("get", "key default", |call| {
        let found = value::get(call.input, value::defined(call.required("key")?)?);
        Ok(found.unwrap_or_else(|| call.given("default").into()))
    })
    .taking_undefined(),
    define("copy", "", |call| value::entries(call.input).map(Value::from_object)),
    define("update", "* **", |call| {
        let more = functions::dict(call.rest(), call.other_named())?;
        change_map(call, |map| map.extend(more)).map(Value::from)
    }),
    define("__setitem__", "key value", |call| {
        let (key, item) = (call.required("key")?.clone(), call.required("value")?.clone());
        change_map(call, |map| drop(map.insert(key, item))).map(Value::from)
    }),
    define("setdefault", "key default", |call| {
        let (key, default) = (call.required("key")?.clone(), Value::from(call.given("default")));
        change_map(call, |map| map.entry(key).and_modify(|item| *item = thaw(item)).or_insert(default).clone())
    }),
    define("pop", "key default", |call| {
        let key = call.required("key")?;
        let taken = change_map(call, |map| map.shift_remove(key))?.or_else(|| call.given("default").cloned());
        taken.ok_or_else(|| Problem::new(format!("the map has no key `{key}`")))
    }),
    define("popitem", "", |call| match change_map(call, Map::pop)? {
        Some((key, item)) => Ok(value::tuple([key, item])),
        None => fail("the map is empty"),
    }),
    define("clear", "", |call| change_map(call, Map::clear).map(Value::from)),
];

fn place(index: i64, items: &[Value]) -> i64 {
    if index < 0 { index + items.len() as i64 } else { index }
}

fn matches(call: &Call<'_>) -> Result<Vec<bool>> {
    call.items()?.iter().map(|item| operators::equal(item, call.required("value")?)).collect()
}

fn position(call: &Call<'_>) -> Result<usize> {
    matches(call)?.iter().position(|is_equal| *is_equal).ok_or_else(|| Problem::new("the value is not in the list"))
}

/// A list that no variable holds is changed in a copy, which is then dropped.
fn change_list<T>(call: &Call<'_>, change: impl FnOnce(&mut Vec<Value>) -> T) -> Result<T> {
    let Some(list) = call.input.downcast_object_ref::<MutableList>() else { return Ok(change(&mut call.items()?)) };
    let mut items = lock(&list.content);
    let result = change(&mut items);
    value::check_items(items.len()).map(|()| result)
}

fn change_map<T>(call: &Call<'_>, change: impl FnOnce(&mut Map) -> T) -> Result<T> {
    match call.input.downcast_object_ref::<MutableMap>() {
        Some(map) => Ok(change(&mut lock(&map.content))),
        None => Ok(change(&mut value::entries(call.input)?)),
    }
}
