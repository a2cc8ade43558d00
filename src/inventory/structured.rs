//! Inventories that are YAML, or the JSON that an inventory script prints.

use super::{Inventory, ini};
use crate::problem::{Problem, Result};
use crate::vars::Vars;
use crate::yaml::{Kind, Node};

pub fn read(inventory: &mut Inventory, root: &Node) -> Result<()> {
    if let Some(plugin) = root.get("plugin").filter(|plugin| plugin.as_str().is_some()) {
        return Err(Problem::new("inventory plugins are not supported")
            .at(&plugin.at)
            .hint("export it with `ansible-inventory -i FILE --list --yaml`, or wrap that command in a script"));
    }
    for entry in root.map("an inventory")?.iter().filter(|entry| entry.name() != "_meta") {
        group(inventory, &entry.key.text("a group's name")?, &entry.value)?;
    }
    let host_vars = root.get("_meta").and_then(|meta| meta.get("hostvars"));
    for entry in host_vars.and_then(Node::as_map).unwrap_or_default() {
        if inventory.hosts.contains_key(entry.name()) {
            inventory.add_host(entry.name(), "ungrouped", &Vars::from_node(&entry.value, "a host's variables")?);
        }
    }
    Ok(())
}

fn group(inventory: &mut Inventory, name: &str, node: &Node) -> Result<()> {
    inventory.group(name);
    if node.as_list().is_some() {
        return hosts(inventory, name, node);
    }
    for entry in node.map(&format!("the group `{name}`"))? {
        match entry.name() {
            "vars" => inventory.add_group_vars(name, &Vars::from_node(&entry.value, "`vars`")?),
            "hosts" => hosts(inventory, name, &entry.value)?,
            "children" => {
                for (child, body) in members(&entry.value) {
                    let child_name = child.text("a group's name")?;
                    inventory.add_child(name, &child_name, &child.at)?;
                    body.map_or(Ok(()), |body| group(inventory, &child_name, body))?;
                }
            }
            other => {
                return Err(Problem::new(format!("a group holds `hosts`, `vars` and `children`, but not `{other}`"))
                    .at(&entry.key.at)
                    .suggest(other, ["hosts", "vars", "children"]));
            }
        }
    }
    Ok(())
}

fn hosts(inventory: &mut Inventory, group: &str, node: &Node) -> Result<()> {
    for (host, body) in members(node) {
        let vars = body.map(|body| Vars::from_node(body, "a host's variables")).transpose()?.unwrap_or_default();
        ini::add_hosts(inventory, &host.text("a host's name")?, group, &vars)
            .map_err(|problem| problem.at(&host.at))?;
    }
    Ok(())
}

/// Names with their bodies, from a map, a list or one name alone.
fn members(node: &Node) -> Vec<(&Node, Option<&Node>)> {
    match &node.kind {
        Kind::Map(entries) => entries.iter().map(|entry| (&entry.key, Some(&entry.value))).collect(),
        _ => node.one_or_many().iter().map(|name| (name, None)).collect(),
    }
}
