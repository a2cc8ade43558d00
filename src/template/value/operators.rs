//! Python's operators.

use std::borrow::Borrow;
use std::cmp::Ordering;

use minijinja::Value;
use minijinja::formatting::FormatStyle;

use super::text::describe;
use super::{
    check_bytes, check_items, deeper, defined, entries, expected, float, from_integer, get, integer, is_list, is_map,
    items, text, time, tuple,
};
use crate::problem::{Problem, Result};

pub fn binary(left: &Value, symbol: &str, right: &Value) -> Result<Value> {
    let (left, right) = (defined(left)?, defined(right)?);
    Ok(match symbol {
        "==" => equal(left, right)?.into(),
        "!=" => (!equal(left, right)?).into(),
        "<" => compare(left, right)?.is_lt().into(),
        "<=" => compare(left, right)?.is_le().into(),
        ">" => compare(left, right)?.is_gt().into(),
        ">=" => compare(left, right)?.is_ge().into(),
        "in" => contains(right, left)?.into(),
        "~" => join(text(left)?, &text(right)?)?,
        _ if is_numeric(left) && is_numeric(right) => arithmetic(left, symbol, right)?,
        "+" if let (Some(left), Some(right)) = (left.as_str(), right.as_str()) => join(left.to_owned(), right)?,
        "+" if is_list(left) && is_list(right) => {
            let mut all = items(left)?;
            all.extend(items(right)?);
            check_items(all.len())?;
            if left.is_tuple() { tuple(all) } else { all.into() }
        }
        "*" if let Some(repeated) = repeat(left, right).or_else(|| repeat(right, left)) => repeated?,
        "%" if let Some(pattern) = left.as_str() => {
            let arguments = if right.is_tuple() { items(right)? } else { vec![right.clone()] };
            super::format(FormatStyle::Printf, pattern, &arguments)?.into()
        }
        _ => {
            time::arithmetic(left, symbol, right).ok_or_else(|| mismatch(&format!("use `{symbol}` on"), left, right))?
        }
    })
}

pub fn equal(left: &Value, right: &Value) -> Result<bool> {
    equal_at(left, right, 0)
}

