//! Python's methods of text, lists, maps and dates.

mod containers;
pub mod text;

use minijinja::Value;

use super::{Builtin, Call, define};
use crate::problem::{Problem, Result};
use crate::template::value;
use crate::template::value::time::{DateTime, Duration};

const DATE: &[Builtin] = &[
    define("strftime", "format", |call| date(call)?.strftime(&call.text("format")?).map(Value::from)),
    define("isoformat", "sep timespec", |call| {
        let mut time = date(call)?;
        if call.text_or("timespec", "auto")? == "seconds" {
            time.clock = time.clock.with().subsec_nanosecond(0).build().unwrap_or(time.clock);
        }
        Ok(time.iso(call.text_or("sep", "T")?.chars().next().unwrap_or('T')).into())
    }),
    define("replace", "year month day hour minute second microsecond", replace),
    define("timestamp", "", |call| Ok((date(call)?.moment()?.as_microsecond() as f64 / 1e6).into())),
    define("date", "", |call| Ok(date(call)?.clock.date().to_string().into())),
    define("time", "", |call| Ok(date(call)?.iso(' ').split_once(' ').map(|(_, time)| time).into())),
    define("weekday", "", |call| Ok(date(call)?.clock.weekday().to_monday_zero_offset().into())),
    define("isoweekday", "", |call| Ok(date(call)?.clock.weekday().to_monday_one_offset().into())),
];

const DURATION: &[Builtin] = &[define("total_seconds", "", |call| {
    Ok(call.input.downcast_object_ref::<Duration>().map(|duration| duration.0.as_secs_f64()).into())
})];

fn date(call: &Call<'_>) -> Result<DateTime> {
    call.input.downcast_object_ref().copied().ok_or_else(|| value::expected("a date", call.input))
}

fn replace(call: &Call<'_>) -> Result<Value> {
    fn part<T: TryFrom<i64> + Into<i64>>(call: &Call<'_>, name: &str, old: T) -> Result<T> {
        T::try_from(call.integer_or(name, old.into())?).map_err(|_| Problem::new(format!("`{name}` is out of range")))
    }
    let time = date(call)?;
    let old = time.clock;
    let clock = jiff::civil::DateTime::new(
        part(call, "year", old.year())?,
        part(call, "month", old.month())?,
        part(call, "day", old.day())?,
        part(call, "hour", old.hour())?,
        part(call, "minute", old.minute())?,
        part(call, "second", old.second())?,
        part(call, "microsecond", old.subsec_nanosecond() / 1000)?.saturating_mul(1000),
    );
    Ok(Value::from_object(DateTime { clock: clock.map_err(value::time::invalid)?, ..time }))
}

fn table(receiver: &Value) -> &'static [Builtin] {
    match value::type_name(receiver) {
        "str" | "bytes" => text::METHODS,
        "list" | "tuple" => containers::LIST,
        "dict" => containers::MAP,
        "datetime" => DATE,
        "timedelta" => DURATION,
        _ => &[],
    }
}

pub fn find(receiver: &Value, name: &str) -> Option<&'static Builtin> {
    table(receiver).iter().find(|method| method.name == name)
}

pub fn unknown(receiver: &Value, name: &str) -> Problem {
    let mut problem = Problem::new(format!("{} has no method `{name}`", value::describe(receiver)));
    problem.undefined = Some(name.to_owned());
    problem.suggest(name, table(receiver).iter().map(|method| method.name))
}

/// Whether a template's text may call a method that changes a list or a map in place.
pub fn may_mutate(source: &str) -> bool {
    let mutators = [
        "append",
        "extend",
        "insert",
        "remove",
        "pop",
        "clear",
        "sort",
        "reverse",
        "update",
        "setdefault",
        "__setitem__",
    ];
    source.split('.').skip(1).any(|after| mutators.iter().any(|name| after.starts_with(name)) && after.contains('('))
}
