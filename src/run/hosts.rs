//! The hosts of a run, with their variables and their progress.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, RwLock};

use super::notifications::Notifications;
use crate::digest::Digest;
use crate::event::{TaskId, TaskInfo};
use crate::files::{self, Files};
use crate::inventory::Inventory;
use crate::journal::StepId;
use crate::problem::Result;
use crate::template::Value;
use crate::vars::{Layers, Vars};

#[derive(Default)]
pub struct Host {
    /// Empty for the stand-in that renders what belongs to no host, such as a play's `hosts`.
    pub name: Arc<str>,
    pub vars: RwLock<HostVars>,
    pub progress: Mutex<Progress>,
    /// With the generation of the inventory that it was made from.
    from_inventory: Mutex<Option<(u64, Layers)>>,
}

#[derive(Default)]
pub struct HostVars {
    pub facts: Vars,
    /// The same facts as `ansible_facts` holds them.
    pub facts_map: Option<Value>,
    pub has_gathered: bool,
    /// The current play's `vars_files`.
    pub play_files: Layers,
    pub included: Vars,
    /// From `set_fact` and `register`.
    pub set: Vars,
}

#[derive(Default)]
pub struct Progress {
    /// The failed task and its result, for a `rescue`.
    pub failure: Option<(Value, Value)>,
    pub is_unreachable: bool,
    pub has_ended_play: bool,
    pub has_ended_role: bool,
    /// It is cleaning up after a failure that ends the run.
    pub is_on_the_way_out: bool,
    pub notified: Notifications,
    /// The notified handlers that answer a change which no earlier attempt has answered.
    pub owed_handlers: BTreeSet<usize>,
    /// It is running one of those, and so is not repeating what the handler did before.
    pub is_in_owed_handler: bool,
    /// The registered variables that came from the journal, each with its task.
    pub restored_results: HashMap<String, Arc<TaskInfo>>,
    pub completed_roles: HashSet<Digest>,
    pub tasks_not_skipped: usize,
    pub last_finished: TaskId,
    pub occurrences: HashMap<Digest, u32>,
    pub last_shape: Digest,
    pub steps: Vec<StepId>,
}

impl Host {
    pub fn has_failed(&self) -> bool {
        let progress = self.progress.lock();
        progress.failure.is_some() || progress.is_unreachable
    }

    pub fn is_active(&self) -> bool {
        let progress = self.progress.lock();
        progress.failure.is_none() && !progress.is_unreachable && !progress.has_ended_play && !progress.has_ended_role
    }

    pub fn add_facts(&self, facts: impl IntoIterator<Item = (String, Value)>) {
        let mut vars = self.vars.write();
        facts.into_iter().for_each(|(name, value)| vars.facts.set(&name, value));
        vars.facts_map = None;
    }
}

pub fn active(hosts: &[Arc<Host>]) -> Vec<Arc<Host>> {
    hosts.iter().filter(|host| host.is_active()).cloned().collect()
}

pub fn names(hosts: &[Arc<Host>]) -> Vec<Arc<str>> {
    hosts.iter().map(|host| Arc::clone(&host.name)).collect()
}

pub fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
    items.into_iter().map(Into::into).collect::<Vec<Value>>().into()
}

pub struct Hosts {
    view: RwLock<View>,
    states: RwLock<HashMap<Arc<str>, Arc<Host>>>,
    files: Arc<Files>,
    /// The entries of each `group_vars` and `host_vars` folder, by the name that they are for.
    listings: Mutex<HashMap<PathBuf, Arc<HashMap<String, PathBuf>>>>,
    loaded: Mutex<HashMap<PathBuf, Arc<Vars>>>,
}

struct View {
    inventory: Inventory,
    playbook_dir: Option<PathBuf>,
    generation: u64,
    groups: OnceLock<Value>,
}

impl Hosts {
    pub fn new(inventory: Inventory, files: Arc<Files>) -> Self {
        let view = RwLock::new(View { inventory, playbook_dir: None, generation: 0, groups: OnceLock::new() });
        Self { view, files, states: RwLock::default(), listings: Mutex::default(), loaded: Mutex::default() }
    }

    /// The host need not be in the inventory.
    pub fn get(&self, name: &str) -> Arc<Host> {
        if let Some(host) = self.states.read().get(name) {
            return Arc::clone(host);
        }
        Arc::clone(
            self.states
                .write()
                .entry(name.into())
                .or_insert_with_key(|name| Arc::new(Host { name: Arc::clone(name), ..Host::default() })),
        )
    }

