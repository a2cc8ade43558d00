//! Lookups. Each takes its terms as positional arguments, and gives a list.

mod files;
mod lists;
mod outside;
mod password;
mod tables;

use minijinja::Value;

use super::call::{as_text, fail, list};
use super::{Arguments, Builtin, Call, Kind};
use crate::problem::Result;
use crate::template::{Data, SharedScope, value};

pub const TABLES: &[&[Builtin]] =
    &[outside::LOOKUPS, lists::LOOKUPS, files::LOOKUPS, password::LOOKUPS, tables::LOOKUPS];

pub fn is_lookup(name: &str) -> bool {
    super::find(Kind::Lookup, name).is_ok()
}

/// The items of `with_<name>: terms`. It renders the terms itself, as `first_found` passes over undefined ones.
pub fn loop_items(lookup: &str, terms: &Data, scope: &SharedScope) -> Result<Vec<Value>> {
    let (lookup, terms) = (super::find(Kind::Lookup, lookup)?, terms.read(scope));
    let positional = if terms.is_none() && lookup.name == "items" { Vec::new() } else { value::one_or_many(&terms)? };
    let items = lookup.apply(scope, &().into(), &Arguments { positional, named: Vec::new() })?;
    value::items(&value::plain(&items)?)
}

/// The functions `lookup` and `query`.
pub(super) fn lookup(call: &Call<'_>, wants_list: bool) -> Result<Value> {
    let lookup = super::find(Kind::Lookup, &call.text("name")?)?;
    let arguments = Arguments { positional: call.rest().to_vec(), named: call.other_named().cloned().collect() };
    let found = match (lookup.apply(call.scope, &().into(), &arguments), &*call.text_or("errors", "strict")?) {
        (Err(problem), "ignore" | "warn") if problem.undefined.is_none() => {
            return Ok(if wants_list { list::<Value>([]) } else { ().into() });
        }
        (found, "strict" | "ignore" | "warn") => found?,
        _ => return fail("`errors` is `strict`, `warn` or `ignore`"),
    };
    if wants_list || value::is_undefined(&found)? {
        return Ok(found);
    }
    match &value::items(&found)?[..] {
        [only] => Ok(only.clone()),
        items if !items.is_empty() && items.iter().all(|item| item.as_str().is_some()) => {
            super::methods::text::join(items, ",")
        }
        _ => Ok(found),
    }
}

/// Runs `find` on the text of each term, and joins the lists that it gives.
fn each_term<T: IntoIterator<Item: Into<Value>>>(call: &Call<'_>, find: impl Fn(&str) -> Result<T>) -> Result<Value> {
    let found = call.rest().iter().map(|term| find(&as_text(term)?)).collect::<Result<Vec<_>>>()?;
    Ok(list(found.into_iter().flatten()))
}

/// Runs `find` on each term of the form `subject name=value ...`. Its call has the subject as input, and the options.
fn each_term_with_options(call: &Call<'_>, find: &Builtin) -> Result<Value> {
    each_term(call, |term| {
        let (mut subject, mut named) = (Vec::new(), call.arguments.named.clone());
        let mut is_quoted = false;
        let ends_word = |own: char| {
            is_quoted ^= own == '"' || own == '\'';
            own.is_whitespace() && !is_quoted
        };
        for word in term.split(ends_word).filter(|word| !word.is_empty()) {
            match word.split_once('=').filter(|(name, _)| crate::template::compile::is_variable_name(name)) {
                Some((name, option)) => named.push((name.to_owned(), option.trim_matches(['"', '\'']).into())),
                None => subject.push(word),
            }
        }
        let found = find.apply(call.scope, &subject.join(" ").into(), &Arguments { positional: Vec::new(), named });
        value::items(&found.map_err(|mut problem| {
            problem.message = problem.message.trim_start_matches(&format!("{}: ", find.name)).to_owned();
            problem
        })?)
    })
}
