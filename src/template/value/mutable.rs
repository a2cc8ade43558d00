//! Lists and maps that `append`, `update` and the like can change. A change lasts until the template ends.

use std::sync::{Arc, Mutex};

use minijinja::Value;
use minijinja::value::{Enumerator, Object, ObjectRepr};

use super::{Map, entries, is_list, items, lock};
use crate::problem::Result;
use crate::template::lazy::Lazy;

#[derive(Debug)]
pub struct MutableList(pub Mutex<Vec<Value>>);

#[derive(Debug)]
pub struct MutableMap(pub Mutex<Map>);

/// A changeable copy of a list or a map. What is inside it is thawed when read. Anything else stays as it is.
pub fn thaw(value: &Value) -> Value {
    let is_data = value.downcast_object_ref::<Vec<Value>>().is_some()
        || value.downcast_object_ref::<Map>().is_some()
        || value.downcast_object_ref::<Lazy>().is_some();
    let thawed = match is_data {
        true if is_list(value) => items(value).map(|items| Value::from_object(MutableList(Mutex::new(items)))).ok(),
        true => entries(value).map(|entries| Value::from_object(MutableMap(Mutex::new(entries)))).ok(),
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
        lock(&self.0).get_mut(key.as_usize()?).map(thaw_in_place)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(lock(&self.0).len())
    }
}

impl Object for MutableMap {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        lock(&self.0).get_mut(key).map(thaw_in_place)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(lock(&self.0).keys().cloned().collect())
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(lock(&self.0).len())
    }
}

fn thaw_in_place(slot: &mut Value) -> Value {
    *slot = thaw(slot);
    slot.clone()
}
