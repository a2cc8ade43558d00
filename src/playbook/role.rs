//! Roles, and the places that call them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::builtin::IncludeRole;
use super::{Keywords, Loader, Place, Steps};
use crate::digest::Digest;
use crate::files;
use crate::problem::{Problem, Result};
use crate::source::{self, Position};
use crate::template::Data;
use crate::vars::Vars;
use crate::yaml::{Entry, Kind, Node};

#[derive(Debug)]
pub struct Role {
    pub name: String,
    pub path: Arc<Path>,
    /// The `tasks_from` and the like that it was read with.
    pub variant: String,
    pub defaults: Arc<Vars>,
    pub vars: Arc<Vars>,
    pub dependencies: Vec<Arc<RoleCall>>,
    /// The check of its argument spec, if it has one.
    pub validation: Steps,
    pub tasks: Steps,
    pub handlers: Steps,
    allow_duplicates: bool,
}

#[derive(Debug)]
pub struct RoleCall {
    pub at: Position,
    pub role: Arc<Role>,
    pub keywords: Keywords,
    /// The inline variables of an entry in `roles` or `dependencies`.
    pub parameters: Arc<Vars>,
    pub is_public: bool,
    pub validates: bool,
    /// Calls with the same identity are the same role, run with the same parameters.
    pub identity: Digest,
    pub allows_duplicates: bool,
}

impl RoleCall {
    /// The call of an `import_role` or `include_role`.
    pub fn of_task(at: Position, role: Arc<Role>, keywords: Keywords, wanted: &IncludeRole) -> Self {
        let (identity, allows_duplicates) = (role.identity(&[]), wanted.allow_duplicates.unwrap_or(true));
        let (is_public, validates) = (wanted.public.unwrap_or(true), wanted.rolespec_validate.unwrap_or(true));
        Self { at, role, keywords, parameters: Arc::default(), is_public, validates, identity, allows_duplicates }
    }

    /// This call's dependencies at any depth, each before what needs it, and then this call.
    pub fn with_dependencies(&self) -> Vec<&Self> {
        self.role.dependencies.iter().flat_map(|call| call.with_dependencies()).chain([self]).collect()
    }
}

impl Role {
    fn identity(&self, entries: &[&Entry]) -> Digest {
        let given = entries.iter().flat_map(|entry| [entry.key.to_value(), entry.value.to_value()]);
        let own = [self.path.to_string_lossy().into(), self.variant.as_str().into()];
        Digest::of_values(&own.into_iter().chain(given).collect::<Vec<_>>())
    }
}

impl Loader {
    /// The entries of a play's `roles` or a role's `dependencies`.
    pub(super) fn role_calls(&mut self, list: Option<&Node>, place: &Place) -> Vec<Arc<RoleCall>> {
        let items = list.and_then(|list| self.report(list.list("a list of roles"))).unwrap_or_default();
        let read = |item: &Node| {
            let call = self.role_call(item, place).map_err(|problem| problem.at(&item.at));
            self.report(call).map(Arc::new)
        };
        items.iter().filter_map(read).collect()
    }

    fn role_call(&mut self, node: &Node, place: &Place) -> Result<RoleCall> {
        let entries = node.as_map().unwrap_or_default();
        let name = if node.as_map().is_some() { node.get("role").or(node.get("name")) } else { Some(node) };
        let name = name.ok_or_else(|| Problem::new("this entry names no role").hint("add `role: NAME`"))?;
        let place = self.inside(node, place);
        let keywords = self.keywords(entries, &place);
        let others: Vec<&Entry> = entries.iter().filter(|entry| !matches!(entry.name(), "role" | "name")).collect();
        let parameters =
            Arc::new(Vars::from_entries(others.iter().copied().filter(|entry| !Keywords::is_name(entry.name()))));
        let place = place.with_vars(&keywords.vars).with_vars(&parameters);
        let wanted = IncludeRole { name: self.early_text(&Data::new(name), &place)?, ..IncludeRole::default() };
        let role = self.role(&wanted, &place)?;
        let is_distinctive =
            |entry: &&Entry| matches!(entry.name(), "when" | "tags" | "vars") || !Keywords::is_name(entry.name());
        let identity = role.identity(&others.into_iter().filter(is_distinctive).collect::<Vec<_>>());
        let allows_duplicates = role.allow_duplicates;
        Ok(RoleCall {
            at: node.at.clone(),
            role,
            keywords,
            parameters,
            is_public: self.are_roles_public()?,
            validates: true,
            identity,
            allows_duplicates,
        })
    }

