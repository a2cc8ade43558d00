//! Hosts, their groups, and the variables that the inventory gives them.

mod ini;
mod literal;
mod load;
mod pattern;
mod range;
mod structured;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
pub use pattern::{Selection, glob_as_regex};
pub use range::split_port;

use crate::problem::{Problem, Result};
use crate::source::Position;
use crate::vars::Vars;

#[derive(Debug, Clone)]
pub struct Inventory {
    pub hosts: IndexMap<Arc<str>, Host>,
    pub groups: IndexMap<Arc<str>, Group>,
    /// The folders of the sources, in which `group_vars` and `host_vars` are sought.
    pub folders: Vec<PathBuf>,
}

#[derive(Debug, Clone, Default)]
pub struct Host {
    pub vars: Arc<Vars>,
    /// The groups that name it directly.
    pub groups: IndexSet<Arc<str>>,
    /// The source that named it first.
    pub file: Option<Arc<PathBuf>>,
}

#[derive(Debug, Clone, Default)]
pub struct Group {
    pub vars: Arc<Vars>,
    hosts: IndexSet<Arc<str>>,
    children: IndexSet<Arc<str>>,
    parents: IndexSet<Arc<str>>,
}

impl Default for Inventory {
    fn default() -> Self {
        let groups = ["all", "ungrouped"].map(|name| (name.into(), Group::default())).into();
        Self { hosts: IndexMap::new(), groups, folders: Vec::new() }
    }
}

/// The names by which this machine is known even if the inventory does not list it.
pub fn is_localhost(name: &str) -> bool {
    matches!(name, "localhost" | "127.0.0.1" | "::1")
}

impl Inventory {
    pub fn group(&mut self, name: &str) -> &mut Group {
        self.groups.entry(name.into()).or_default()
    }

    pub fn add_group_vars(&mut self, group: &str, vars: &Vars) {
        Arc::make_mut(&mut self.group(group).vars).extend(vars);
    }

    pub fn add_host(&mut self, name: &str, group: &str, vars: &Vars) {
        let host = self.hosts.entry(name.into()).or_default();
        if !vars.is_empty() {
            Arc::make_mut(&mut host.vars).extend(vars);
        }
        if !matches!(group, "all" | "ungrouped") {
            host.groups.insert(group.into());
        }
        self.group(group).hosts.insert(name.into());
    }

    /// Hosts that no source named were added by the run, and stay.
    pub fn replace_keeping_added(&mut self, fresh: Self) {
        for (name, host) in std::mem::replace(self, fresh).hosts.into_iter().filter(|(_, host)| host.file.is_none()) {
            host.groups
                .iter()
                .map(|group| &**group)
                .chain(["all"])
                .for_each(|group| self.add_host(&name, group, &host.vars));
        }
    }

    pub fn add_child(&mut self, parent: &str, child: &str, at: &Position) -> Result<()> {
        self.group(parent);
        self.group(child);
        if child == "all" || self.ancestors([parent]).contains(child) {
            return Err(Problem::new(format!("the group `{child}` would be inside itself")).at(at));
        }
        self.group(parent).children.insert(child.into());
        if parent != "all" {
            self.group(child).parents.insert(parent.into());
        }
        Ok(())
    }

    /// The groups themselves and all that hold them, apart from `all`.
    fn ancestors<'a>(&'a self, groups: impl IntoIterator<Item = &'a str>) -> IndexSet<&'a str> {
        self.reachable(groups, |group| &group.parents)
    }

    /// Breadth first, as Ansible orders a group's hosts.
    fn reachable<'a>(
        &'a self,
        from: impl IntoIterator<Item = &'a str>,
        next: impl Fn(&Group) -> &IndexSet<Arc<str>>,
    ) -> IndexSet<&'a str> {
        let (mut found, mut visited): (IndexSet<&str>, _) = (from.into_iter().collect(), 0);
        while let Some(name) = found.get_index(visited) {
            found.extend(self.groups.get(*name).into_iter().flat_map(&next).map(|name| &**name));
            visited += 1;
        }
        found
    }

    pub fn hosts_of(&self, group: &str) -> Vec<Arc<str>> {
        let ungrouped = || self.hosts.iter().filter(|(_, host)| host.groups.is_empty()).map(|(name, _)| name);
        let members = |groups: IndexSet<&str>| -> Vec<&Arc<str>> {
            groups.into_iter().filter_map(|name| self.groups.get(name)).flat_map(|group| &group.hosts).collect()
        };
        let hosts: IndexSet<&Arc<str>> = match group {
            "ungrouped" => ungrouped().collect(),
            "all" => {
                let listed = self.groups["all"].children.iter();
                let tops =
                    self.groups.iter().skip(2).filter(|(_, group)| group.parents.is_empty()).map(|(name, _)| name);
                let groups = self.reachable(listed.chain(tops).map(|name| &**name), |group| &group.children);
                self.groups["all"].hosts.iter().chain(ungrouped()).chain(members(groups)).collect()
            }
            _ => members(self.reachable([group], |group| &group.children)).into_iter().collect(),
        };
        hosts.into_iter().cloned().collect()
    }

    /// A host's groups apart from `all`, the one whose variables win last.
    pub fn groups_of(&self, host: &str) -> Vec<&str> {
        let Some(host) = self.hosts.get(host) else { return Vec::new() };
        if host.groups.is_empty() {
            return vec!["ungrouped"];
        }
        let mut groups: Vec<&str> = self.ancestors(host.groups.iter().map(|name| &**name)).into_iter().collect();
        groups.sort_by_cached_key(|name| {
            let priority = self.groups[*name].vars.get("ansible_group_priority").and_then(|data| data.as_plain());
            (self.depth(name), priority.and_then(|value| value.to_string().parse().ok()).unwrap_or(1_i64), *name)
        });
        groups
    }

    /// The longest way up to `all`.
    fn depth(&self, group: &str) -> usize {
        let above = |level: &HashSet<&str>| {
            let parents: HashSet<&str> =
                level.iter().flat_map(|name| &self.groups[*name].parents).map(|name| &**name).collect();
            (!parents.is_empty()).then_some(parents)
        };
        std::iter::successors(Some(HashSet::from([group])), above).count()
    }
}
