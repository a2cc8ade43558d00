use std::cmp::Ordering;

use indexmap::{IndexMap, IndexSet};
use minijinja::Value;

use crate::problem::Result;
use crate::template::library::call::{fail, list, try_list};
use crate::template::library::random::Random;
use crate::template::library::{Builtin, Call, define, methods, version};
use crate::template::value::{self, operators};

pub const FILTERS: &[Builtin] = &[
    define("length", "", |call| value::length(call.input).map(Value::from)),
    define("count", "", |call| value::length(call.input).map(Value::from)),
    define("list", "", |call| match call.input.downcast_object_ref::<Vec<Value>>() {
        Some(_) => Ok(call.input.clone()),
        None => call.items().map(list),
    }),
    define("join", "d attribute", |call| methods::text::join(&attributes(call)?, &call.text_or("d", "")?)),
    define("first", "", |call| end(call, 0)),
    define("last", "", |call| end(call, -1)),
    define("unique", "case_sensitive attribute", |call| {
        let mut seen = IndexSet::new();
        Ok(list(keyed(call)?.into_iter().filter_map(|(key, item)| seen.insert(key).then_some(item))))
    }),
    define("sort", "reverse case_sensitive attribute", |call| {
        Ok(list(sorted(call)?.into_iter().map(|(_, item)| item)))
    }),
    define("version_sort", "reverse", version::sort),
    define("min", "case_sensitive attribute", |call| extreme(call, Ordering::Less)),
    define("max", "case_sensitive attribute", |call| extreme(call, Ordering::Greater)),
    define("sum", "attribute start", sum),
    define("reverse", "", |call| match call.input.as_str() {
        Some(text) => Ok(text.chars().rev().collect::<String>().into()),
        None => Ok(list(call.items()?.into_iter().rev())),
    }),
    define("flatten", "levels skip_nulls", |call| {
        let levels = usize::try_from(call.integer_or("levels", i64::MAX)?).unwrap_or_default();
        flatten(&call.items()?, levels, call.flag_or("skip_nulls", true)).map(list)
    }),
    define("union", "b", |call| sets(call, |a, b| a.union(b).collect())),
    define("intersect", "b", |call| sets(call, |a, b| a.intersection(b).collect())),
    define("difference", "b", |call| sets(call, |a, b| a.difference(b).collect())),
    define("symmetric_difference", "b", |call| sets(call, |a, b| a.symmetric_difference(b).collect())),
    define("groupby", "attribute default case_sensitive", group_by),
    define("batch", "linecount fill_with", |call| {
        let size = call.size_or("linecount", 1)?.max(1);
        Ok(list(call.items()?.chunks(size).map(|chunk| filled(call, chunk, size))))
    }),
    define("slice", "slices fill_with", |call| {
        let (items, count) = (call.items()?, call.size_or("slices", 1)?.max(1));
        let start = |index: usize| index * (items.len() / count) + index.min(items.len() % count);
        Ok(list((0..count).map(|index| filled(call, &items[start(index)..start(index + 1)], items.len() / count + 1))))
    }),
    define("random", "start step seed", random),
    define("shuffle", "seed", |call| {
        Random::with(call, |random| {
            let mut items = call.items()?;
            for index in (1..items.len()).rev() {
                items.swap(index, random.below(index + 1)?);
            }
            Ok(list(items))
        })
    }),
];

fn attributes(call: &Call<'_>) -> Result<Vec<Value>> {
    let Some(path) = call.get("attribute") else { return call.items() };
    call.items()?.iter().map(|item| value::path(item, path)).collect()
}

fn end(call: &Call<'_>, index: i64) -> Result<Value> {
    let has_index = call.input.as_str().is_some() || value::is_list(call.input);
    let items = if has_index { call.input.clone() } else { list(call.items()?) };
    Ok(value::get(&items, &index.into()).unwrap_or_else(|| nothing(call)))
}

fn nothing(call: &Call<'_>) -> Value {
    value::absent(format!("`{}` of an empty list", call.name()), None)
}

/// A value as it is compared: in lower case, unless the call is `case_sensitive`.
pub fn folded(call: &Call<'_>, key: &Value) -> Result<Value> {
    match key.as_str() {
        Some(text) if !call.flag("case_sensitive") => Ok(text.to_lowercase().into()),
        _ => value::plain(key),
    }
}

fn attribute(call: &Call<'_>, item: &Value, path: &Value) -> Result<Value> {
    let found = value::path(item, path)?;
    Ok(if value::is_undefined(&found)? { call.get("default").cloned().unwrap_or(found) } else { found })
}

