//! The `-e` flag.

use crate::files::{self, Files};
use crate::key_value;
use crate::problem::{Problem, Result};
use crate::source::Source;
use crate::vars::Vars;
use crate::yaml::Node;

pub fn parse(values: &[String], files: &Files) -> Result<Vars> {
    let mut vars = Vars::default();
    for value in values.iter().map(|value| value.trim()) {
        if let Some(path) = value.strip_prefix('@') {
            vars.extend(&files.variables(&files::expand_home(path), true)?.vars);
        } else if value.starts_with(['{', '[']) && !value.starts_with("{{") {
            let (node, duplicates) = files.parse(&Source::new("-e", value.to_owned()), false)?;
            duplicates.into_iter().next().map_or(Ok(()), Err)?;
            vars.extend(&Vars::from_node(&node, "-e")?);
        } else {
            vars.extend(&pairs(value, files)?);
        }
    }
    Ok(vars)
}

fn pairs(text: &str, files: &Files) -> Result<Vars> {
    let (source, (pairs, stray)) = (Source::new("-e", text.to_owned()), key_value::split(text, |_| true));
    let entries =
        pairs.iter().map(|pair| (pair.name.as_str(), Node::scalar(pair.value.as_str(), &source.at(pair.offset))));
    let node = Node::map_of(entries, &source.at(0));
    files.secrets.keep_passwords(&node, false);
    match (pairs.last(), stray.is_empty()) {
        (_, true) => Vars::from_node(&node, "-e"),
        (Some(pair), _) if crate::vars::is_password_name(&pair.name) => {
            Err(Problem::new(format!("-e: the value of `{}` is followed by stray words", pair.name))
                .hint("quote a value that holds spaces"))
        }
        (Some(pair), _) => Err(Problem::new(format!("-e: `{stray}` is not a `name=value` pair"))
            .hint(format!("quote a value that holds spaces: -e \"{}='{} {stray}'\"", pair.name, pair.value))),
        (None, _) => Err(Problem::new(format!("-e: `{stray}` is not a `name=value` pair"))
            .hint(format!("to read a file, write -e @{stray}"))),
    }
}