    /// The folder of each role that has been read.
    pub fn role_folders(&self) -> impl Iterator<Item = &Path> {
        self.role_folders.iter().map(PathBuf::as_path)
    }

    /// Whether a whole play sees the variables of the roles that it lists or imports.
    pub(super) fn are_roles_public(&self) -> Result<bool> {
        Ok(self.config.flag("private_role_vars")? != Some(true))
    }

    pub(super) fn role(&mut self, wanted: &IncludeRole, place: &Place) -> Result<Arc<Role>> {
        let path = self.find_role(&wanted.name, place)?;
        let parts = [&wanted.tasks_from, &wanted.vars_from, &wanted.defaults_from, &wanted.handlers_from];
        let variant = parts.map(|part| part.as_deref().unwrap_or("main")).join(":");
        let key =
            (path.clone(), format!("{}:{variant}", wanted.name), place.strict, Arc::clone(&place.playbook_dir), None);
        if let Some(known) = self.roles.get(&key) {
            self.problems.extend(known.problems.iter().cloned());
            return Ok(Arc::clone(&known.value));
        }
        let entry = path.join("tasks").join(wanted.tasks_from.as_deref().unwrap_or("main"));
        let (loaded, is_reusable) =
            self.importing(&entry, |loader| loader.apart(|loader| loader.read_role(wanted, &path, variant, place)))?;
        self.problems.extend(loaded.problems.iter().cloned());
        let role = Arc::new(loaded.value?);
        if is_reusable {
            self.roles.insert(key, super::Loaded { value: Arc::clone(&role), problems: loaded.problems });
        }
        Ok(role)
    }

    fn find_role(&self, name: &str, place: &Place) -> Result<PathBuf> {
        let mut configured = self.config.paths("roles_path");
        if configured.is_empty() {
            configured = [self.config.standard_folders("roles"), vec!["/etc/ansible/roles".into()]].concat();
        }
        let siblings = place.role.as_deref().map(files::folder_of);
        let mut folders = vec![place.playbook_dir.join("roles")];
        folders.extend(
            configured
                .into_iter()
                .chain(siblings)
                .chain([place.playbook_dir.to_path_buf(), source::absolute(Path::new("."))]),
        );
        let in_collection = crate::collection::find(name, "roles", &place.collections, &place.playbook_dir);
        // A name may lead out of a folder that does not exist.
        let in_folders = folders.iter().map(|folder| source::absolute(&folder.join(files::expand_home(name))));
        let mut candidates = in_collection.into_iter().chain(in_folders);
        candidates.find(|path| path.is_dir() && !name.is_empty()).map(|path| through_links(&path)).ok_or_else(|| {
            let known: Vec<PathBuf> =
                folders.iter().filter_map(|folder| files::list_folder(folder).ok()).flatten().collect();
            let mut searched: Vec<String> = folders.iter().map(|folder| source::display(folder)).collect();
            searched.dedup();
            let problem = Problem::new(format!("cannot find the role `{name}`")).code("missing-role");
            let mut above = place.playbook_dir.ancestors().map(|folder| folder.join("roles"));
            if let Some(folder) = above.find(|folder| !name.is_empty() && folder.join(name).is_dir()) {
                return problem.hint(format!("add {} to `roles_path` or ANSIBLE_ROLES_PATH", source::display(&folder)));
            }
            problem
                .hint(format!("it was sought in {}", searched.join(", ")))
                .suggest(name, known.iter().map(|path| files::file_name(path)))
        })
    }

