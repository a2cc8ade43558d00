//! Finds the playbooks, task files and variable files under some paths.

use std::path::{Path, PathBuf};

use crate::files::{self, Files};
use crate::playbook::{Task, builtin};
use crate::problem::{Problem, Result};
use crate::source;
use crate::yaml::Node;

/// Outside the named folders, this many levels and files of a folder are searched for the definitions of variables.
const NEIGHBOURHOOD: (usize, usize) = (8, 10_000);

/// How far above a path the `roles` folder of its project may be.
const LEVELS_TO_ROLES: usize = 4;

const GALAXY_FILE: &str = "galaxy.yml";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Playbook,
    /// An entry is a role's `main`, or a file that was named.
    Tasks {
        is_entry: bool,
    },
    Variables,
    IniInventory,
}

pub struct File {
    pub path: PathBuf,
    pub kind: Kind,
    /// `None` if it cannot be parsed.
    pub node: Option<Node>,
}

#[derive(Default)]
pub struct Tree {
    pub files: Vec<File>,
    /// The folders that were named.
    folders: Vec<PathBuf>,
    /// Every file in which a variable could be defined or read.
    pub neighbours: Vec<PathBuf>,
    /// The name and folder of each collection whose source is among the paths, or round one.
    pub collections: Vec<(String, PathBuf)>,
}

fn files_under(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> {
    let is_visible = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || !(name.starts_with('.') || matches!(&*name, "node_modules" | "site-packages" | "__pycache__"))
    };
    let entries =
        walkdir::WalkDir::new(folder).max_depth(depth).sort_by_file_name().into_iter().filter_entry(is_visible);
    entries.flatten().filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

/// The files under a folder that could define or document a variable.
pub fn text_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    const EXTENSIONS: [&str; 9] = ["yml", "yaml", "json", "j2", "ini", "md", "rst", "example", "sample"];
    let is_text = |path: &PathBuf| path.extension().is_none_or(|own| EXTENSIONS.iter().any(|known| own == *known));
    files_under(folder, NEIGHBOURHOOD.0).take(NEIGHBOURHOOD.1).filter(is_text)
}

/// The top folder of the project that a path is in.
fn project_of(path: &Path) -> Option<&Path> {
    let is_marked = |folder: &&Path| ["ansible.cfg", GALAXY_FILE].iter().any(|name| folder.join(name).is_file());
    let with_roles = || path.ancestors().take(LEVELS_TO_ROLES + 1).find(|folder| folder.join("roles").is_dir());
    path.ancestors().find(is_marked).or_else(with_roles)
}

/// Each file that is named, and the YAML files under each folder that are not data for a task.
pub fn yaml_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = indexmap::IndexSet::new();
    for path in paths.iter().map(|path| source::absolute(path)) {
        match path.is_dir() {
            true => found.extend(files_under(&path, usize::MAX).filter(|file| is_yaml(file) && !is_data(file, &path))),
            false if path.exists() => _ = found.insert(path),
            false => return Err(Problem::new(format!("{} does not exist", source::display(&path)))),
        }
    }
    Ok(found.into_iter().collect())
}

/// The nearest of the folders with a meaning to Ansible that a file is in.
fn part_of(path: &Path) -> Option<&'static str> {
    let parts = ["tasks", "handlers", "defaults", "vars", "group_vars", "host_vars", "files", "templates", "meta"];
    path.ancestors().skip(1).take(4).find_map(|folder| parts.into_iter().find(|name| folder.ends_with(name)))
}

/// Only folders under `top` count, as a project may itself be kept in one that is called `files`.
fn is_data(file: &Path, top: &Path) -> bool {
    matches!(file.strip_prefix(top).ok().and_then(part_of), Some("files" | "templates" | "meta"))
}

fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "yml" || extension == "yaml")
}

fn is_ini_inventory(path: &Path) -> bool {
    match path.extension() {
        Some(extension) => extension == "ini",
        None => ["hosts", "inventory"].iter().any(|start| files::file_name(path).starts_with(start)),
    }
}

fn collection_of(galaxy_file: &Path, files: &Files) -> Option<(String, PathBuf)> {
    let (node, _) = files.yaml(galaxy_file).ok()?;
    let name = format!("{}.{}", node.get("namespace")?.as_str()?, node.get("name")?.as_str()?);
    Some((name, files::folder_of(galaxy_file)))
}

