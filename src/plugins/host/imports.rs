//! Works out which `module_utils` a Python module needs on the host.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use strictplay_modules::{Error, Result};

use crate::plugins::{installation, search};

/// Python code, by its path under the folder that the host imports from.
pub type Bundle = BTreeMap<String, Arc<str>>;

#[derive(Default)]
pub struct Bundles(Mutex<HashMap<PathBuf, Arc<Bundle>>>);

impl Bundles {
    pub fn of(&self, path: &Path, import_name: &str) -> Result<Arc<Bundle>> {
        let mut bundles = self.0.lock();
        if let Some(bundle) = bundles.get(path) {
            return Ok(Arc::clone(bundle));
        }
        let mut gatherer = Gatherer { folders: search::folders("module_utils"), ..Gatherer::default() };
        if let Some(core) = installation::find().map(|found| found.package.join("module_utils")) {
            // Ansible imports these by computed names.
            for file in
                search::files_in(&core.join("_internal"), usize::MAX).iter().filter(|file| search::is_python(file))
            {
                let inside = file.strip_prefix(&core).unwrap_or(file).with_extension("");
                gatherer.wanted.push(format!("ansible.module_utils.{}", inside.to_string_lossy().replace('/', ".")));
            }
            gatherer.folders.push(core);
        }
        gatherer.wanted.push("ansible.module_utils.basic".to_owned());
        gatherer.add(import_name, path, false)?;
        let bundle = Arc::new(gatherer.finish()?);
        bundles.insert(path.to_owned(), Arc::clone(&bundle));
        Ok(bundle)
    }
}

#[derive(Default)]
struct Gatherer {
    /// Those that make up `ansible.module_utils`.
    folders: Vec<PathBuf>,
    wanted: Vec<String>,
    bundle: Bundle,
}

impl Gatherer {
    fn finish(mut self) -> Result<Bundle> {
        let mut seen = BTreeSet::new();
        while let Some(name) = self.wanted.pop() {
            let name = name.trim_end_matches(".__init__");
            if !seen.insert(name.to_owned()) {
                continue;
            }
            self.wanted.extend(name.rsplit_once('.').map(|(parent, _)| parent.to_owned()));
            let forms = |base: PathBuf| [(base.join("__init__.py"), true), (base.with_extension("py"), false)];
            if let Some((path, is_package)) =
                self.places(name).into_iter().flat_map(forms).find(|(path, _)| path.is_file())
            {
                self.add(name, &path, is_package)?;
            }
        }
        Ok(self.bundle)
    }

    /// Where a dotted name could be, without its extension. Other packages are the host's own business.
    fn places(&self, name: &str) -> Vec<PathBuf> {
        match name.split('.').collect::<Vec<_>>()[..] {
            ["ansible", "module_utils", ref rest @ ..] if !rest.is_empty() => {
                self.folders.iter().map(|folder| folder.join(rest.join("/"))).collect()
            }
            ["ansible_collections", namespace, collection, "plugins", ref rest @ ..] if !rest.is_empty() => {
                let root = search::collection(&format!("{namespace}.{collection}"));
                Vec::from_iter(root.map(|root| root.join("plugins").join(rest.join("/"))))
            }
            _ => Vec::new(),
        }
    }

    fn add(&mut self, name: &str, path: &Path, is_package: bool) -> Result<()> {
        let code = std::fs::read_to_string(path).map_err(|cause| Error::io("read", path.display(), &cause))?;
        let name = if is_package { format!("{name}.__init__") } else { name.to_owned() };
        self.wanted.extend(imports(&code, &name));
        self.bundle.insert(format!("{}.py", name.replace('.', "/")), code.into());
        Ok(())
    }
}

/// The names that the module `own` may import. Too many do no harm, as only those that are files count.
fn imports(code: &str, own: &str) -> Vec<String> {
    let (mut names, mut lines) =
        (Vec::new(), code.lines().map(|line| line.split('#').next().unwrap_or_default().trim()));
    while let Some(line) = lines.next() {
        if !line.starts_with("from ") && !line.starts_with("import ") {
            continue;
        }
        let mut statement = line.to_owned();
        while (statement.ends_with('\\')
            || statement.contains(" import") && statement.contains('(') && !statement.contains(')'))
            && let Some(more) = lines.next()
        {
            statement = format!("{statement} {more}");
        }
        let mut words = statement
            .split(|next: char| !next.is_alphanumeric() && !"._".contains(next))
            .filter(|word| !word.is_empty());
        match (words.next(), words.next()) {
            (Some("from"), Some(source)) => {
                let relative = source.trim_start_matches('.');
                let package = match source.len() - relative.len() {
                    0 => "",
                    levels => own.rsplitn(levels + 1, '.').last().unwrap_or_default(),
                };
                let source = format!("{package}.{relative}").trim_matches('.').to_owned();
                names.extend(words.skip(1).map(|member| format!("{source}.{member}")).chain([source.clone()]));
            }
            (_, first) => names.extend(first.into_iter().chain(words).map(str::to_owned)),
        }
    }
    names
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_form_of_import_is_found() {
        let code = "import a.b, c\nfrom ..utils import (  # why\n  one,\n  two)\n  from . import near\nfrom x.y import *\nfrom z \\\n import w";
        let expected = "a.b c p.utils.one p.utils.two p.utils p.modules.near p.modules x.y z.w z";
        assert_eq!(super::imports(code, "p.modules.own").join(" "), expected);
    }
}
