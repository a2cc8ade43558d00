//! Follows a plugin's name through the redirects of ansible-core and of collections.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use parking_lot::Mutex;

use super::{installation, search};
use crate::source::Source;
use crate::yaml::{self, Node};

pub const CORE: &str = "ansible.builtin";
const MOST_REDIRECTS: usize = 16;

/// A name in a collection. ansible-core counts as one.
#[derive(Debug, Clone)]
pub struct Name {
    pub collection: String,
    pub short: String,
}

impl Name {
    /// A name without a collection is ansible-core's.
    pub fn parse(name: &str) -> Self {
        let (collection, short) = match name.splitn(3, '.').collect::<Vec<_>>()[..] {
            ["ansible", "legacy", short] => (CORE.to_owned(), short),
            [namespace, collection, short] => (format!("{namespace}.{collection}"), short),
            _ => (CORE.to_owned(), name),
        };
        Self { collection, short: short.to_owned() }
    }

    /// A name as this one's collection spells it, where a short one is its own.
    fn beside(&self, name: &str) -> Self {
        if name.contains('.') { Self::parse(name) } else { Self { short: name.to_owned(), ..self.clone() } }
    }

    pub fn full(&self) -> String {
        format!("{}.{}", self.collection, self.short)
    }

    /// The collection's folder, if it is installed.
    pub fn root(&self) -> Option<PathBuf> {
        if self.collection == CORE {
            Some(installation::find()?.package.clone())
        } else {
            search::collection(&self.collection)
        }
    }

    /// Where its collection keeps plugins of a kind.
    pub fn folder(&self, kind: &str) -> Option<PathBuf> {
        let plugins = if self.collection == CORE && kind == "modules" { "" } else { "plugins" };
        Some(self.root()?.join(plugins).join(kind))
    }

    /// Its file, if it is written in Python.
    pub fn file(&self, kind: &str) -> Option<PathBuf> {
        Some(self.folder(kind)?.join(format!("{}.py", self.short.replace('.', "/")))).filter(|path| path.is_file())
    }

    /// What the collection's routing table says about it.
    pub fn route(&self, kind: &str) -> Option<Node> {
        table(self)?.get("plugin_routing")?.get(kind)?.get(&self.short).cloned()
    }

    /// This name, and then each that it is redirected to.
    pub fn redirects(self, kind: &str) -> impl Iterator<Item = Self> {
        let next = move |name: &Self| Some(Self::parse(name.route(kind)?.get("redirect")?.as_str()?));
        std::iter::successors(Some(self), next).take(MOST_REDIRECTS)
    }
}

fn table(name: &Name) -> Option<Node> {
    static TABLES: LazyLock<Mutex<HashMap<PathBuf, Option<Node>>>> = LazyLock::new(Mutex::default);
    let file = if name.collection == CORE { "config/ansible_builtin_runtime.yml" } else { "meta/runtime.yml" };
    let read = |path: &PathBuf| yaml::parse(&Source::read(path).ok()?).ok()?.documents.pop();
    TABLES.lock().entry(name.root()?.join(file)).or_insert_with_key(read).clone()
}

/// Whether a module is in a group of `module_defaults`, written as `namespace.collection.group`.
pub fn is_in_group(module: &str, group: &str) -> bool {
    let (mut groups, mut seen) = (vec![Name::parse(group)], HashSet::new());
    while let Some(group) = groups.pop() {
        let table = table(&group).filter(|_| seen.insert(group.full()));
        let members = table.as_ref().and_then(|table| table.get("action_groups")?.get(&group.short));
        for member in members.into_iter().flat_map(Node::one_or_many) {
            if member.as_str().is_some_and(|member| group.beside(member).full() == module) {
                return true;
            }
            let others = member.get("metadata").and_then(|metadata| metadata.get("extend_group"));
            let others = others.into_iter().flat_map(Node::one_or_many).filter_map(Node::as_str);
            groups.extend(others.map(|other| group.beside(other)));
        }
    }
    false
}

/// Whether `name` is the module with this full name, or is redirected to it.
pub fn leads_to(name: &str, module: &str) -> bool {
    Name::parse(name).redirects("modules").any(|name| name.full() == module)
}

/// The name as it would be in a `library` or other plugin folder, if it can be there.
pub fn local_name(name: &str) -> Option<&str> {
    Some(name.strip_prefix("ansible.legacy.").unwrap_or(name)).filter(|name| !name.contains(['.', '/']))
}

/// Whether there seems to be a `filter`, `test` or `lookup` plugin of this name.
///
/// Only running a file would tell which filters and tests it has, so one that mentions the name counts, as
/// does one whose table is elsewhere.
pub fn has_template_plugin(kind: &str, name: &str) -> bool {
    let offers = |path: &Path, name: &str| match kind {
        _ if !search::is_python(path) => false,
        "lookup" => path.file_stem().is_some_and(|stem| stem == name),
        _ => std::fs::read(path).is_ok_and(|text| {
            let code = String::from_utf8_lossy(&text);
            mentions(&code, name) || has_imported_table(&code, kind)
        }),
    };
    if local_name(name).is_some_and(|name| search::plugin_files(kind).any(|path| offers(&path, name))) {
        return true;
    }
    // ansible-core's own are all built in.
    let last = Name::parse(name).redirects(kind).last().filter(|name| name.collection != CORE);
    last.is_some_and(|name| {
        let short = name.short.rsplit('.').next().unwrap_or_default();
        name.folder(kind).is_some_and(|folder| search::files_in(&folder, 2).iter().any(|path| offers(path, short)))
    })
}

/// Whether the method that lists a plugin's filters or tests returns something that the file imports.
fn has_imported_table(code: &str, kind: &str) -> bool {
    let returned = || {
        words(code.split_once(&format!("def {kind}s("))?.1.split_once("return ")?.1)
            .next()
            .filter(|word| !word.is_empty())
    };
    let mut imported = code.lines().filter_map(|line| line.split_once("import ")).flat_map(|(_, names)| words(names));
    returned().is_some_and(|table| imported.any(|name| name == table))
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|character| !is_word(character))
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Whether Python code has `name` in quotes, as a function or as a keyword argument.
fn mentions(code: &str, name: &str) -> bool {
    code.match_indices(name).any(|(at, _)| {
        let (before, after) = (&code[..at], &code[at + name.len()..]);
        before.ends_with(['"', '\'']) && after.starts_with(['"', '\''])
            || before.ends_with("def ") && after.starts_with('(')
            || !before.ends_with(is_word) && after.starts_with('=')
    })
}
