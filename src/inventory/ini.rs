//! The INI inventory format.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Inventory, literal, range};
use crate::problem::{Problem, Result};
use crate::secrets::Secrets;
use crate::source::{Position, Source};
use crate::vars::{Vars, is_password_name};
use crate::yaml::{Entry, Node};

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Hosts,
    Vars,
    Children,
}

pub fn read(inventory: &mut Inventory, source: &Arc<Source>, secrets: &Secrets) -> Result<()> {
    let mut declared: HashSet<String> = inventory.groups.keys().map(ToString::to_string).collect();
    let (mut group, mut section, mut mentioned) = ("ungrouped", Section::Hosts, Vec::new());
    let mut offset = 0;
    for whole_line in source.text.split_inclusive('\n') {
        let (line, at) = (whole_line.trim(), source.at(offset + whole_line.len() - whole_line.trim_start().len()));
        offset += whole_line.len();
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        if let Some(header) = header(line).map_err(|problem| problem.at(&at))? {
            (group, section) = header;
            inventory.group(group);
            if section == Section::Vars {
                mentioned.push((group, at));
            } else {
                declared.insert(group.to_owned());
            }
            continue;
        }
        match section {
            Section::Hosts => hosts(inventory, group, line, &at, secrets).map_err(|problem| problem.at(&at))?,
            Section::Vars => inventory.add_group_vars(group, &Vars::from_entries(&[variable(line, &at, secrets)?])),
            Section::Children => {
                let child = without_comment(line);
                inventory.add_child(group, child, &at)?;
                mentioned.push((child, at));
            }
        }
    }
    match mentioned.into_iter().find(|(name, _)| !declared.contains(*name)) {
        None => Ok(()),
        Some((name, at)) => Err(Problem::new(format!("the group `{name}` is not defined"))
            .at(&at)
            .hint(format!("add a `[{name}]` section, which may be empty"))
            .suggest(name, &declared)),
    }
}

fn without_comment(line: &str) -> &str {
    line.split('#').next().unwrap_or(line).trim()
}

fn header(line: &str) -> Result<Option<(&str, Section)>> {
    let Some(opened) = without_comment(line).strip_prefix('[') else { return Ok(None) };
    let Some(inside) = opened.strip_suffix(']') else {
        // A host line can start with an IPv6 address or a range.
        let is_host = opened.split_once(']').is_some_and(|(inside, _)| inside.contains(':'));
        return if is_host { Ok(None) } else { Err(Problem::new("this section header does not end with `]`")) };
    };
    let (group, kind) = inside.split_once(':').unwrap_or((inside, "hosts"));
    let section = match kind {
        "hosts" => Section::Hosts,
        "vars" => Section::Vars,
        "children" => Section::Children,
        _ => {
            return Err(Problem::new(format!("unknown kind of section `:{kind}`")).hint("it is `:vars` or `:children`"));
        }
    };
    if group.is_empty() || group.contains(char::is_whitespace) {
        return Err(Problem::new("a group's name cannot be empty or hold spaces"));
    }
    Ok(Some((group, section)))
}

fn hosts(inventory: &mut Inventory, group: &str, line: &str, at: &Position, secrets: &Secrets) -> Result<()> {
    let words = shlex::split(line).ok_or_else(|| Problem::new("this line has an unclosed quote"))?;
    let Some((pattern, pairs)) = words.split_first() else { return Ok(()) };
    if pattern.ends_with(':') || pattern == "---" || pattern.contains('=') {
        return Err(Problem::new(format!("`{pattern}` is not a host name"))
            .hint("variables go under `[group:vars]`, and a YAML inventory's name ends in .yml"));
    }
    let entries = pairs.iter().map(|pair| variable(pair, at, secrets)).collect::<Result<Vec<_>>>()?;
    add_hosts(inventory, pattern, group, &Vars::from_entries(&entries))
}

/// Adds every host that `pattern` names, with its port.
pub fn add_hosts(inventory: &mut Inventory, pattern: &str, group: &str, vars: &Vars) -> Result<()> {
    let (names, port) = range::expand(pattern)?;
    let mut all = Vars::default();
    port.inspect(|port| all.set("ansible_port", *port));
    all.extend(vars);
    names.iter().for_each(|name| inventory.add_host(name, group, &all));
    Ok(())
}

fn variable(pair: &str, at: &Position, secrets: &Secrets) -> Result<Entry> {
    let (name, value) = pair.split_once('=').ok_or_else(|| {
        Problem::new(format!("expected `name=value`, found `{pair}`")).at(at).hint("quote a value that holds spaces")
    })?;
    let entry = Entry { key: Node::scalar(name.trim(), at), value: literal::parse(value.trim(), at) };
    secrets.keep_passwords(&entry.value, is_password_name(entry.name()));
    Ok(entry)
}
