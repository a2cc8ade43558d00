//! Finds and caches the files that a playbook is made of, and gathers what is wrong with them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::builtin::IncludeRole;
use super::early_scope::EarlyScope;
use super::{Role, Steps};
use crate::config::Config;
use crate::files::{self, Files};
use crate::limits;
use crate::problem::{Problem, Result};
use crate::source::{self, Position};
use crate::template::{self, Data, SharedScope, Value};
use crate::vars::{Layers, Vars};
use crate::yaml::{Kind, Node};

/// Where a part of a playbook stands, as far as that affects how it is read.
#[derive(Debug, Clone)]
pub struct Place {
    pub strict: bool,
    pub playbook_dir: Arc<Path>,
    pub role: Option<Arc<Path>>,
    /// The folders of the files that led here, the innermost first.
    pub folders: Arc<[PathBuf]>,
    /// Collections in which short names are sought.
    pub collections: Arc<[String]>,
    pub(super) vars: Layers,
}

impl Place {
    pub fn new(playbook_dir: &Path) -> Self {
        let (folders, collections, vars) = Default::default();
        Self { strict: true, playbook_dir: playbook_dir.into(), role: None, folders, collections, vars }
    }

    pub(super) fn in_file(&self, file: &Path) -> Self {
        let folder = files::folder_of(file);
        let others = self.folders.iter().filter(|other| **other != folder).cloned();
        Self { folders: std::iter::once(folder.clone()).chain(others).collect(), ..self.clone() }
    }

    pub(super) fn with_vars(&self, vars: &Arc<Vars>) -> Self {
        let mut place = self.clone();
        place.vars.push(vars);
        place
    }

    pub fn find_tasks(&self, name: &str) -> Result<PathBuf> {
        let in_role = self.role.iter().flat_map(|role| [role.join("tasks"), role.to_path_buf()]);
        let outer =
            [self.playbook_dir.to_path_buf(), self.playbook_dir.join("tasks"), strictplay_modules::start_folder()];
        let nearest = self.folders.iter().take(1).cloned();
        let folders = nearest.chain(in_role).chain(self.folders.iter().skip(1).cloned()).chain(outer);
        let found = folders.map(|folder| folder.join(files::expand_home(name))).find(|path| path.is_file());
        found.map(|path| source::absolute(&path)).ok_or_else(|| {
            let nearby = self.folders.first().and_then(|folder| files::list_folder(folder).ok()).unwrap_or_default();
            Problem::new(format!("cannot find the task file `{name}`"))
                .suggest(name, nearby.iter().map(|path| files::file_name(path)))
        })
    }

    /// The first of `names` that exists.
    pub fn find_vars_file(&self, names: &[String]) -> Result<PathBuf> {
        let folders = [self.playbook_dir.join("vars"), self.playbook_dir.to_path_buf()];
        let mut candidates =
            names.iter().flat_map(|name| folders.iter().map(|folder| folder.join(files::expand_home(name))));
        candidates
            .find(|path| path.is_file())
            .ok_or_else(|| Problem::new(format!("cannot find the vars file {}", names.join(" or "))))
    }
}

/// What could be read, and what was wrong with the rest.
#[derive(Debug, Clone)]
pub struct Loaded<T> {
    pub value: T,
    pub problems: Vec<Problem>,
}

/// A file or role, its variant, and the parts of its place that change its meaning.
pub(super) type Key = (PathBuf, String, bool, Arc<Path>, Option<Arc<Path>>);

pub struct Loader {
    pub(super) files: Arc<Files>,
    pub(super) config: Arc<Config>,
    extra_vars: Arc<Vars>,
    only_reads: bool,
    pub(super) problems: Vec<Problem>,
    /// The imports and roles being read, the outermost first.
    open: Vec<PathBuf>,
    /// How many names have needed variables. What used any is not cached.
    early_renders: usize,
    task_files: HashMap<Key, (Option<SystemTime>, Loaded<Steps>)>,
    pub(super) roles: HashMap<Key, Loaded<Arc<Role>>>,
    pub(super) role_folders: HashSet<PathBuf>,
}

impl Loader {
    pub fn new(files: Arc<Files>, config: Arc<Config>, extra_vars: Arc<Vars>) -> Self {
        crate::plugins::search::configure(&config);
        let (problems, open, early_renders, task_files, roles, role_folders) = Default::default();
        Self {
            files,
            config,
            extra_vars,
            only_reads: false,
            problems,
            open,
            early_renders,
            task_files,
            roles,
            role_folders,
        }
    }

    /// A loader that calls no plugin and writes no file for the name of an import.
    pub fn only_reading(self) -> Self {
        Self { only_reads: true, ..self }
    }

    /// Reads a file of tasks. It is read again only if it has changed.
    pub fn task_file(&mut self, path: &Path, place: &Place) -> Loaded<Steps> {
        let key = (path.to_owned(), String::new(), place.strict, Arc::clone(&place.playbook_dir), place.role.clone());
        let modified = path.metadata().and_then(|file| file.modified()).ok();
        if let Some((_, loaded)) = self.task_files.get(&key).filter(|(known, _)| *known == modified) {
            return loaded.clone();
        }
        let (loaded, is_reusable) = self.apart(|loader| {
            let node = loader.document(path, place);
            node.map(|node| loader.steps(&node, "a file of tasks", &place.in_file(path))).unwrap_or_default()
        });
        if is_reusable {
            self.task_files.insert(key, (modified, loaded.clone()));
        }
        loaded
    }

