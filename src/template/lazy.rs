//! Lists and maps whose elements are rendered when they are read.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use minijinja::Value;
use minijinja::value::{Enumerator, Object, ObjectRepr};

use super::data::Inner;
use super::value::lock;
use super::{Data, SharedScope};

pub(super) struct Lazy {
    data: Data,
    scope: SharedScope,
    length: usize,
    /// Sparse, as a loop often reads one element of a large map in each turn.
    rendered: Mutex<BTreeMap<usize, Value>>,
}

impl Lazy {
    pub fn value(data: &Data, scope: &SharedScope) -> Value {
        let length = match &data.0 {
            Inner::List(items) => items.len(),
            Inner::Map(entries) => entries.len(),
            _ => 0,
        };
        Value::from_object(Self { data: data.clone(), scope: Arc::clone(scope), length, rendered: Mutex::default() })
    }
}

impl Object for Lazy {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        if matches!(self.data.0, Inner::Map(_)) { ObjectRepr::Map } else { ObjectRepr::Seq }
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let (index, element) = match &self.data.0 {
            Inner::Map(entries) => entries.get_full(key).map(|(index, _, element)| (index, element))?,
            Inner::List(items) => key.as_usize().and_then(|index| Some((index, items.get(index)?)))?,
            _ => return None,
        };
        let known = element.as_plain().cloned().or_else(|| lock(&self.rendered).get(&index).cloned());
        known.or_else(|| {
            let value = element.read(&self.scope);
            Some(lock(&self.rendered).entry(index).or_insert(value).clone())
        })
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        match &self.data.0 {
            Inner::Map(entries) => Enumerator::Values(entries.keys().cloned().collect()),
            _ => Enumerator::Seq(self.length),
        }
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(self.length)
    }
}

impl fmt::Debug for Lazy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Lazy")
    }
}

/// A scope as a map whose values are rendered in that scope when read, as `hostvars[name]` is.
pub fn scope_value(scope: &SharedScope) -> Value {
    Value::from_object(Variables(Arc::clone(scope)))
}

struct Variables(SharedScope);

impl Object for Variables {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        Some(self.0.variable(key.as_str()?)?.read(&self.0))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.0.variable_names().into_iter().map(Value::from).collect())
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }
}

impl fmt::Debug for Variables {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Variables")
    }
}
