//! The functions that every template can call.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use minijinja::value::{Object, ObjectRepr};
use minijinja::{Error, ErrorKind, State, Value};

use super::call::{fail, list};
use super::{Builtin, Call, define, lookups};
use crate::problem::{Problem, Result};
use crate::template::value::{self, Map, time::DateTime};

pub const FUNCTIONS: &[Builtin] = &[
    define("lookup", "name * wantlist errors allow_unsafe **", |call| lookups::lookup(call, call.flag("wantlist")))
        .taking_undefined(),
    define("query", "name * wantlist errors allow_unsafe **", |call| lookups::lookup(call, true)).taking_undefined(),
    define("q", "name * wantlist errors allow_unsafe **", |call| lookups::lookup(call, true)).taking_undefined(),
    define("range", "start stop step", range),
    define("dict", "* **", |call| dict(call.rest(), call.other_named()).map(Value::from_object)).taking_undefined(),
    define("now", "utc fmt", now),
    define("undef", "hint", |call| {
        let mut problem = Problem::new(call.text_or("hint", "a mandatory variable has not been overridden")?);
        problem.undefined = Some(String::new());
        Ok(value::failure(problem))
    }),
    define("cycler", "*", |call| Ok(Value::from_object(Cycler { items: call.rest().to_vec(), turns: 0.into() }))),
    define("joiner", "sep", |call| {
        Ok(Value::from_object(Joiner { separator: call.text_or("sep", ", ")?.into(), turns: 0.into() }))
    }),
];

fn range(call: &Call<'_>) -> Result<Value> {
    let (first, step) = (call.integer("start")?, i128::from(call.integer_or("step", 1)?));
    let (start, stop) = if call.get("stop").is_some() { (first, call.integer("stop")?) } else { (0, first) };
    Ok(list(steps(start.into(), stop.into(), step)?.map(value::from_integer)))
}

/// Python's `range`.
pub fn steps(start: i128, stop: i128, step: i128) -> Result<impl Iterator<Item = i128>> {
    if step == 0 {
        return fail("the step cannot be zero");
    }
    let count = ((stop - start + step - step.signum()) / step).max(0);
    value::check_items(usize::try_from(count).unwrap_or(usize::MAX))?;
    Ok((0..count).map(move |index| start + index * step))
}

/// The map that Python's `dict` makes of these arguments.
pub fn dict<'a>(
    sources: impl IntoIterator<Item = &'a Value>,
    named: impl IntoIterator<Item = &'a (String, Value)>,
) -> Result<Map> {
    let mut map = Map::default();
    for source in sources {
        if value::is_map(source) {
            map.extend(value::entries(source)?);
            continue;
        }
        for pair in value::items(source)? {
            let [key, item] =
                value::items(&pair)?.try_into().or_else(|_| fail("each item must be a key and a value"))?;
            map.insert(value::defined(&key)?.clone(), item);
        }
    }
    map.extend(named.into_iter().map(|(name, item)| (name.into(), item.clone())));
    Ok(map)
}

/// The present, in microseconds since 1970.
pub fn clock(call: &Call<'_>) -> Result<i64> {
    Ok(call.draw(|| Ok(jiff::Timestamp::now().as_microsecond().into()))?.as_i64().unwrap_or_default())
}

fn now(call: &Call<'_>) -> Result<Value> {
    let time = DateTime::at(clock(call)?, call.flag("utc"))?;
    if call.flag("fmt") { time.strftime(&call.text("fmt")?).map(Value::from) } else { Ok(Value::from_object(time)) }
}

#[derive(Debug)]
struct Cycler {
    items: Vec<Value>,
    turns: AtomicUsize,
}

impl Cycler {
    fn at(&self, turn: usize) -> Option<Value> {
        self.items.get(turn.checked_rem(self.items.len())?).cloned()
    }
}

impl Object for Cycler {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.at(self.turns.load(Ordering::Relaxed)).filter(|_| key.as_str() == Some("current"))
    }

    fn call_method(self: &Arc<Self>, _: &mut State<'_, '_>, name: &str, _: &[Value]) -> Result<Value, Error> {
        match name {
            "next" => Ok(self.at(self.turns.fetch_add(1, Ordering::Relaxed)).into()),
            "reset" => {
                self.turns.store(0, Ordering::Relaxed);
                Ok(().into())
            }
            _ => Err(ErrorKind::UnknownMethod.into()),
        }
    }
}

#[derive(Debug)]
struct Joiner {
    separator: String,
    turns: AtomicUsize,
}

impl Object for Joiner {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn call(self: &Arc<Self>, _: &mut State<'_, '_>, _: &[Value]) -> Result<Value, Error> {
        Ok(if self.turns.fetch_add(1, Ordering::Relaxed) == 0 { "" } else { &self.separator }.into())
    }
}
