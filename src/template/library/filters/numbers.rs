use minijinja::Value;

use crate::problem::Result;
use crate::template::library::call::fail;
use crate::template::library::{Builtin, Call, define};
use crate::template::value::{self, operators};

const UNITS: &str = "BKMGTPEZY";

pub const FILTERS: &[Builtin] = &[
    define("int", "default base", |call| {
        let base = u32::try_from(call.integer_or("base", 10)?).unwrap_or(u32::MAX);
        let whole = value::integer(call.input).or_else(|| parse_integer(call.input.as_str()?, base));
        let whole =
            whole.or_else(|| to_float(call.input).filter(|number| number.is_finite()).map(|number| number as i128));
        Ok(whole.map(value::from_integer).or_else(|| call.given("default").cloned()).unwrap_or_else(|| 0.into()))
    }),
    define("float", "default", |call| {
        Ok(to_float(call.input)
            .map(Value::from)
            .or_else(|| call.given("default").cloned())
            .unwrap_or_else(|| 0.0.into()))
    }),
    define("abs", "", |call| {
        operators::binary(call.input, "*", &if value::float(call.input)? < 0.0 { -1 } else { 1 }.into())
    }),
    define("round", "precision method", round),
    define("pow", "y", |call| finite(value::float(call.input)?.powf(value::float(call.required("y")?)?))),
    define("root", "base", |call| {
        finite(value::float(call.input)?.powf(1.0 / call.get("base").map_or(Ok(2.0), value::float)?))
    }),
    define("log", "base", |call| {
        let (number, base) = (value::float(call.input)?, call.get("base").map(value::float).transpose()?);
        finite(if base == Some(10.0) { number.log10() } else { number.ln() / base.map_or(1.0, f64::ln) })
    }),
    define("human_readable", "isbits unit", human_readable),
    define("human_to_bytes", "default_unit isbits", human_to_bytes),
    define("filesizeformat", "binary", file_size),
];

pub fn to_float(value: &Value) -> Option<f64> {
    value.as_str().map_or_else(|| value::float(value).ok(), |text| text.trim().replace('_', "").parse().ok())
}

/// Python's `int(text, base)`.
pub fn parse_integer(text: &str, base: u32) -> Option<i128> {
    let text = text.trim().to_lowercase().replace('_', "");
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(&text);
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .find(|(prefix, own)| unsigned.starts_with(prefix) && [0, *own].contains(&base));
    let (digits, base) =
        prefixed.map_or((unsigned, if base == 0 { 10 } else { base }), |(_, base)| (&unsigned[2..], base));
    let number = ((2..=36).contains(&base) && !digits.starts_with(['-', '+']))
        .then(|| i128::from_str_radix(digits, base).ok())??;
    Some(if text.starts_with('-') { -number } else { number })
}

fn finite(number: f64) -> Result<Value> {
    if number.is_finite() { Ok(number.into()) } else { fail("the result is not a real number") }
}

fn round(call: &Call<'_>) -> Result<Value> {
    let (number, precision) = (value::float(call.input)?, call.integer_or("precision", 0)?.clamp(-300, 300));
    let scale = 10_f64.powi(precision as i32);
    Ok(match (&*call.text_or("method", "common")?, usize::try_from(precision)) {
        ("ceil", _) => ((number * scale).ceil() / scale).into(),
        ("floor", _) => ((number * scale).floor() / scale).into(),
        ("common", Ok(_)) if call.input.is_integer() => call.input.clone(),
        ("common", Ok(digits)) => format!("{number:.digits$}").parse().unwrap_or(number).into(),
        ("common", Err(_)) => {
            let rounded = (number * scale).round_ties_even() * 10_f64.powi(-precision as i32);
            if call.input.is_integer() { value::from_integer(rounded as i128) } else { rounded.into() }
        }
        _ => return fail("the method is `common`, `ceil` or `floor`"),
    })
}

fn human_readable(call: &Call<'_>) -> Result<Value> {
    let (size, unit) = (value::float(call.input)?, call.text_or("unit", "")?.to_uppercase());
    let fits = |power: &usize| {
        if unit.is_empty() { size >= 1024_f64.powi(*power as i32) } else { unit.starts_with(&UNITS[*power..=*power]) }
    };
    let power = (1..UNITS.len()).rev().find(fits).unwrap_or_default();
    let word = if call.flag("isbits") { "bits" } else { "Bytes" };
    let suffix = if power == 0 { word.to_owned() } else { [&UNITS[power..=power], &word[..1]].concat() };
    Ok(format!("{:.2} {suffix}", size / 1024_f64.powi(power as i32)).into())
}

fn human_to_bytes(call: &Call<'_>) -> Result<Value> {
    const PREFIXES: [&str; 9] = ["", "kilo", "mega", "giga", "tera", "peta", "exa", "zetta", "yotta"];
    let text = call.input_text()?;
    let (digits, unit) =
        text.split_at(text.find(|next: char| !next.is_ascii_digit() && next != '.').unwrap_or(text.len()));
    let unit = if unit.trim().is_empty() { call.text_or("default_unit", "B")? } else { unit.trim().into() };
    let (letter, word) = if call.flag("isbits") { ("b", "bit") } else { ("B", "byte") };
    let is_unit = |power: &usize| {
        let prefix = &UNITS[*power..=*power];
        unit.eq_ignore_ascii_case(prefix)
            || unit == [prefix, letter].concat()
            || unit.to_lowercase().trim_end_matches('s') == [PREFIXES[*power], word].concat()
    };
    match (digits.parse::<f64>(), (0..UNITS.len()).find(is_unit)) {
        (Ok(number), Some(power)) => {
            Ok(value::from_integer((number * 1024_f64.powi(power as i32)).round_ties_even() as i128))
        }
        _ => fail(format!("'{text}' is not a size such as `10 M{letter}`")),
    }
}

fn file_size(call: &Call<'_>) -> Result<Value> {
    let size = to_float(call.input).ok_or_else(|| value::expected("a number", call.input))?;
    let (base, mark) = if call.flag("binary") { (1024_f64, "iB") } else { (1000.0, "B") };
    Ok(Value::from(match (1..UNITS.len()).rev().find(|power| size >= base.powi(*power as i32)) {
        None if size == 1.0 => "1 Byte".to_owned(),
        None => format!("{} Bytes", size as i64),
        Some(1) if mark == "B" => format!("{:.1} kB", size / base),
        Some(power) => format!("{:.1} {}{mark}", size / base.powi(power as i32), &UNITS[power..=power]),
    }))
}