/// Whether a playbook tests a role. Its harness then supplies search paths and environment variables.
pub fn is_test_playbook(path: &Path) -> bool {
    let folder = files::folder_of(path);
    let parent = files::folder_of(&folder);
    [&folder, &parent].iter().any(|folder| folder.ends_with("molecule"))
        || (folder.ends_with("tests") && parent.join("tasks").is_dir())
}

/// The role that a file is part of.
pub fn role_of(path: &Path) -> Option<PathBuf> {
    let is_part =
        |folder: &&Path| ["tasks", "handlers", "defaults", "vars", "meta"].iter().any(|part| folder.ends_with(part));
    let role = path.ancestors().skip(1).find(is_part)?.parent()?;
    let has_main =
        ["tasks", "defaults", "meta"].iter().any(|part| files::find_yaml(&role.join(part), "main").is_some());
    (has_main || role.parent()?.ends_with("roles")).then(|| role.to_owned())
}

impl Tree {
    pub fn under(paths: &[PathBuf], files: &Files) -> Result<Self> {
        let (mut tree, named) = (Self::default(), paths.iter().map(|path| source::absolute(path)).collect::<Vec<_>>());
        let mut around = indexmap::IndexSet::new();
        for path in &named {
            if path.is_dir() {
                let all: Vec<PathBuf> = files_under(path, usize::MAX).collect();
                let inventories = all.iter().filter(|file| is_ini_inventory(file));
                tree.files.extend(inventories.map(|path| File {
                    path: path.clone(),
                    kind: Kind::IniInventory,
                    node: None,
                }));
                tree.neighbours.extend(all);
                tree.folders.push(path.clone());
            } else {
                around.insert(role_of(path).unwrap_or_else(|| files::folder_of(path)));
            }
            around.extend(project_of(path).map(Path::to_owned));
        }
        around.retain(|folder| !tree.holds(folder));
        tree.neighbours.extend(around.iter().flat_map(|folder| text_files(folder)));
        let above = named.iter().flat_map(|path| path.ancestors()).map(|folder| folder.join(GALAXY_FILE));
        let below = tree.neighbours.iter().filter(|file| file.ends_with(GALAXY_FILE)).cloned();
        tree.collections = above.chain(below).filter_map(|file| collection_of(&file, files)).collect();
        for path in yaml_files(paths)? {
            let (node, is_named) = (files.yaml(&path).ok().map(|(node, _)| node), named.contains(&path));
            let kind = classify(&path, node.as_ref(), is_named);
            tree.files.extend(kind.map(|kind| File { path, kind, node }));
        }
        if tree.files.is_empty() {
            return Err(Problem::new("there is no playbook, role or task file to check"));
        }
        Ok(tree)
    }

    /// Whether a path is in one of the folders that were named.
    pub fn holds(&self, path: &Path) -> bool {
        self.folders.iter().any(|folder| path.starts_with(folder))
    }
}

fn classify(path: &Path, node: Option<&Node>, is_named: bool) -> Option<Kind> {
    let items = node.and_then(Node::as_list).unwrap_or_default();
    let is_play = |item: &Node| {
        ["hosts", "import_playbook", "ansible.builtin.import_playbook"].iter().any(|key| item.get(key).is_some())
    };
    let is_task = |item: &Node| {
        let names = || item.as_map().unwrap_or_default().iter().map(|entry| entry.name());
        names().any(|name| name == "block" || builtin::signature(name).is_some())
            && names().filter(|name| !Task::is_keyword(name)).count() <= 1
    };
    let tasks = Kind::Tasks { is_entry: is_named || (path.file_stem()? == "main" && role_of(path).is_some()) };
    let text = || source::read_bytes(path).unwrap_or_default();
    match part_of(path) {
        _ if node.is_none() && !is_named && crate::vault::is_vault(&text()) => None,
        Some("defaults" | "vars" | "group_vars" | "host_vars") if items.is_empty() => Some(Kind::Variables),
        _ if items.iter().any(is_play) => Some(Kind::Playbook),
        Some("tasks" | "handlers") if node.is_none_or(|node| node.as_map().is_none()) => Some(tasks),
        _ if items.iter().any(is_task) => Some(tasks),
        _ if node.is_none()
            && (is_named
                || text()
                    .split(|byte| *byte == b'\n')
                    .any(|line| line.starts_with(b"- hosts:") || line.starts_with(b"  hosts:"))) =>
        {
            Some(Kind::Playbook)
        }
        _ if is_named => Some(if items.is_empty() { Kind::Variables } else { tasks }),
        _ => None,
    }
}
