//! Lists and maps that `append`, `update` and the like can change. A change lasts until the template ends.
//!
//! As in ansible-core 2.19, one that the template spells out is copied when it goes into or comes out of a call.
//! Those that come from variables and calls are shared.

use std::sync::{Arc, Mutex};

use minijinja::Value;
use minijinja::value::{Enumerator, Object, ObjectRepr, Tuple};

use super::{Map, deeper, entries, is_list, items, lock, tuple};
use crate::problem::Result;
use crate::template::lazy::Lazy;

#[derive(Debug)]
pub struct Mutable<T> {
    pub content: Mutex<T>,
    is_literal: bool,
}

pub type MutableList = Mutable<Vec<Value>>;
pub type MutableMap = Mutable<Map>;

impl<T> Mutable<T> {
    fn value(content: T, is_literal: bool) -> Value
    where
        Self: Object + 'static,
    {
        Value::from_object(Self { content: Mutex::new(content), is_literal })
    }
}

/// A changeable copy of a list or a map. What is inside it is thawed when read. Anything else stays as it is.
pub fn thaw(value: &Value) -> Value {
    thaw_as(value, false)
}

/// Thaws a list or a map that the template spells out.
pub fn literal(value: &Value) -> Value {
    thaw_as(value, true)
}

pub fn is_literal(value: &Value) -> bool {
    value.downcast_object_ref::<MutableList>().is_some_and(|list| list.is_literal)
        || value.downcast_object_ref::<MutableMap>().is_some_and(|map| map.is_literal)
}

/// The value on the other side of a call: each literal in it is a copy.
pub fn passed(value: &Value) -> Result<Value> {
    copy_literals(value, 0)
}

fn copy_literals(value: &Value, depth: usize) -> Result<Value> {
    let copy = |inner: &Value| copy_literals(inner, deeper(depth)?);
    let copied_items = || items(value)?.iter().map(copy).collect::<Result<Vec<_>>>();
    Ok(match is_literal(value) {
        true if is_list(value) => Mutable::value(copied_items()?, false),
        true => {
            let pairs = entries(value)?.into_iter().map(|(key, item)| Ok((key, copy(&item)?)));
            Mutable::value(pairs.collect::<Result<Map>>()?, false)
        }
        false if value.downcast_object_ref::<Vec<Value>>().is_some() => copied_items()?.into(),
        false if value.downcast_object_ref::<Tuple>().is_some() => tuple(copied_items()?),
        false => value.clone(),
    })
}

fn thaw_as(value: &Value, is_literal: bool) -> Value {
    let is_data = value.downcast_object_ref::<Vec<Value>>().is_some()
        || value.downcast_object_ref::<Map>().is_some()
        || value.downcast_object_ref::<Lazy>().is_some();
    let thawed = match is_data {
        true if is_list(value) => items(value).map(|items| Mutable::value(items, is_literal)).ok(),
        true => entries(value).map(|entries| Mutable::value(entries, is_literal)).ok(),
        false => None,
    };
    thawed.unwrap_or_else(|| value.clone())
}

/// The value as it is now, whatever happens to it later.
pub fn snapshot(value: &Value) -> Result<Value> {
    let is_mutable =
        value.downcast_object_ref::<MutableList>().is_some() || value.downcast_object_ref::<MutableMap>().is_some();
    if is_mutable { super::plain(value) } else { Ok(value.clone()) }
}

impl Object for MutableList {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        lock(&self.content).get_mut(key.as_usize()?).map(thaw_in_place)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(lock(&self.content).len())
    }
}

impl Object for MutableMap {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        lock(&self.content).get_mut(key).map(thaw_in_place)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(lock(&self.content).keys().cloned().collect())
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(lock(&self.content).len())
    }
}

fn thaw_in_place(slot: &mut Value) -> Value {
    *slot = thaw(slot);
    slot.clone()
}
