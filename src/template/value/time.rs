//! Python's `datetime` and `timedelta`, as `now()` and `to_datetime` give them.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp, civil};
use minijinja::Value;
use minijinja::value::{DynObject, Object, ObjectRepr};

use crate::problem::{Problem, Result};

const MICROS_A_DAY: i128 = 86_400_000_000;

#[derive(Debug, Clone, Copy)]
pub struct DateTime {
    pub clock: civil::DateTime,
    /// `None` for a time that names no zone.
    pub offset: Option<Offset>,
}

#[derive(Debug, Clone, Copy)]
pub struct Duration(pub SignedDuration);

pub fn invalid(cause: jiff::Error) -> Problem {
    Problem::new(format!("invalid time: {cause}"))
}

fn zone(is_utc: bool) -> TimeZone {
    if is_utc { TimeZone::UTC } else { TimeZone::system() }
}

/// Formats a moment, given in microseconds since 1970.
pub fn strftime(pattern: &str, micros: i64, is_utc: bool) -> Result<String> {
    format_in(pattern, Timestamp::from_microsecond(micros).map_err(invalid)?, zone(is_utc))
}

fn format_in(pattern: &str, moment: Timestamp, zone: TimeZone) -> Result<String> {
    let pattern = pattern.split("%%").map(|part| part.replace("%f", "%6f")).collect::<Vec<_>>().join("%%");
    let config = Config::new().custom(PosixCustom::new()).lenient(true);
    BrokenDownTime::from(&moment.to_zoned_datetime(zone)).to_string_with_config(&config, pattern).map_err(invalid)
}

impl DateTime {
    pub fn at(micros: i64, is_utc: bool) -> Result<Self> {
        Ok(Self {
            clock: zone(is_utc).to_datetime(Timestamp::from_microsecond(micros).map_err(invalid)?),
            offset: None,
        })
    }

    pub fn parse(text: &str, pattern: &str) -> Result<Self> {
        let text = text
            .strip_suffix('Z')
            .filter(|_| pattern.ends_with("%z"))
            .map_or(text.to_owned(), |rest| format!("{rest}+0000"));
        let parsed = BrokenDownTime::parse(pattern, &text);
        let parsed = parsed.or_else(|_| BrokenDownTime::parse(pattern.replace("%z", "%:z").replace("%Z", "%Q"), &text));
        let parsed = parsed.map_err(|_| Problem::new(format!("the time '{text}' does not match '{pattern}'")))?;
        let (year, month, day) = (parsed.year(), parsed.month(), parsed.day());
        let date =
            parsed.to_date().or_else(|_| civil::Date::new(year.unwrap_or(1900), month.unwrap_or(1), day.unwrap_or(1)));
        Ok(Self {
            clock: date.map_err(invalid)?.to_datetime(parsed.to_time().unwrap_or_default()),
            offset: parsed.offset(),
        })
    }

    fn zone(&self) -> TimeZone {
        self.offset.map_or_else(TimeZone::system, TimeZone::fixed)
    }

    pub fn moment(&self) -> Result<Timestamp> {
        self.zone().to_timestamp(self.clock).map_err(invalid)
    }

    pub fn strftime(&self, pattern: &str) -> Result<String> {
        let pattern =
            if self.offset.is_some() { pattern.to_owned() } else { pattern.replace("%z", "").replace("%Z", "") };
        format_in(&pattern, self.moment()?, self.zone())
    }

    pub fn iso(&self, separator: char) -> String {
        let fraction = if self.clock.subsec_nanosecond() == 0 { "" } else { ".%6f" };
        let offset = self.offset.map_or(String::new(), |offset| {
            let (sign, minutes) = (if offset.is_negative() { '-' } else { '+' }, offset.seconds().abs() / 60);
            format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60)
        });
        format!("{}{separator}{}{offset}", self.clock.date(), self.clock.strftime(&format!("%H:%M:%S{fraction}")))
    }

    fn since(&self, earlier: &Self) -> SignedDuration {
        let seconds = |time: &Self| i64::from(time.offset.map_or(0, Offset::seconds));
        self.clock.duration_since(earlier.clock) - SignedDuration::from_secs(seconds(self) - seconds(earlier))
    }
}

pub fn arithmetic(left: &Value, symbol: &str, right: &Value) -> Option<Value> {
    let time = |value: &Value| value.downcast_object_ref::<DateTime>().copied();
    let duration = |value: &Value| value.downcast_object_ref::<Duration>().map(|duration| duration.0);
    if let (Some(later), "-", Some(earlier)) = (time(left), symbol, time(right)) {
        return Some(Value::from_object(Duration(later.since(&earlier))));
    }
    let change = match symbol {
        "+" => duration(right)?,
        "-" => duration(right)?.checked_neg()?,
        _ => return None,
    };
    Some(match time(left) {
        Some(time) => Value::from_object(DateTime { clock: time.clock.checked_add(change).ok()?, ..time }),
        None => Value::from_object(Duration(duration(left)?.checked_add(change)?)),
    })
}

pub fn compare(left: &Value, right: &Value) -> Option<Ordering> {
    let difference = arithmetic(left, "-", right).filter(|_| super::type_name(left) == super::type_name(right))?;
    Some(difference.downcast_object_ref::<Duration>()?.0.cmp(&SignedDuration::ZERO))
}

impl Object for DateTime {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        Some(match key.as_str()? {
            "year" => self.clock.year().into(),
            "month" => self.clock.month().into(),
            "day" => self.clock.day().into(),
            "hour" => self.clock.hour().into(),
            "minute" => self.clock.minute().into(),
            "second" => self.clock.second().into(),
            "microsecond" => (self.clock.subsec_nanosecond() / 1000).into(),
            _ => return None,
        })
    }

    fn custom_cmp(self: &Arc<Self>, other: &DynObject) -> Option<Ordering> {
        Some(self.since(other.downcast_ref()?).cmp(&SignedDuration::ZERO))
    }

    fn render(self: &Arc<Self>, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.iso(' '))
    }
}

impl Duration {
    /// Days, seconds and microseconds. Only the days can be negative.
    fn parts(&self) -> [i128; 3] {
        let (micros, rest) = (self.0.as_micros(), self.0.as_micros().rem_euclid(MICROS_A_DAY));
        [micros.div_euclid(MICROS_A_DAY), rest / 1_000_000, rest % 1_000_000]
    }
}

impl Object for Duration {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let index = ["days", "seconds", "microseconds"].iter().position(|name| key.as_str() == Some(name))?;
        Some(super::from_integer(self.parts()[index]))
    }

    fn custom_cmp(self: &Arc<Self>, other: &DynObject) -> Option<Ordering> {
        Some(self.0.cmp(&other.downcast_ref::<Self>()?.0))
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [days, seconds, micros] = self.parts();
        if days != 0 {
            write!(formatter, "{days} day{}, ", if days.abs() == 1 { "" } else { "s" })?;
        }
        write!(formatter, "{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
        if micros == 0 { Ok(()) } else { write!(formatter, ".{micros:06}") }
    }
}