    pub fn inventory<T>(&self, read: impl FnOnce(&Inventory) -> T) -> T {
        read(&self.view.read().inventory)
    }

    pub fn change_inventory<T>(&self, change: impl FnOnce(&mut Inventory) -> T) -> T {
        let mut view = self.view.write();
        (view.generation, view.groups) = (view.generation + 1, OnceLock::new());
        change(&mut view.inventory)
    }

    /// Puts a freshly read inventory in place, and forgets what was read from variable folders.
    pub fn refresh(&self, fresh: Inventory) {
        self.change_inventory(|inventory| inventory.replace_keeping_added(fresh));
        self.listings.lock().clear();
        self.loaded.lock().clear();
    }

    pub fn enter_playbook_dir(&self, folder: &Path) {
        let mut view = self.view.write();
        if view.playbook_dir.as_deref() != Some(folder) {
            (view.generation, view.playbook_dir) = (view.generation + 1, Some(folder.to_owned()));
        }
    }

    /// The `groups` variable.
    pub fn groups(&self) -> Value {
        let view = self.view.read();
        let members = |name: &Arc<str>| (Value::from(name), list(view.inventory.hosts_of(name)));
        view.groups.get_or_init(|| Value::from_pairs(view.inventory.groups.keys().map(members))).clone()
    }

    /// What the inventory and the variable folders give a host. A file is read only for a host that needs it.
    pub fn inventory_vars(&self, host: &Host) -> Result<Layers> {
        let view = self.view.read();
        if let Some((_, layers)) =
            host.from_inventory.lock().as_ref().filter(|(generation, _)| *generation == view.generation)
        {
            return Ok(layers.clone());
        }
        let (inventory, mut layers) = (&view.inventory, Layers::default());
        let own_folder = view.playbook_dir.iter().filter(|folder| inventory.folders.last() != Some(folder));
        let folders: Vec<&PathBuf> = inventory.folders.iter().chain(own_folder).collect();
        let groups = inventory.groups_of(&host.name);
        ["all"].iter().chain(&groups).for_each(|group| layers.push(&inventory.groups[*group].vars));
        for names in [&["all"], &groups[..]] {
            for folder in &folders {
                self.push_files(&mut layers, &folder.join("group_vars"), names)?;
            }
        }
        match inventory.hosts.get(&host.name) {
            Some(listed) => layers.push(&listed.vars),
            None if crate::inventory::is_localhost(&host.name) => {
                let mut implicit = Vars::default();
                implicit.set("ansible_connection", "local");
                layers.push(&Arc::new(implicit));
            }
            None => {}
        }
        for folder in &folders {
            self.push_files(&mut layers, &folder.join("host_vars"), &[&host.name])?;
        }
        *host.from_inventory.lock() = Some((view.generation, layers.clone()));
        Ok(layers)
    }

    fn push_files(&self, layers: &mut Layers, folder: &Path, names: &[&str]) -> Result<()> {
        let listing = self.listing(folder)?;
        for path in names.iter().filter_map(|name| listing.get(*name)) {
            let mut loaded = self.loaded.lock();
            if !loaded.contains_key(path) {
                let mut vars = Vars::default();
                for file in files::variable_files(path)? {
                    vars.extend(&self.files.variables(&file, true)?.vars);
                }
                loaded.insert(path.clone(), Arc::new(vars));
            }
            layers.push(&loaded[path]);
        }
        Ok(())
    }

    fn listing(&self, folder: &Path) -> Result<Arc<HashMap<String, PathBuf>>> {
        let mut listings = self.listings.lock();
        if !listings.contains_key(folder) {
            let mut paths = if folder.is_dir() { files::list_folder(folder)? } else { Vec::new() };
            // Of `web`, `web.yml`, `web.yaml` and `web.json`, the first is the one that counts.
            let rank = |path: &PathBuf| {
                files::YAML_EXTENSIONS.iter().position(|known| path.extension().is_some_and(|own| own == *known))
            };
            paths.sort_by_key(|path| std::cmp::Reverse(rank(path)));
            let name = |path: &PathBuf| {
                files::file_name(&if files::has_yaml_extension(path) { path.with_extension("") } else { path.clone() })
                    .to_owned()
            };
            listings.insert(folder.to_owned(), Arc::new(paths.into_iter().map(|path| (name(&path), path)).collect()));
        }
        Ok(Arc::clone(&listings[folder]))
    }
}
