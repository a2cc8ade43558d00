//! JMESPath's functions.

use jmespath::ast::Ast;
use minijinja::Value;

use super::search::search;
use crate::problem::Result;
use crate::template::library::call::{fail, list, try_list};
use crate::template::library::filters::numbers;
use crate::template::library::methods::text::join;
use crate::template::value::json::Layout;
use crate::template::value::{self, Map, operators};

pub fn call(name: &str, arguments: &[Ast], current: &Value) -> Result<Value> {
    let evaluate = |argument: &Ast| value::defined(&search(argument, current)?).cloned();
    let found = match (name, arguments) {
        ("map", [Ast::Expref { ast, .. }, items]) => {
            items_of(&evaluate(items)?).and_then(|items| try_list(items.iter().map(|item| search(ast, item))))
        }
        ("sort_by" | "min_by" | "max_by", [items, Ast::Expref { ast, .. }]) => {
            by_order(&name[..name.len() - "_by".len()], &evaluate(items)?, |item| search(ast, item))
        }
        _ => of_values(name, &arguments.iter().map(evaluate).collect::<Result<Vec<_>>>()?),
    };
    found.map_err(|mut problem| {
        problem.message = format!("{name}(): {}", problem.message);
        problem
    })
}

fn of_values(name: &str, arguments: &[Value]) -> Result<Value> {
    Ok(match (name, arguments) {
        ("abs", [given]) if number(given)? < 0.0 => operators::binary(&0.into(), "-", given)?,
        ("abs", [given]) => given.clone(),
        ("ceil" | "floor", [whole]) if whole.is_integer() => whole.clone(),
        ("ceil", [given]) => value::from_integer(number(given)?.ceil() as i128),
        ("floor", [given]) => value::from_integer(number(given)?.floor() as i128),
        ("sum", [items]) => sum(&items_of(items)?)?,
        ("avg", [items]) => match &items_of(items)?[..] {
            [] => ().into(),
            items => operators::binary(&sum(items)?, "/", &items.len().into())?,
        },
        ("sort" | "min" | "max", [items]) => by_order(name, items, |item| Ok(item.clone()))?,
        ("contains", [map, _]) if value::is_map(map) => return Err(value::expected("text or a list", map)),
        ("contains", [container, wanted]) => operators::contains(container, wanted)?.into(),
        ("starts_with", [whole, start]) => text(whole)?.starts_with(text(start)?).into(),
        ("ends_with", [whole, end]) => text(whole)?.ends_with(text(end)?).into(),
        ("join", [separator, items]) => {
            let items = items_of(items)?;
            items.iter().try_for_each(|item| text(item).map(drop))?;
            join(&items, text(separator)?)?
        }
        ("keys", [map]) if value::is_map(map) => list(value::items(map)?),
        ("keys", [other]) => return Err(value::expected("a map", other)),
        ("values", [map]) => list(value::entries(map)?.into_values()),
        ("merge", [_, ..]) => {
            let maps = arguments.iter().map(value::entries).collect::<Result<Vec<_>>>()?;
            Value::from_object(maps.into_iter().flatten().collect::<Map>())
        }
        ("length", [given]) => value::length(given)?.into(),
        ("not_null", [_, ..]) => arguments.iter().find(|given| !given.is_none()).cloned().into(),
        ("reverse", [given]) => value::slice(given, &[().into(), ().into(), (-1).into()])?,
        ("to_array", [items]) if value::is_list(items) => items.clone(),
        ("to_array", [one]) => list([one.clone()]),
        ("to_number", [given]) if given.is_number() => given.clone(),
        ("to_number", [given]) => {
            let whole = given.as_str().and_then(|text| numbers::parse_integer(text, 10)).map(value::from_integer);
            whole.or_else(|| given.as_str().and(numbers::to_float(given)).map(Value::from)).into()
        }
        ("to_string", [given]) if given.as_str().is_some() => given.clone(),
        ("to_string", [given]) => {
            let (comma, colon) = (",".to_owned(), ":".to_owned());
            Layout { indent: None, comma, colon, sort_keys: false, ascii_only: true }.dump(given)?.into()
        }
        ("type", [given]) => type_name(given).into(),
        _ => return fail("there is no function with this name and these arguments"),
    })
}

/// `sort`, `min` or `max`. Of equal items, the first wins.
fn by_order(name: &str, items: &Value, key: impl Fn(&Value) -> Result<Value>) -> Result<Value> {
    let keyed = |item: Value| match key(&item)? {
        key if key.is_number() || key.as_str().is_some() => Ok((key, item)),
        other => Err(value::expected("numbers or text", &other)),
    };
    let mut pairs = items_of(items)?.into_iter().map(keyed).collect::<Result<Vec<_>>>()?;
    operators::sort(&mut pairs, name == "max")?;
    let mut sorted = pairs.into_iter().map(|(_, item)| item);
    Ok(if name == "sort" { list(sorted) } else { sorted.next().into() })
}

fn sum(items: &[Value]) -> Result<Value> {
    items.iter().try_fold(Value::from(0), |total, item| number(item).and_then(|_| operators::binary(&total, "+", item)))
}

fn type_name(given: &Value) -> &'static str {
    match value::type_name(given) {
        "NoneType" => "null",
        "bool" => "boolean",
        "int" | "float" => "number",
        "list" | "tuple" => "array",
        "dict" => "object",
        _ => "string",
    }
}

fn items_of(given: &Value) -> Result<Vec<Value>> {
    if value::is_list(given) { value::items(given) } else { Err(value::expected("a list", given)) }
}

fn number(given: &Value) -> Result<f64> {
    if given.is_number() { value::float(given) } else { Err(value::expected("a number", given)) }
}

fn text(given: &Value) -> Result<&str> {
    given.as_str().ok_or_else(|| value::expected("text", given))
}
