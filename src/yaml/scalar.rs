//! The types of unquoted scalars in YAML 1.1.

use minijinja::Value;

/// What an unquoted scalar means. Dates stay text.
pub fn resolve_plain(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::from(()),
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Value::from(true),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Value::from(false),
        ".nan" | ".NaN" | ".NAN" => Value::from(f64::NAN),
        _ => number(text).unwrap_or_else(|| Value::from(text)),
    }
}

fn number(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return None;
    }
    let sign: i8 = if text.starts_with('-') { -1 } else { 1 };
    if let Some(whole) = integer(unsigned).map(|whole| whole * i128::from(sign)) {
        return Some(i64::try_from(whole).map_or(Value::from(whole), Value::from));
    }
    // A sign may not stand directly before the point, except in `.inf`.
    let signed_point = unsigned.len() < text.len() && unsigned.starts_with('.');
    let real = float(unsigned).filter(|real| !signed_point || real.is_infinite())?;
    Some(Value::from(real * f64::from(sign)))
}

fn digits(text: &str, radix: u32) -> Option<i128> {
    let legal = text.chars().all(|digit| digit == '_' || digit.is_digit(radix));
    legal.then(|| i128::from_str_radix(&text.replace('_', ""), radix).ok())?
}

fn integer(text: &str) -> Option<i128> {
    match text.as_bytes() {
        [b'0', b'x', ..] => digits(&text[2..], 16),
        [b'0', b'b', ..] => digits(&text[2..], 2),
        [b'0', ..] => digits(text, 8),
        _ => base_sixty(text),
    }
}

fn base_sixty(text: &str) -> Option<i128> {
    let mut parts = text.split(':');
    let first = digits(parts.next()?, 10)?;
    parts.try_fold(first, |total, part| {
        let place = digits(part, 10).filter(|place| *place < 60 && part.len() <= 2 && !part.contains('_'))?;
        total.checked_mul(60)?.checked_add(place)
    })
}

fn float(text: &str) -> Option<f64> {
    if matches!(text, ".inf" | ".Inf" | ".INF") {
        return Some(f64::INFINITY);
    }
    let (whole, rest) = text.split_once('.')?;
    let (fraction, exponent) = rest.split_once(['e', 'E']).unwrap_or((rest, "+0"));
    let has_digits = !whole.is_empty() || fraction.starts_with(|first: char| first.is_ascii_digit());
    if !has_digits || !exponent.starts_with(['+', '-']) {
        return None;
    }
    let whole = if whole.is_empty() { 0 } else { base_sixty(whole)? };
    format!("{whole}.{}e{exponent}", fraction.replace('_', "")).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_follow_yaml_1_1() {
        for (text, number) in
            [("0644", 420), ("0x1F", 31), ("0b11", 3), ("1_000", 1000), ("1:30", 90), ("-7", -7), ("0", 0)]
        {
            assert_eq!(resolve_plain(text), Value::from(number), "{text}");
        }
        for (text, number) in
            [("4.10", 4.1), (".5", 0.5), ("1.", 1.0), ("1.5e+3", 1500.0), ("-.inf", f64::NEG_INFINITY)]
        {
            assert_eq!(resolve_plain(text), Value::from(number), "{text}");
        }
    }

    #[test]
    fn near_numbers_are_text() {
        for text in
            ["089", "0o17", "1e3", "1.5e3", "1.2.3", "80:80", ".", "-", "10.0.0.1", "2024-01-01", "y", "-.5", "0x"]
        {
            assert_eq!(resolve_plain(text).as_str(), Some(text));
        }
    }
}
