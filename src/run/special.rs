//! The variables that Ansible defines itself.

use std::path::Path;
use std::sync::Arc;

use minijinja::value::{Enumerator, Object};

use super::hosts::list;
use super::scope::Variables;
use crate::inventory::is_localhost;
use crate::playbook::Setting;
use crate::template::{self, Data, Scope, SharedScope, Value};

/// The ones that `hostvars` lists too.
const OF_HOST: [&str; 14] = [
    "inventory_hostname",
    "inventory_hostname_short",
    "group_names",
    "groups",
    "inventory_dir",
    "inventory_file",
    "playbook_dir",
    "ansible_facts",
    "ansible_check_mode",
    "ansible_diff_mode",
    "ansible_forks",
    "ansible_verbosity",
    "ansible_version",
    "ansible_run_tags",
];
const OF_PLAY: [&str; 8] = [
    "role_name",
    "role_path",
    "role_names",
    "ansible_play_name",
    "ansible_play_hosts",
    "ansible_play_hosts_all",
    "ansible_play_batch",
    "play_hosts",
];

fn path(path: &Path) -> Value {
    path.to_string_lossy().into()
}

impl Variables {
    pub fn special_names(&self) -> impl Iterator<Item = &'static str> {
        OF_HOST.into_iter().chain(OF_PLAY).filter(|name| self.special(name).is_some())
    }

    /// These win over any definition.
    pub fn special(&self, name: &str) -> Option<Value> {
        let (run, options) = (&self.run, self.run.options());
        let host = Some(&self.host.name).filter(|name| !name.is_empty());
        let source = || run.hosts.inventory(|inventory| inventory.hosts.get(&self.host.name)?.file.clone());
        Some(match name {
            "inventory_hostname" => host?.into(),
            "inventory_hostname_short" if host?.parse::<std::net::IpAddr>().is_ok() => host?.into(),
            "inventory_hostname_short" => host?.split('.').next()?.into(),
            "group_names" => run.hosts.inventory(|inventory| {
                list(inventory.groups_of(&self.host.name).into_iter().collect::<std::collections::BTreeSet<_>>())
            }),
            "groups" => run.hosts.groups(),
            "hostvars" => Value::from_object(HostVariables(self.clone())),
            "inventory_file" => path(&source()?),
            "inventory_dir" => path(source()?.parent()?),
            "playbook_dir" => path(&self.frame.play.definition.place.playbook_dir),
            "ansible_facts" => self.facts(),
            "ansible_check_mode" => options.check_mode.into(),
            "ansible_diff_mode" => options.diff.into(),
            "ansible_forks" => options.forks.into(),
            "ansible_verbosity" => options.verbosity.into(),
            "ansible_limit" => options.limit.as_ref()?.into(),
            "ansible_run_tags" if options.tags.only.is_empty() => list(["all"]),
            "ansible_run_tags" => list(&options.tags.only),
            "ansible_skip_tags" => list(&options.tags.skip),
            "ansible_inventory_sources" => list(&options.inventories),
            "ansible_config_file" => run.project.config.file.as_deref().map_or(Value::from(()), path),
            "ansible_version" => template::from_json(
                &serde_json::json!({"string": "2.19.0", "full": "2.19.0", "major": 2, "minor": 19, "revision": 0}),
            ),
            "strictplay_version" => env!("CARGO_PKG_VERSION").into(),
            _ if self.is_host_only => return None,
            _ => return self.special_of_play(name),
        })
    }

    fn special_of_play(&self, name: &str) -> Option<Value> {
        let (play, roles) = (&self.frame.play, &self.frame.roles);
        let parents =
            || roles.split_last().map(|(_, parents)| parents.iter().rev()).filter(|parents| parents.len() > 0);
        Some(match name {
            "role_name" => crate::files::file_name(&roles.last()?.path).into(),
            "ansible_role_name" => roles.last()?.name.as_str().into(),
            "role_path" => path(&roles.last()?.path),
            "ansible_parent_role_names" => list(parents()?.map(|role| &role.name)),
            "ansible_parent_role_paths" => list(parents()?.map(|role| path(&role.path))),
            "ansible_collection_name" => crate::collection::name_of(&roles.last()?.path)?.into(),
            "role_names" | "ansible_role_names" | "ansible_play_role_names" => list(&play.vars.read().role_names),
            "ansible_play_name" => play.name.get()?.into(),
            "ansible_play_hosts_all" => play.members.lock().all.clone(),
            "ansible_play_hosts" => play.members.lock().healthy().0,
            "ansible_play_batch" | "play_hosts" => play.members.lock().healthy().1,
            "ansible_search_path" => list(self.search_path().iter().map(|folder| path(folder))),
            _ => return None,
        })
    }

    /// These count only if nothing defines them.
    pub fn fallback(&self, name: &str) -> Option<Data> {
        let setting = |setting| {
            self.frame.setting(setting).filter(|data| !self.is_host_only && data.as_plain().is_some()).cloned()
        };
        match name {
            "ansible_managed" => {
                Some(Data::plain(self.run.project.config.text("ansible_managed").unwrap_or("Ansible managed")))
            }
            "ansible_playbook_python" => Some(Data::plain(crate::plugins::installation::python())),
            "ansible_python_interpreter" if is_localhost(&self.host.name) => {
                Some(Data::plain(crate::plugins::installation::python()))
            }
            "ansible_host" | "ansible_ssh_host" if !self.is_host_only && !self.host.name.is_empty() => {
                Some(Data::plain(&self.host.name))
            }
            "ansible_connection" => {
                setting(Setting::Connection).or_else(|| (!self.is_host_only).then(|| Data::plain("ssh")))
            }
            "ansible_user" | "ansible_ssh_user" => setting(Setting::RemoteUser),
            "ansible_port" | "ansible_ssh_port" => setting(Setting::Port),
            _ => None,
        }
    }

    fn facts(&self) -> Value {
        if let Some(facts) = &self.host.vars.read().facts_map {
            return facts.clone();
        }
        let mut vars = self.host.vars.write();
        let short =
            |name: &str| name.strip_prefix("ansible_").filter(|short| *short != "local").unwrap_or(name).to_owned();
        let facts = Value::from_pairs(
            vars.facts.iter().filter_map(|(name, fact)| Some((short(name), fact.data.as_plain()?.clone()))),
        );
        vars.facts_map.insert(facts).clone()
    }
}

struct HostVariables(Variables);

impl std::fmt::Debug for HostVariables {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("hostvars")
    }
}

impl Object for HostVariables {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let hosts = &self.0.run.hosts;
        let name = key
            .as_str()
            .filter(|name| is_localhost(name) || hosts.inventory(|inventory| inventory.hosts.contains_key(*name)))?;
        let scope = Variables { is_host_only: true, locals: Default::default(), ..self.0.on(hosts.get(name)) };
        Some(template::scope_value(&(Arc::new(scope) as SharedScope)))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.0.run.hosts.inventory(|inventory| inventory.hosts.keys().map(Value::from).collect()))
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(self.0.run.hosts.inventory(|inventory| inventory.hosts.len()))
    }
}
