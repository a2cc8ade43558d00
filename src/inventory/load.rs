//! Finds out what kind each inventory source is, and reads it.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use super::{Inventory, ini, structured};
use crate::config::Config;
use crate::files::{self, Files};
use crate::problem::{Problem, Result};
use crate::source::{self, Source};
use crate::vars::Vars;
use crate::yaml::Node;

const IGNORED_ENDINGS: &[&str] =
    &[".pyc", ".pyo", ".swp", ".bak", ".rpm", ".md", ".txt", ".rst", ".orig", ".cfg", ".retry"];
const NOT_SOURCES: &[&str] = &["group_vars", "host_vars", "vars_plugins"];

impl Inventory {
    /// Each source is a file, a folder, a script, or host names with commas between them.
    pub fn load(sources: &[String], files: &Files, config: &Config) -> Result<Self, Vec<Problem>> {
        let mut reader = Reader { inventory: Self::default(), files, config };
        let problems: Vec<Problem> = sources.iter().filter_map(|name| reader.source(name).err()).collect();
        if problems.is_empty() { Ok(reader.inventory) } else { Err(problems) }
    }
}

struct Reader<'a> {
    inventory: Inventory,
    files: &'a Files,
    config: &'a Config,
}

impl Reader<'_> {
    fn source(&mut self, name: &str) -> Result<()> {
        let path = source::absolute(&files::expand_home(name));
        if !path.exists() && name.contains(',') {
            let mut hosts = name.split(',').map(str::trim).filter(|host| !host.is_empty());
            return hosts.try_for_each(|host| ini::add_hosts(&mut self.inventory, host, "ungrouped", &Vars::default()));
        }
        if !path.exists() {
            return Err(Problem::new(format!("the inventory {name} does not exist"))
                .hint(format!("to name one host, add a comma: `-i {name},`")));
        }
        let folder = if path.is_dir() { path.clone() } else { files::folder_of(&path) };
        if !self.inventory.folders.contains(&folder) {
            self.inventory.folders.push(folder);
        }
        self.path(&path)
    }

    fn path(&mut self, path: &Path) -> Result<()> {
        if path.is_dir() {
            let entries: Vec<_> =
                files::list_folder(path)?.into_iter().filter(|entry| !self.is_ignored(entry)).collect();
            return entries.iter().try_for_each(|entry| self.path(entry));
        }
        let known = self.inventory.hosts.len();
        self.file(path)?;
        let file = Arc::new(path.to_owned());
        self.inventory.hosts.values_mut().skip(known).for_each(|host| host.file = Some(Arc::clone(&file)));
        Ok(())
    }

    fn is_ignored(&self, path: &Path) -> bool {
        let name = files::file_name(path);
        let configured = self.config.list("inventory_ignore_extensions");
        let endings = if configured.is_empty() { IGNORED_ENDINGS } else { &configured };
        let matches =
            |pattern: &&str| fancy_regex::Regex::new(pattern).is_ok_and(|regex| regex.is_match(name).unwrap_or(false));
        NOT_SOURCES.contains(&name)
            || endings.iter().any(|ending| name.ends_with(ending))
            || self.config.list("ignore_patterns").iter().any(matches)
    }

    fn file(&mut self, path: &Path) -> Result<()> {
        let (bytes, is_vault) = self.files.read(path)?;
        if files::is_program(path, &bytes) {
            return self.script(path);
        }
        let source = Source::from_bytes(path, bytes)?;
        let first_line = source.text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
        let looks_like_yaml =
            first_line.is_some_and(|line| line == "---" || line.ends_with(':') || line.starts_with('{'));
        let is_yaml = files::has_yaml_extension(path) || (looks_like_yaml && path.extension().is_none());
        if !is_yaml {
            return ini::read(&mut self.inventory, &source, &self.files.secrets);
        }
        let (root, duplicates) = self.files.parse(&source, is_vault)?;
        duplicates.into_iter().next().map_or_else(|| structured::read(&mut self.inventory, &root), Err)
    }

    fn script(&mut self, path: &Path) -> Result<()> {
        let known = self.inventory.hosts.len();
        let root = self.ask_script(path, &["--list"])?;
        structured::read(&mut self.inventory, &root)?;
        if root.get("_meta").is_none() {
            for host in self.inventory.hosts.keys().skip(known).cloned().collect::<Vec<_>>() {
                let vars = Vars::from_node(&self.ask_script(path, &["--host", &host])?, "a host's variables")?;
                self.inventory.add_host(&host, "ungrouped", &vars);
            }
        }
        Ok(())
    }

    fn ask_script(&self, path: &Path, arguments: &[&str]) -> Result<Node> {
        let label = format!("{} {}", source::display(path), arguments.join(" "));
        let output = Command::new(path).args(arguments).stdin(Stdio::null()).output();
        let output =
            output.map_err(|cause| Problem::new(format!("cannot run the inventory script {label}: {cause}")))?;
        if !output.status.success() || output.stdout.trim_ascii().is_empty() {
            let stderr = String::from_utf8_lossy(&output.stderr);
            return Err(Problem::new(format!(
                "the inventory script {label} gave no inventory ({}): {}",
                output.status,
                stderr.trim()
            )));
        }
        let source = Source::from_bytes(Path::new(&format!("the output of {label}")), output.stdout)?;
        Ok(self.files.parse(&source, false)?.0)
    }
}