fn equal_at(left: &Value, right: &Value, depth: usize) -> Result<bool> {
    let (left, right) = (defined(left)?, defined(right)?);
    let pairs: Vec<(Value, Option<Value>)> = if is_list(left) && is_list(right) {
        if super::length(left)? != super::length(right)? || left.is_tuple() != right.is_tuple() {
            return Ok(false);
        }
        items(left)?.into_iter().zip(items(right)?.into_iter().map(Some)).collect()
    } else if is_map(left) && is_map(right) {
        if left.len() != right.len() {
            return Ok(false);
        }
        entries(left)?.into_iter().map(|(key, item)| (item, get(right, &key))).collect()
    } else if is_numeric(left) && is_numeric(right) {
        return Ok(compare_numbers(left, right)? == Some(Ordering::Equal));
    } else {
        return Ok(left.kind() == right.kind() && left == right);
    };
    for (left, right) in pairs {
        if !right.map_or(Ok(false), |right| equal_at(&left, &right, deeper(depth)?))? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Fails on values of different types.
pub fn compare(left: &Value, right: &Value) -> Result<Ordering> {
    let (left, right) = (defined(left)?, defined(right)?);
    if let (Some(left), Some(right)) = (left.as_str(), right.as_str()) {
        return Ok(left.cmp(right));
    }
    if is_numeric(left) && is_numeric(right) {
        return compare_numbers(left, right)?.ok_or_else(|| Problem::new("cannot compare with NaN"));
    }
    if is_list(left) && is_list(right) {
        let (left, right) = (items(left)?, items(right)?);
        for (left, right) in left.iter().zip(&right) {
            if !equal(left, right)? {
                return compare(left, right);
            }
        }
        return Ok(left.len().cmp(&right.len()));
    }
    time::compare(left, right).ok_or_else(|| mismatch("compare", left, right))
}

/// Sorts by the first of each pair, keeping the order of equals. Fails if any two cannot be compared.
pub fn sort(pairs: &mut Vec<(Value, Value)>, is_reversed: bool) -> Result<()> {
    // A merge sort of our own, as the standard one has no way to stop on an error.
    if pairs.len() < 2 {
        return Ok(());
    }
    let mut second = pairs.split_off(pairs.len() / 2);
    sort(pairs, is_reversed)?;
    sort(&mut second, is_reversed)?;
    let before = if is_reversed { Ordering::Greater } else { Ordering::Less };
    let mut second = second.into_iter().peekable();
    for pair in std::mem::take(pairs) {
        while let Some(next) = second.peek()
            && compare(&next.0, &pair.0)? == before
        {
            pairs.extend(second.next());
        }
        pairs.push(pair);
    }
    pairs.extend(second);
    Ok(())
}

pub fn contains(container: &Value, wanted: &Value) -> Result<bool> {
    if let Some(text) = container.as_str() {
        return Ok(text.contains(wanted.as_str().ok_or_else(|| expected("text to find in text", wanted))?));
    }
    if is_map(container) {
        return Ok(get(container, defined(wanted)?).is_some());
    }
    if !is_list(container) {
        return Err(expected("text, a list or a map to search", container));
    }
    match container.downcast_object_ref::<Vec<Value>>() {
        Some(items) => any_equal(items.iter(), wanted),
        None => any_equal(container.try_iter().into_iter().flatten(), wanted),
    }
}

fn any_equal(items: impl Iterator<Item = impl Borrow<Value>>, wanted: &Value) -> Result<bool> {
    let text = text_of(wanted);
    for item in items {
        let texts = text.zip(text_of(item.borrow()));
        if texts.map_or_else(|| equal(item.borrow(), wanted), |(wanted, item)| Ok(wanted == item))? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Unlike `as_str`, it does not take bytes for text.
fn text_of(value: &Value) -> Option<&str> {
    value.as_str().filter(|_| value.kind() == minijinja::value::ValueKind::String)
}

pub fn is_numeric(value: &Value) -> bool {
    value.is_number() || value.kind() == minijinja::value::ValueKind::Bool
}

fn compare_numbers(left: &Value, right: &Value) -> Result<Option<Ordering>> {
    match (integer(left), integer(right)) {
        (Some(left), Some(right)) => Ok(Some(left.cmp(&right))),
        _ => Ok(float(left)?.partial_cmp(&float(right)?)),
    }
}

fn mismatch(action: &str, left: &Value, right: &Value) -> Problem {
    let problem = Problem::new(format!("cannot {action} {} and {}", describe(left), describe(right)));
    match (describe(left), describe(right)) {
        ("text", "a number") | ("a number", "text") => {
            problem.hint("`| int` makes a number of text, and `~` joins anything as text")
        }
        _ => problem,
    }
}

fn join(left: String, right: &str) -> Result<Value> {
    check_bytes(left.len() + right.len()).map(|()| (left + right).into())
}

fn repeat(value: &Value, times: &Value) -> Option<Result<Value>> {
    let times = usize::try_from(integer(times)?.max(0)).unwrap_or(usize::MAX);
    if let Some(text) = value.as_str() {
        return Some(check_bytes(text.len().saturating_mul(times)).map(|()| text.repeat(times).into()));
    }
    is_list(value).then(|| {
        let items = items(value)?;
        let count = items.len().saturating_mul(times);
        check_items(count).map(|()| items.into_iter().cycle().take(count).collect::<Vec<_>>().into())
    })
}

fn arithmetic(left: &Value, symbol: &str, right: &Value) -> Result<Value> {
    let (a, b) = (float(left)?, float(right)?);
    if b == 0.0 && matches!(symbol, "/" | "//" | "%") {
        return Err(Problem::new("division by zero"));
    }
    if let (Some(a), Some(b)) = (integer(left), integer(right))
        && symbol != "/"
        && (symbol != "**" || b >= 0)
    {
        // Python's remainder has the sign of the divisor.
        let remainder =
            || a.checked_rem(b).map(|rest| if rest != 0 && (rest < 0) != (b < 0) { rest + b } else { rest });
        let result = match symbol {
            "+" => a.checked_add(b),
            "-" => a.checked_sub(b),
            "*" => a.checked_mul(b),
            "%" => remainder(),
            "//" => remainder().and_then(|rest| a.checked_sub(rest)?.checked_div(b)),
            _ => u32::try_from(b).ok().and_then(|power| a.checked_pow(power)),
        };
        return result.map(from_integer).ok_or_else(|| Problem::new("the number is past the limit of 127 bits"));
    }
    let remainder = if a % b != 0.0 && (a < 0.0) != (b < 0.0) { a % b + b } else { a % b };
    Ok(Value::from(match symbol {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        "%" => remainder,
        "//" => ((a - remainder) / b).round(),
        _ => a.powf(b),
    }))
}
