//! Finds things inside installed collections.

use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::files;

/// The configured folders that hold an `ansible_collections` folder, the best first.
pub fn configured_roots(config: &Config) -> Vec<PathBuf> {
    let mut configured = [config.paths("collections_path"), config.paths("collections_paths")].concat();
    if configured.is_empty() {
        configured = ["~/.ansible/collections", "/usr/share/ansible/collections"].map(files::expand_home).into();
    }
    let root = |path: PathBuf| if path.ends_with("ansible_collections") { files::folder_of(&path) } else { path };
    configured.into_iter().map(root).collect()
}

/// The paths at which `namespace.collection.name`, or a short name in one of `searched`, could be.
pub fn find(name: &str, folder: &str, searched: &[String], playbook_dir: &Path, config: &Config) -> Vec<PathBuf> {
    let full_names =
        std::iter::once(name.to_owned()).chain(searched.iter().map(|collection| format!("{collection}.{name}")));
    let inside = |full: String| match full.splitn(3, '.').collect::<Vec<_>>()[..] {
        [namespace, collection, rest] if !name.contains('/') => Some(
            Path::new("ansible_collections").join(namespace).join(collection).join(folder).join(rest.replace('.', "/")),
        ),
        _ => None,
    };
    let everywhere = |inside: PathBuf| {
        let mut roots = [vec![playbook_dir.join("collections")], configured_roots(config)].concat();
        let collection: PathBuf = inside.iter().take(3).collect();
        // A file such as `site.prod.yml` also has two dots, and must not cost a search through Python.
        if !roots.iter().any(|root| root.join(&collection).is_dir()) && !files::has_yaml_extension(Path::new(name)) {
            roots.extend(crate::plugins::installation::collection_roots());
        }
        roots.into_iter().map(move |root| root.join(&inside))
    };
    full_names.filter_map(inside).flat_map(everywhere).collect()
}

/// The `namespace.collection` that `path` is in.
pub fn name_of(path: &Path) -> Option<String> {
    let mut parts = path.iter().skip_while(|part| *part != "ansible_collections").skip(1);
    Some(format!("{}.{}", parts.next()?.to_str()?, parts.next()?.to_str()?))
}
