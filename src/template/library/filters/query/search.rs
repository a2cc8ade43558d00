//! Evaluates a parsed query.
//!
//! The jmespath crate's own evaluator would need all of the input rendered, and sorts the keys of every map.

use std::cmp::Ordering;

use jmespath::ast::{Ast, Comparator};
use minijinja::Value;
use minijinja::value::ValueKind;

use super::functions;
use crate::problem::Result;
use crate::template::library::call::{fail, list, try_list};
use crate::template::value::json::from_json;
use crate::template::value::{self, Map, operators};

pub fn search(query: &Ast, current: &Value) -> Result<Value> {
    if value::is_undefined(current)? {
        return Ok(current.clone());
    }
    let (here, null) = (|query: &Ast| search(query, current), Value::from(()));
    Ok(match query {
        Ast::Identity { .. } => current.clone(),
        Ast::Literal { value, .. } => from_json(&serde_json::to_value(&**value).unwrap_or_default()),
        Ast::Field { name, .. } if value::is_map(current) => value::get(current, &name.into()).unwrap_or(null),
        Ast::Index { idx, .. } if value::is_list(current) => value::get(current, &(*idx).into()).unwrap_or(null),
        Ast::Slice { start, stop, step, .. } if value::is_list(current) => {
            value::slice(current, &[(*start).into(), (*stop).into(), (*step).into()])?
        }
        Ast::Field { .. } | Ast::Index { .. } | Ast::Slice { .. } => null,
        Ast::MultiList { .. } | Ast::MultiHash { .. } if current.is_none() => null,
        Ast::MultiList { elements, .. } => try_list(elements.iter().map(here))?,
        Ast::MultiHash { elements, .. } => {
            let entries = elements.iter().map(|pair| Ok((Value::from(&pair.key), here(&pair.value)?)));
            Value::from_object(entries.collect::<Result<Map>>()?)
        }
        Ast::Subexpr { lhs, rhs, .. } => search(rhs, &here(lhs)?)?,
        Ast::ObjectValues { node, .. } => match value::defined(&here(node)?)? {
            map if value::is_map(map) => list(value::entries(map)?.into_values()),
            _ => null,
        },
        Ast::Flatten { node, .. } => each_item(&here(node)?, |item, found| {
            found.extend(if value::is_list(&item) { value::items(&item)? } else { vec![item] });
            Ok(())
        })?,
        Ast::Projection { lhs, rhs, .. } => each_item(&here(lhs)?, |item, found| {
            found.extend(Some(search(rhs, &item)?).filter(|result| !result.is_none()));
            Ok(())
        })?,
        Ast::Condition { predicate, then, .. } if is_true(&here(predicate)?)? => here(then)?,
        Ast::Condition { .. } => null,
        Ast::Not { node, .. } => (!is_true(&here(node)?)?).into(),
        Ast::And { lhs, rhs, .. } | Ast::Or { lhs, rhs, .. } => match here(lhs)? {
            left if is_true(&left)? == matches!(query, Ast::Or { .. }) => left,
            _ => here(rhs)?,
        },
        Ast::Comparison { comparator, lhs, rhs, .. } => compare(&here(lhs)?, comparator, &here(rhs)?)?.into(),
        Ast::Function { name, args, .. } => functions::call(name, args, current)?,
        Ast::Expref { .. } => return fail("`&` belongs in the arguments of map, sort_by, min_by or max_by"),
    })
}

/// The list that `add` builds from the items of `items`, or null if that is no list.
fn each_item(items: &Value, add: impl Fn(Value, &mut Vec<Value>) -> Result<()>) -> Result<Value> {
    if !value::is_list(value::defined(items)?) {
        return Ok(().into());
    }
    let mut found = Vec::new();
    value::items(items)?.into_iter().try_for_each(|item| add(item, &mut found))?;
    Ok(list(found))
}

/// Unlike in Python, zero is true.
fn is_true(found: &Value) -> Result<bool> {
    Ok(found.is_number() || value::truth(found)?)
}

/// `None` for values that have no order.
fn compare(left: &Value, comparator: &Comparator, right: &Value) -> Result<Option<bool>> {
    let (left, right) = (value::defined(left)?, value::defined(right)?);
    let is_equal = || -> Result<bool> { Ok(left.is_number() == right.is_number() && operators::equal(left, right)?) };
    let has_order = [left, right].iter().all(|side| matches!(side.kind(), ValueKind::Number | ValueKind::String));
    let order = || has_order.then(|| operators::compare(left, right)).transpose();
    Ok(match comparator {
        Comparator::Equal => Some(is_equal()?),
        Comparator::NotEqual => Some(!is_equal()?),
        Comparator::LessThan => order()?.map(Ordering::is_lt),
        Comparator::LessThanEqual => order()?.map(Ordering::is_le),
        Comparator::GreaterThan => order()?.map(Ordering::is_gt),
        Comparator::GreaterThanEqual => order()?.map(Ordering::is_ge),
    })
}