/// Each item after the key by which it is compared.
fn keyed(call: &Call<'_>) -> Result<Vec<(Value, Value)>> {
    let key = |item: &Value| match call.get("attribute") {
        Some(paths) if let Some(paths) = paths.as_str().filter(|paths| paths.contains(',')) => {
            try_list(paths.split(',').map(|path| folded(call, &attribute(call, item, &path.into())?)))
        }
        Some(path) => folded(call, &attribute(call, item, path)?),
        None => folded(call, item),
    };
    call.items()?.into_iter().map(|item| Ok((key(&item)?, item))).collect()
}

fn sorted(call: &Call<'_>) -> Result<Vec<(Value, Value)>> {
    let mut pairs = keyed(call)?;
    // Inside a list, equal keys are never ordered, so that several None can be sorted.
    pairs.iter_mut().for_each(|(key, _)| *key = list([key.clone()]));
    operators::sort(&mut pairs, call.flag("reverse")).map(|()| pairs)
}

fn extreme(call: &Call<'_>, wanted: Ordering) -> Result<Value> {
    let mut pairs = keyed(call)?.into_iter();
    let Some(mut best) = pairs.next() else { return Ok(nothing(call)) };
    for pair in pairs {
        if operators::compare(&pair.0, &best.0)? == wanted {
            best = pair;
        }
    }
    Ok(best.1)
}

fn sum(call: &Call<'_>) -> Result<Value> {
    let (start, items) = (call.get("start").cloned().unwrap_or_else(|| 0.into()), attributes(call)?);
    if value::is_list(&start) && items.iter().all(value::is_list) {
        return flatten(&[vec![start], items].concat(), 1, false).map(list);
    }
    items.iter().try_fold(start, |total, item| operators::binary(&total, "+", item))
}

pub fn flatten(items: &[Value], levels: usize, skips_nulls: bool) -> Result<Vec<Value>> {
    let mut flat = Vec::with_capacity(items.len());
    let mut open = vec![Vec::from(items).into_iter()];
    while let Some(innermost) = open.last_mut() {
        match innermost.next() {
            None => drop(open.pop()),
            Some(item) if skips_nulls && (item.is_none() || matches!(item.as_str(), Some("None" | "null"))) => {}
            Some(item) if value::is_list(&item) && open.len() <= levels => {
                value::deeper(open.len())?;
                open.push(value::items(&item)?.into_iter());
            }
            Some(item) => flat.push(item),
        }
        value::check_items(flat.len())?;
    }
    Ok(flat)
}

/// Items keep the order in which they first appear.
fn sets(
    call: &Call<'_>,
    pick: for<'a> fn(&'a IndexSet<Value>, &'a IndexSet<Value>) -> Vec<&'a Value>,
) -> Result<Value> {
    let set = |items| value::items(&value::plain(items)?).map(IndexSet::from_iter);
    Ok(list(pick(&set(call.input)?, &set(call.required("b")?)?)))
}

fn group_by(call: &Call<'_>) -> Result<Value> {
    let mut groups: IndexMap<Value, Vec<Value>> = IndexMap::new();
    for (key, item) in sorted(call)? {
        groups.entry(key).or_default().push(item);
    }
    try_list(groups.into_values().map(|items| {
        Ok(Value::from_object(Group([attribute(call, &items[0], call.required("attribute")?)?, list(items)])))
    }))
}

/// A pair whose two items also go by the names `grouper` and `list`.
#[derive(Debug)]
struct Group([Value; 2]);

impl minijinja::value::Object for Group {
    fn repr(self: &std::sync::Arc<Self>) -> minijinja::value::ObjectRepr {
        minijinja::value::ObjectRepr::Seq
    }

    fn get_value(self: &std::sync::Arc<Self>, key: &Value) -> Option<Value> {
        let named = || ["grouper", "list"].iter().position(|name| key.as_str() == Some(name));
        self.0.get(key.as_usize().or_else(named)?).cloned()
    }

    fn enumerate(self: &std::sync::Arc<Self>) -> minijinja::value::Enumerator {
        minijinja::value::Enumerator::Seq(2)
    }
}

fn filled(call: &Call<'_>, items: &[Value], size: usize) -> Value {
    let filling = call.get("fill_with").into_iter().cycle().take(size.saturating_sub(items.len()));
    list(items.iter().chain(filling))
}

fn random(call: &Call<'_>) -> Result<Value> {
    let Some(end) = call.input.as_i64().map(i128::from) else {
        return Random::with(call, |random| random.choose(&call.items()?));
    };
    let (start, step) = (i128::from(call.integer_or("start", 0)?), i128::from(call.integer_or("step", 1)?));
    let step = if step == 0 { 1 } else { step };
    let Ok(count) = usize::try_from((end - start + step - step.signum()) / step) else {
        return fail("the range is empty");
    };
    Random::with(call, |random| Ok(value::from_integer(start + step * random.below(count)? as i128)))
}
