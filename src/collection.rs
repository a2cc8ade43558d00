//! Finds things inside installed collections.

use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::files;
use crate::plugins::search;

/// The configured folders that hold an `ansible_collections` folder, the best first.
pub fn configured_roots(config: &Config) -> Vec<PathBuf> {
    let mut configured = [config.paths("collections_path"), config.paths("collections_paths")].concat();
    if configured.is_empty() {
        configured = config.standard_folders("collections");
    }
    let root = |path: PathBuf| if path.ends_with("ansible_collections") { files::folder_of(&path) } else { path };
    configured.into_iter().map(root).collect()
}

/// The paths at which `namespace.collection.name`, or a short name in one of `searched`, could be.
pub fn find(name: &str, folder: &str, searched: &[String], playbook_dir: &Path) -> Vec<PathBuf> {
    // A file such as `site.prod.yml` also has two dots, and must not cost a search through Python.
    if name.contains('/') || files::has_yaml_extension(Path::new(name)) {
        return Vec::new();
    }
    let full_names =
        std::iter::once(name.to_owned()).chain(searched.iter().map(|collection| format!("{collection}.{name}")));
    let inside = |full: String| {
        let [namespace, collection, rest] = full.splitn(3, '.').collect::<Vec<_>>()[..] else { return None };
        let beside = playbook_dir.join("collections/ansible_collections").join(namespace).join(collection);
        let root = if beside.is_dir() { beside } else { search::collection(&format!("{namespace}.{collection}"))? };
        Some(root.join(folder).join(rest.replace('.', "/")))
    };
    full_names.filter_map(inside).collect()
}

/// The `namespace.collection` that `path` is in.
pub fn name_of(path: &Path) -> Option<String> {
    let mut parts = path.iter().skip_while(|part| *part != "ansible_collections").skip(1);
    let mut installed = || Some(format!("{}.{}", parts.next()?.to_str()?, parts.next()?.to_str()?));
    installed().or_else(|| search::checkout_round(path))
}
