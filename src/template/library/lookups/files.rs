//! Lookups that find, read or render files.

use std::collections::HashMap;
use std::path::Path;

use indexmap::IndexSet;
use minijinja::Value;

use super::each_term;
use crate::problem::{Problem, Result};
use crate::template::compile::Settings;
use crate::template::file::{candidates, evaluate_file, find_file, not_found};
use crate::template::library::call::list;
use crate::template::library::filters::lists::flatten;
use crate::template::library::filters::{encodings, paths};
use crate::template::library::{Builtin, Call, define};
use crate::template::value;

pub const LOOKUPS: &[Builtin] = &[
    define("file", "* lstrip rstrip", |call| {
        each_term(call, |name| {
            let content = read(call, name)?;
            let Some(text) = content.as_str() else { return Ok([content]) };
            let text = if call.flag("lstrip") { text.trim_start() } else { text };
            Ok([if call.flag_or("rstrip", true) { text.trim_end() } else { text }.into()])
        })
    }),
    define("unvault", "*", |call| each_term(call, |name| Ok([read(call, name)?]))),
    define("template", "* template_vars convert_data jinja2_native **", template),
    define("fileglob", "*", |call| call.draw(|| each_term(call, |pattern| file_glob(call, pattern)))),
    define("first_found", "* files paths skip", first_found).taking_undefined(),
];

/// The content of a file that is sought as `copy` seeks it.
pub fn read(call: &Call<'_>, name: &str) -> Result<Value> {
    let bytes = call.scope.read_file(&find_file(&**call.scope, "files", name)?)?;
    encodings::decode(bytes, &call.text_or("encoding", "utf8")?)
}

fn template(call: &Call<'_>) -> Result<Value> {
    let mut settings = Settings::default();
    for (name, setting) in call.other_named() {
        settings.set(name, value::text(setting)?)?;
    }
    let given = call.get("template_vars").map(value::entries).transpose()?.unwrap_or_default();
    each_term(call, |name| {
        let mut variables: HashMap<_, _> = given.iter().map(|(name, item)| (name.to_string(), item.clone())).collect();
        variables.entry("template_path".to_owned()).or_insert_with(|| name.into());
        Ok([evaluate_file(&find_file(&**call.scope, "templates", name)?, &settings, variables, call.scope)?])
    })
}

/// The matches in the first search folder that has any.
fn file_glob(call: &Call<'_>, pattern: &str) -> Result<Vec<String>> {
    let (folder, name) = paths::split(pattern, &['/']);
    for folder in candidates(&**call.scope, "files", folder) {
        let folder = if folder.is_dir() { glob::Pattern::escape(&folder.to_string_lossy()) } else { continue };
        let found = paths::files(&Path::new(&folder).join(name).to_string_lossy())?;
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Ok(Vec::new())
}

/// The names in a term or an option. Undefined ones are passed over.
fn names(given: Option<&Value>, separators: &[char]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for name in flatten(given.cloned().as_slice(), usize::MAX, true)? {
        if !value::is_undefined(&name)? {
            names.extend(value::text(&name)?.split(separators).filter(|name| !name.is_empty()).map(str::to_owned));
        }
    }
    Ok(names)
}

fn first_found(call: &Call<'_>) -> Result<Value> {
    let (mut skips, mut wanted) = (call.flag("skip"), Vec::new());
    let terms =
        if call.rest().is_empty() { vec![call.get("files").into()] } else { flatten(call.rest(), usize::MAX, true)? };
    for term in terms {
        let option = |name: &str| {
            value::get(&term, &name.into()).filter(|_| value::is_map(&term)).or_else(|| call.get(name).cloned())
        };
        skips |= option("skip").is_some_and(|skip| skip.is_true());
        let files =
            names(if value::is_map(&term) { option("files") } else { Some(term.clone()) }.as_ref(), &[',', ';'])?;
        match &names(option("paths").as_ref(), &[',', ';', ':'])?[..] {
            [] => wanted.extend(files),
            folders => {
                wanted.extend(folders.iter().flat_map(|folder| {
                    files.iter().map(move |file| Path::new(folder).join(file).display().to_string())
                }))
            }
        }
    }
    let folders: &[&str] = match call.scope.module_name() {
        Some(module) if module.contains("template") => &["templates"],
        Some(module) if module.contains("var") => &["vars"],
        Some(_) => &["files", "tasks"],
        None => &["files", "templates", "vars", "tasks"],
    };
    let places_of = |name| folders.iter().flat_map(move |folder| candidates(&**call.scope, folder, name));
    let places = Vec::from_iter(wanted.iter().map(String::as_str).flat_map(places_of).collect::<IndexSet<_>>());
    match places.iter().find(|place| place.exists()) {
        Some(path) => Ok(list([path.to_string_lossy()])),
        None if skips => Ok(list::<Value>([])),
        None if wanted.is_empty() => Err(Problem::new("it was given no name that is defined")),
        None => Err(not_found(&wanted.join("`, `"), &places).hint("add `skip: true` if finding nothing is fine")),
    }
}
