//! From what a template works with to plain data.

use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{Object, ObjectRepr, ValueKind};

use super::time::{DateTime, Duration};
use super::{Map, deeper, defined, get};
use crate::problem::Result;

#[derive(Debug)]
struct Omit;

impl Object for Omit {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn custom_cmp(self: &Arc<Self>, _: &minijinja::value::DynObject) -> Option<std::cmp::Ordering> {
        Some(std::cmp::Ordering::Equal)
    }
}

pub fn omit() -> Value {
    Value::from_object(Omit)
}

pub fn is_omit(value: &Value) -> bool {
    value.downcast_object_ref::<Omit>().is_some()
}

/// The value with nothing lazy, mutable or omitted in it, and dates as text. Fails on anything undefined.
/// What is plain already is shared, not copied.
pub fn plain(value: &Value) -> Result<Value> {
    Ok(changed(value, 0)?.unwrap_or_else(|| value.clone()))
}

/// `None` if the value is plain as it is.
fn changed(value: &Value, depth: usize) -> Result<Option<Value>> {
    if value.as_object().is_none() {
        return defined(value).map(|_| None);
    }
    let depth = deeper(depth)?;
    let child = |child: &Value| Ok(changed(child, depth)?.unwrap_or_else(|| child.clone()));
    let list = |done: &[Value], first: Option<Value>, rest: &mut dyn Iterator<Item = Value>| {
        let rest = rest.filter(|item| !is_omit(item)).map(|item| child(&item));
        done.iter().cloned().chain(first).map(Ok).chain(rest).collect::<Result<Vec<_>>>().map(Value::from)
    };
    let map = |mut done: Map, rest: &mut dyn Iterator<Item = (Value, Value)>| {
        for (key, item) in rest.filter(|(_, item)| !is_omit(item)) {
            done.insert(key, child(&item)?);
        }
        Ok(Value::from_object(done))
    };
    if let Some(items) = value.downcast_object_ref::<Vec<Value>>() {
        let Some((index, first)) = first_changed(items.iter(), depth)? else { return Ok(None) };
        return list(&items[..index], first, &mut items[index + 1..].iter().cloned()).map(Some);
    }
    if let Some(entries) = value.downcast_object_ref::<Map>() {
        let Some((index, first)) = first_changed(entries.values(), depth)? else { return Ok(None) };
        let mut pairs = entries.iter().map(|(key, item)| (key.clone(), item.clone()));
        let mut done: Map = pairs.by_ref().take(index).collect();
        done.extend(pairs.next().map(|(key, _)| key).zip(first));
        return map(done, &mut pairs).map(Some);
    }
    let mut members = defined(value)?.try_iter().into_iter().flatten();
    Ok(Some(match value.kind() {
        ValueKind::Map => map(Map::default(), &mut members.filter_map(|key| get(value, &key).map(|item| (key, item))))?,
        ValueKind::Seq | ValueKind::Iterable => list(&[], None, &mut members)?,
        _ if is_omit(value) => ().into(),
        _ if let Some(time) = value.downcast_object_ref::<DateTime>() => time.iso('T').into(),
        _ if let Some(duration) = value.downcast_object_ref::<Duration>() => duration.to_string().into(),
        _ => value.to_string().into(),
    }))
}

/// The index of the first item that is not plain, and what it becomes: nothing, if it is `omit`.
fn first_changed<'a>(items: impl Iterator<Item = &'a Value>, depth: usize) -> Result<Option<(usize, Option<Value>)>> {
    for (index, item) in items.enumerate() {
        if let Some(new) = changed(item, depth)? {
            return Ok(Some((index, (!is_omit(item)).then_some(new))));
        }
    }
    Ok(None)
}
