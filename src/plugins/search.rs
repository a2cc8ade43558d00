//! The folders in which plugins are sought.
//!
//! As in Ansible, they belong to the process: once a playbook or role is loaded, its plugins are there for all.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use indexmap::{IndexMap, IndexSet};
use parking_lot::RwLock;

use super::installation;
use crate::config::Config;
use crate::{collection, source};

/// Each kind's folder beside a playbook or in a role, which is also its setting, and its folder in a collection.
const KINDS: [(&str, &str); 7] = [
    ("library", "modules"),
    ("module_utils", "module_utils"),
    ("action_plugins", "action"),
    ("callback_plugins", "callback"),
    ("filter_plugins", "filter"),
    ("test_plugins", "test"),
    ("lookup_plugins", "lookup"),
];

#[derive(Default)]
struct Search {
    config: Arc<Config>,
    owners: IndexSet<PathBuf>,
    /// Their plugin folders.
    folders: Vec<PathBuf>,
    collection_roots: IndexSet<PathBuf>,
    /// The source folders of collections, by name.
    checkouts: IndexMap<String, PathBuf>,
}

static SEARCH: LazyLock<RwLock<Search>> = LazyLock::new(RwLock::default);

pub fn configure(config: &Arc<Config>) {
    SEARCH.write().config = Arc::clone(config);
}

pub fn config() -> Arc<Config> {
    Arc::clone(&SEARCH.read().config)
}

/// Adds the plugins of a role, or those beside a playbook.
pub fn add(owner: &Path) {
    let mut search = SEARCH.write();
    if search.owners.insert(owner.to_owned()) {
        search.folders.extend(KINDS.iter().map(|(folder, _)| owner.join(folder)).filter(|path| path.is_dir()));
        search.collection_roots.extend(Some(owner.join("collections")).filter(|path| path.is_dir()));
    }
}

/// The folders for a kind of plugin, such as `modules` or `filter`, outside collections. The best is first.
pub fn folders(kind: &str) -> Vec<PathBuf> {
    let Some((name, _)) = KINDS.iter().find(|(_, known)| *known == kind) else { return Vec::new() };
    let search = SEARCH.read();
    let mut configured = search.config.paths(name);
    if configured.is_empty() {
        configured = search.config.standard_folders(&format!("plugins/{kind}"));
    }
    let own = search.folders.iter().filter(|folder| folder.ends_with(name)).cloned();
    own.chain(configured.into_iter().filter(|folder| folder.is_dir())).collect()
}

/// The files in those folders, and in the folders directly under them.
pub fn plugin_files(kind: &str) -> impl Iterator<Item = PathBuf> {
    folders(kind).into_iter().flat_map(|folder| files_in(&folder, 2))
}

/// The shallowest are first.
pub fn files_in(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).max_depth(depth).follow_links(true).sort_by_file_name();
    let entries = entries.into_iter().filter_entry(|entry| entry.file_name() != "__pycache__").flatten();
    let mut found: Vec<_> = entries.filter(|entry| entry.file_type().is_file()).collect();
    found.sort_by_key(walkdir::DirEntry::depth);
    found.into_iter().map(walkdir::DirEntry::into_path).collect()
}

pub fn is_python(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "py")
}

/// The folders that hold an `ansible_collections` folder, apart from Python's own.
pub fn collection_roots() -> Vec<PathBuf> {
    let search = SEARCH.read();
    search.collection_roots.iter().cloned().chain(collection::configured_roots(&search.config)).collect()
}

/// Lets a collection's source folder stand for the installed collection. Python cannot import from it.
pub fn add_checkout(name: String, folder: PathBuf) {
    SEARCH.write().checkouts.insert(name, folder);
}

/// The name of the collection whose source folder holds `path`.
pub fn checkout_round(path: &Path) -> Option<String> {
    SEARCH.read().checkouts.iter().find(|(_, folder)| path.starts_with(folder)).map(|(name, _)| name.clone())
}

/// The folder of `namespace.collection`.
pub fn collection(name: &str) -> Option<PathBuf> {
    if let Some(checkout) = SEARCH.read().checkouts.get(name) {
        return Some(checkout.clone());
    }
    let inside = Path::new("ansible_collections").join(name.replace('.', "/"));
    let roots = collection_roots().into_iter().chain(installation::collection_roots());
    roots.map(|root| root.join(&inside)).find(|path| path.is_dir())
}

/// A warning for each callback plugin that Ansible would load.
pub fn unsupported_callbacks() -> Vec<String> {
    let callbacks = plugin_files("callback").filter(|path| is_python(path) && !path.ends_with("__init__.py"));
    callbacks
        .map(|path| format!("the callback plugin {} is not supported, and is not called", source::display(&path)))
        .collect()
}