    fn read_role(&mut self, wanted: &IncludeRole, path: &Path, variant: String, outer: &Place) -> Result<Role> {
        let part = |folder: &str, from: &Option<String>| match (
            files::find_yaml(&path.join(folder), from.as_deref().unwrap_or("main")),
            from,
        ) {
            (None, Some(from)) if from != "main" => {
                Err(Problem::new(format!("the role `{}` has no {folder}/{from}", wanted.name)))
            }
            (found, _) => Ok(found),
        };
        crate::plugins::search::add(path);
        self.role_folders.insert(path.to_owned());
        let collections = crate::collection::name_of(path).into_iter().collect();
        let place = Place { role: Some(path.into()), folders: Arc::default(), collections, ..outer.clone() };
        let meta = part("meta", &None)?.and_then(|file| self.document(&file, &place));
        let place = meta.as_ref().map_or(place.clone(), |meta| self.inside(meta, &place));
        let defaults = self.role_vars(part("defaults", &wanted.defaults_from)?, &place)?;
        let vars = self.role_vars(part("vars", &wanted.vars_from)?, &place)?;
        let layers = [&defaults].into_iter().chain(outer.vars.lowest_first()).chain([&vars]);
        let place = layers.fold(Place { vars: Default::default(), ..place }, |place, layer| place.with_vars(layer));
        let specs = match files::find_yaml(&path.join("meta"), "argument_specs") {
            Some(file) => self.document(&file, &place),
            None => meta.clone(),
        };
        let entry = wanted.tasks_from.as_deref().unwrap_or("main");
        let validation =
            specs.as_ref().and_then(|specs| validation_task(entry, specs.get("argument_specs")?.get(entry)?));
        let meta_value = |key| meta.as_ref().and_then(|meta| meta.get(key));
        Ok(Role {
            name: full_name(&wanted.name, path),
            path: path.into(),
            dependencies: self.role_calls(meta_value("dependencies"), &place),
            validation: validation.map(|list| self.steps(&list, "an argument spec", &place)).unwrap_or_default(),
            tasks: self.role_steps(part("tasks", &wanted.tasks_from)?, &place),
            handlers: self.role_steps(part("handlers", &wanted.handlers_from)?, &place),
            allow_duplicates: meta_value("allow_duplicates").is_some_and(|allow| allow.to_value().is_true()),
            variant,
            defaults,
            vars,
        })
    }

    fn role_vars(&mut self, path: Option<PathBuf>, place: &Place) -> Result<Arc<Vars>> {
        let mut vars = Vars::default();
        for file in path.map(|path| files::variable_files(&path)).transpose()?.unwrap_or_default() {
            let read = self.files.variables(&file, place.strict);
            self.report(read).inspect(|file| vars.extend(&file.vars));
        }
        Ok(Arc::new(vars))
    }

    fn role_steps(&mut self, path: Option<PathBuf>, place: &Place) -> Steps {
        let Some(loaded) = path.filter(|path| path.is_file()).map(|path| self.task_file(&path, place)) else {
            return Steps::default();
        };
        self.problems.extend(loaded.problems);
        loaded.value
    }
}

/// What a role is called, given the name by which it was found at `path`.
fn full_name(written: &str, path: &Path) -> String {
    match crate::collection::name_of(path) {
        _ if Path::new(written).is_absolute() => files::file_name(path).to_owned(),
        Some(collection) if !written.contains(['.', '/']) => format!("{collection}.{written}"),
        _ => written.to_owned(),
    }
}

/// A list with the one task that checks `spec`.
fn validation_task(entry: &str, spec: &Node) -> Option<Node> {
    let summary =
        spec.get("short_description").and_then(Node::as_str).map(|text| format!(" - {text}")).unwrap_or_default();
    let options = without_documentation(spec.get("options")?);
    let task = [
        ("name", Node::scalar(format!("Validating arguments against arg spec '{entry}'{summary}"), &spec.at)),
        ("validate_argument_spec", Node::map_of([("argument_spec", options)], &spec.at)),
        ("tags", Node::scalar("always", &spec.at)),
    ];
    Some(Node { kind: Kind::List([Node::map_of(task, &spec.at)].into()), at: spec.at.clone() })
}

/// Options without the parts that only document them, whose templates are examples.
fn without_documentation(options: &Node) -> Node {
    let rebuilt = |map: &Node, change: &dyn Fn(&Entry) -> Option<Node>| {
        let changed = |entry: &Entry| Some(Entry { key: entry.key.clone(), value: change(entry)? });
        let kind = map.as_map().map(|entries| Kind::Map(entries.iter().filter_map(changed).collect()));
        Node { kind: kind.unwrap_or_else(|| map.kind.clone()), at: map.at.clone() }
    };
    let attribute = |entry: &Entry| match entry.name() {
        "description" | "default" => None,
        "options" => Some(without_documentation(&entry.value)),
        _ => Some(entry.value.clone()),
    };
    rebuilt(options, &|option| Some(rebuilt(&option.value, &attribute)))
}

/// Repositories link one `roles` folder from many places, and a role is the same by each way. Its own name is kept.
fn through_links(role: &Path) -> PathBuf {
    let role = source::absolute(role);
    files::folder_of(&role).canonicalize().map_or_else(|_| role.clone(), |folder| folder.join(files::file_name(&role)))
}
