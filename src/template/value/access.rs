//! Reaching into lists, maps and text.

use minijinja::Value;
use minijinja::value::ValueKind;

use super::undefined::missing_key;
use super::{Map, defined, expected, integer, is_undefined, tuple};
use crate::problem::{Problem, Result};

pub fn is_list(value: &Value) -> bool {
    matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable)
}

pub fn is_map(value: &Value) -> bool {
    value.kind() == ValueKind::Map
}

pub fn get(container: &Value, key: &Value) -> Option<Value> {
    let is_keyed = container.as_object().is_some();
    (is_keyed || key.is_integer()).then(|| container.get_item(key).ok().filter(|found| !found.is_undefined()))?
}

/// `container[key]`. Undefined if the container is, or if it lacks the key.
pub fn item(container: &Value, key: &Value) -> Result<Value> {
    if is_undefined(container)? {
        return Ok(container.clone());
    }
    let found = get(container, key).unwrap_or_else(|| missing_key(container, key));
    is_undefined(&found).map(|_| found)
}

/// The item at a dotted path such as `a.0.b`, as filters take for `attribute`.
pub fn path(container: &Value, path: &Value) -> Result<Value> {
    let Some(path) = path.as_str() else { return item(container, path) };
    let key = |part: &str| part.parse::<u64>().map_or_else(|_| Value::from(part), Value::from);
    path.split('.').try_fold(container.clone(), |found, part| item(&found, &key(part)))
}

/// What a loop over the value sees. Items may be undefined.
pub fn items(value: &Value) -> Result<Vec<Value>> {
    if let Some(items) = value.downcast_object_ref::<Vec<Value>>() {
        return items.iter().try_for_each(|item| is_undefined(item).map(drop)).map(|()| items.clone());
    }
    let items = value.try_iter().ok().filter(|_| !value.is_none() && !value.is_undefined());
    items.ok_or_else(|| expected("a list", value))?.map(|item| is_undefined(&item).map(|_| item)).collect()
}

/// A list's items, or else the value alone.
pub fn one_or_many(value: &Value) -> Result<Vec<Value>> {
    if is_list(value) { items(value) } else { Ok(vec![defined(value)?.clone()]) }
}

pub fn entries(value: &Value) -> Result<Map> {
    if let Some(map) = value.downcast_object_ref::<Map>() {
        return Ok(map.clone());
    }
    if !is_map(value) {
        return Err(expected("a map", value));
    }
    items(value)?.into_iter().map(|key| item(value, &key).map(|found| (key, found))).collect()
}

pub fn length(value: &Value) -> Result<usize> {
    let counted = || is_list(value).then(|| value.try_iter().into_iter().flatten().count());
    value.len().or_else(counted).ok_or_else(|| expected("text, a list or a map", value))
}

/// `value[start:stop:step]`.
pub fn slice(value: &Value, bounds: &[Value]) -> Result<Value> {
    let bound = |index: usize| match bounds.get(index).filter(|bound| !bound.is_none()) {
        Some(bound) => integer(bound).map(Some).ok_or_else(|| expected("a whole number in the slice", bound)),
        None => Ok(None),
    };
    let (start, stop, step) = (bound(0)?, bound(1)?, bound(2)?.unwrap_or(1));
    let stride = usize::try_from(step.unsigned_abs()).unwrap_or(usize::MAX);
    if stride == 0 {
        return Err(Problem::new("the step of a slice cannot be zero"));
    }
    let indexes = |length: usize| -> Vec<usize> {
        let (length, shift) = (length as i128, i128::from(step < 0));
        let place = |at: i128| (if at < 0 { at + length } else { at }.saturating_add(shift)).clamp(0, length) as usize;
        match step > 0 {
            true => (start.map_or(0, place)..stop.map_or(length as usize, place)).step_by(stride).collect(),
            false => (stop.map_or(0, place)..start.map_or(length as usize, place)).rev().step_by(stride).collect(),
        }
    };
    if let Some(text) = value.as_str() {
        let characters: Vec<char> = text.chars().collect();
        return Ok(indexes(characters.len()).into_iter().map(|index| characters[index]).collect::<String>().into());
    }
    if !is_list(value) {
        return Err(expected("text or a list to slice", value));
    }
    let picked: Vec<_> = indexes(length(value)?).into_iter().filter_map(|index| get(value, &index.into())).collect();
    Ok(if value.is_tuple() { tuple(picked) } else { picked.into() })
}
