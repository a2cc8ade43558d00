//! Lookups of one value in an INI, properties or CSV file.

use indexmap::IndexMap;
use minijinja::Value;

use super::{each_term_with_options, files};
use crate::problem::{Problem, Result};
use crate::template::library::call::{fail, list, try_list};
use crate::template::library::regex::{compile, gave_up};
use crate::template::library::{Builtin, Call, define};
use crate::template::value;

pub const LOOKUPS: &[Builtin] = &[
    define("ini", "* **", |call| {
        let options = "file section type default re encoding case_sensitive allow_no_value allow_none interpolation";
        each_term_with_options(call, &define("ini", options, ini))
    }),
    define("csvfile", "* **", |call| {
        each_term_with_options(call, &define("csvfile", "file delimiter col keycol default encoding", csv))
    }),
];

fn content(call: &Call<'_>, default_name: &str) -> Result<String> {
    let content = files::read(call, &call.text_or("file", default_name)?)?;
    let text = content.as_str().ok_or_else(|| Problem::new("the file is not UTF-8 text"))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

fn ini(call: &Call<'_>) -> Result<Value> {
    let section =
        if call.text_or("type", "ini")? == "properties" { "".into() } else { call.text_or("section", "global")? };
    let fold = |key: &str| if call.flag("case_sensitive") { key.to_owned() } else { key.to_lowercase() };
    let text = content(call, "ansible.ini")?;
    let (mut own, mut defaults) = (IndexMap::new(), IndexMap::<String, String>::new());
    let (mut current, mut has_section, mut key_indent) = ("", section.is_empty(), usize::MAX);
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with(['#', ';'])) {
        let (indent, line) = (line.len() - line.trim_start().len(), line.trim());
        let entries = if current == section { Some(&mut own) } else { (current == "DEFAULT").then_some(&mut defaults) };
        if indent > key_indent {
            entries.and_then(IndexMap::last_mut).into_iter().for_each(|(_, item)| item.extend(["\n", line]));
        } else if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
            (current, has_section, key_indent) = (name, has_section || name == section, usize::MAX);
        } else {
            let (key, item) = line.split_once(['=', ':']).unwrap_or((line, ""));
            entries.into_iter().for_each(|entries| drop(entries.insert(fold(key.trim()), item.trim().to_owned())));
            key_indent = indent;
        }
    }
    if !has_section {
        return fail(format!("the file has no section [{section}]"));
    }
    defaults.extend(own);
    let expand = |item: &str| {
        if call.flag_or("interpolation", true) { interpolate(item, &defaults, 0) } else { Ok(item.to_owned()) }
    };
    if !call.flag("re") {
        let found = defaults.get(&fold(&call.input_text()?)).map(|item| expand(item)).transpose()?;
        return Ok(list([
            found.map_or_else(|| call.given("default").cloned().unwrap_or_else(|| "".into()), Value::from)
        ]));
    }
    let regex = compile(&call.input_text()?, "", (r"\A", ""))?;
    try_list(defaults.iter().filter_map(|(key, item)| match regex.regex().is_match(key) {
        Ok(holds) => holds.then(|| expand(item)),
        Err(cause) => Some(Err(gave_up(cause))),
    }))
}

/// Replaces each `%(key)s` with that key's value, and `%%` with `%`.
fn interpolate(mut text: &str, entries: &IndexMap<String, String>, depth: usize) -> Result<String> {
    let mut out = String::new();
    while let Some((before, after)) = text.split_once('%') {
        out += before;
        text = if let Some((key, rest)) = after.strip_prefix('(').and_then(|inside| inside.split_once(")s")) {
            let item = entries.get(key).ok_or_else(|| Problem::new(format!("the section has no key `{key}`")))?;
            out += &interpolate(item, entries, value::deeper(depth)?)?;
            rest
        } else {
            out.push('%');
            after.strip_prefix('%').unwrap_or(after)
        };
        value::check_bytes(out.len())?;
    }
    Ok(out + text)
}

fn csv(call: &Call<'_>) -> Result<Value> {
    let delimiter = match call.text_or("delimiter", "TAB")?.as_bytes() {
        b"TAB" | b"\\t" => b'\t',
        [only] => *only,
        _ => return fail("the delimiter must be one character, or TAB"),
    };
    let (text, key) = (content(call, "ansible.csv")?, call.input_text()?);
    let (column, key_column) = (call.size_or("col", 1)?, call.size_or("keycol", 0)?);
    for row in csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes())
        .records()
    {
        let row = row.map_err(|cause| Problem::new(format!("the file is not CSV: {cause}")))?;
        if row.get(key_column) == Some(&key) {
            return row
                .get(column)
                .map_or_else(|| fail(format!("the row has no column {column}")), |cell| Ok(list([cell])));
        }
    }
    call.get("default").map_or(Ok(Vec::new()), value::one_or_many).map(list)
}
