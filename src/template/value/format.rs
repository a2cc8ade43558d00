//! Python's `%` and `str.format`, on minijinja's formatter.

use minijinja::Value;
use minijinja::formatting::{self, FormatStyle};
use minijinja::value::ValueKind;

use super::{check_bytes, float, from_integer, plain, repr, text, type_name};
use crate::problem::Result;

/// Names are looked up in a map that is the last argument.
pub fn format(style: FormatStyle, pattern: &str, arguments: &[Value]) -> Result<String> {
    check_bytes(widest_field(pattern))?;
    let argument = |value: &Value| match value.kind() {
        _ if value.is_kwargs() => Ok(value.clone()),
        ValueKind::Plain => text(value).map(Value::from),
        _ => plain(value),
    };
    let mut arguments = arguments.iter().map(argument).collect::<Result<Vec<_>>>()?;
    let pattern =
        if matches!(style, FormatStyle::Printf) { convert(pattern, &mut arguments)? } else { pattern.to_owned() };
    formatting::format(style, &pattern, &arguments).map_err(|error| super::problem(&error))
}

fn widest_field(pattern: &str) -> usize {
    let widths = pattern.split(['%', '{']).skip(1).filter_map(|field| {
        let field = field.split(|next: char| next.is_alphabetic() || matches!(next, '}' | ' ' | '/')).next()?;
        field.split(|next: char| !next.is_ascii_digit()).filter_map(|digits| digits.parse::<usize>().ok()).max()
    });
    widths.max().unwrap_or_default()
}

/// Makes the conversions that minijinja lacks: `%r`, `%s` of anything, and `%d` of a float.
fn convert(mut pattern: &str, arguments: &mut [Value]) -> Result<String> {
    let (mut converted, mut arguments) = (String::new(), arguments.iter_mut());
    while let Some((before, field)) = pattern.split_once('%')
        && let Some(end) = field.find(|next: char| next.is_ascii_alphabetic() || next == '%' || next == '(')
    {
        let mut letter = &field[end..=end];
        if !matches!(letter, "%" | "(")
            && let Some(argument) = arguments.next()
        {
            match letter {
                "r" => (*argument, letter) = (repr(argument)?.into(), "s"),
                "s" => *argument = text(argument)?.into(),
                "d" | "i" if type_name(argument) == "float" => *argument = from_integer(float(argument)? as i128),
                _ => {}
            }
        }
        converted.extend([before, "%", &field[..end], letter]);
        pattern = &field[end + 1..];
    }
    Ok(converted + pattern)
}