    /// Reads the role of an `include_role`. Fails if there is no such role.
    pub fn included_role(&mut self, wanted: &IncludeRole, place: &Place) -> Result<Loaded<Arc<Role>>> {
        let (Loaded { value, problems }, _) = self.apart(|loader| loader.role(wanted, place));
        Ok(Loaded { value: value?, problems })
    }

    /// Runs `load` with a list of problems of its own, and says whether its result may be cached.
    pub(super) fn apart<T>(&mut self, load: impl FnOnce(&mut Self) -> T) -> (Loaded<T>, bool) {
        let (outer, early_renders) = (std::mem::take(&mut self.problems), self.early_renders);
        let value = load(self);
        (Loaded { value, problems: std::mem::replace(&mut self.problems, outer) }, early_renders == self.early_renders)
    }

    /// Runs `load` for an import, unless that leads round in a circle.
    pub(super) fn importing<T>(&mut self, path: &Path, load: impl FnOnce(&mut Self) -> T) -> Result<T> {
        if self.open.iter().any(|open| open == path) {
            return Err(Problem::new(format!("{} imports itself", source::display(path)))
                .hint("only an include with a `when` may be recursive"));
        }
        if self.open.len() >= limits::INCLUDE_DEPTH {
            return Err(Problem::new(format!("imports are nested past the limit of {}", limits::INCLUDE_DEPTH)));
        }
        self.open.push(path.to_owned());
        let value = load(self);
        self.open.pop();
        Ok(value)
    }

    /// A file's document. Its duplicate keys are reported, except under `strict: false`.
    pub(super) fn document(&mut self, path: &Path, place: &Place) -> Option<Node> {
        let read = self.files.yaml(path);
        let (node, duplicates) = self.report(read)?;
        let is_strict = |problem: &Problem| problem.at.as_ref().is_none_or(|at| is_strict_at(&node, at, place.strict));
        self.problems.extend(duplicates.into_iter().filter(is_strict));
        Some(node)
    }

    pub(super) fn report<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|problem| self.problems.push(problem)).ok()
    }

    /// The place inside a play, role, block or task: its `strict` and `collections` applied.
    pub(super) fn inside(&mut self, node: &Node, place: &Place) -> Place {
        let mut place = place.clone();
        if let Some(strict) = node.get("strict") {
            let value = literal_flag(strict).ok_or_else(|| {
                Problem::new("`strict` must be true or false")
                    .at(&strict.at)
                    .hint("it is read before any variable is known")
            });
            place.strict = self.report(value).unwrap_or(place.strict);
        }
        if let Some(collections) = node.get("collections") {
            let own = collections.one_or_many().iter().filter_map(Node::as_str).map(str::to_owned);
            place.collections = own.chain(place.collections.iter().cloned()).collect();
        }
        place
    }

    pub(super) fn render_early(&mut self, data: &Data, place: &Place) -> Result<Value> {
        if let Some(plain) = data.as_plain() {
            return Ok(plain.clone());
        }
        self.early_renders += 1;
        let mut special = Vars::default();
        special.set("playbook_dir", place.playbook_dir.to_string_lossy());
        place.role.iter().for_each(|role| special.set("role_path", role.to_string_lossy()));
        let layers = place.with_vars(&self.extra_vars).with_vars(&Arc::new(special)).vars;
        let (folder, files) = (place.playbook_dir.to_path_buf(), Arc::clone(&self.files));
        let scope: SharedScope = Arc::new(EarlyScope { layers, folder, files, only_reads: self.only_reads });
        Ok(data.render(&scope)?.unwrap_or_default())
    }

    /// The text of an import's name.
    pub(super) fn early_text(&mut self, data: &Data, place: &Place) -> Result<String> {
        let value = self.render_early(data, place).map_err(|problem| match problem.undefined {
            Some(_) => problem.hint("an import sees only -e, play and role variables; use an include for the others"),
            None => problem,
        })?;
        Ok(template::to_text(&value))
    }
}

pub(super) fn literal_flag(node: &Node) -> Option<bool> {
    strictplay_modules::parameter::parse_bool(&node.as_scalar()?.to_string())
}

/// The innermost `strict` round a position.
fn is_strict_at(node: &Node, at: &Position, outer: bool) -> bool {
    let strict = node.get("strict").and_then(literal_flag).unwrap_or(outer);
    let starts_before = |start: &Node| start.at.offset <= at.offset;
    let child = match &node.kind {
        Kind::List(items) => items.iter().rfind(|item| starts_before(item)),
        Kind::Map(entries) => {
            let before = entries.iter().filter(|entry| starts_before(&entry.key));
            before.max_by_key(|entry| entry.key.at.offset).map(|entry| &entry.value)
        }
        _ => None,
    };
    child.filter(|child| starts_before(child)).map_or(strict, |child| is_strict_at(child, at, strict))
}
