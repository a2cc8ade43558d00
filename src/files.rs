//! Reads the user's files, opening vaults on the way.

use std::collections::HashMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::problem::{Problem, Result};
use crate::secrets::Secrets;
use crate::source::{self, Source};
use crate::vars::Vars;
use crate::vault;
use crate::yaml::{self, Node};

pub const YAML_EXTENSIONS: [&str; 3] = ["yml", "yaml", "json"];

#[derive(Default)]
pub struct Files {
    pub secrets: Arc<Secrets>,
    vault_passwords: Vec<Vec<u8>>,
    /// Deriving a vault's key is slow by design.
    decrypted: Mutex<HashMap<Vec<u8>, Vec<u8>>>,
    variable_files: Mutex<HashMap<PathBuf, Arc<VariableFile>>>,
}

pub struct VariableFile {
    pub node: Node,
    pub vars: Arc<Vars>,
    duplicates: Vec<Problem>,
}

impl Files {
    pub fn new(secrets: Arc<Secrets>, vault_passwords: Vec<Vec<u8>>) -> Self {
        Self { secrets, vault_passwords, ..Self::default() }
    }

    /// The file's content, and whether it was a vault.
    pub fn read(&self, path: &Path) -> Result<(Vec<u8>, bool)> {
        let bytes = source::read_bytes(path)?;
        if !vault::is_vault(&bytes) {
            return Ok((bytes, false));
        }
        let plain = self.decrypt(&bytes).map_err(|mut problem| {
            problem.message = format!("{}: {}", source::display(path), problem.message);
            problem
        })?;
        Ok((plain, true))
    }

    /// What comes out is masked from here on.
    pub fn decrypt(&self, ciphertext: &[u8]) -> Result<Vec<u8>> {
        if let Some(plain) = self.decrypted.lock().get(ciphertext) {
            return Ok(plain.clone());
        }
        let mut outcome = Err(Problem::new("this is encrypted with a vault, and no password was given")
            .hint("pass --vault-password-file, --vault-id or --ask-vault-pass"));
        for password in &self.vault_passwords {
            outcome = outcome.or_else(|_| vault::decrypt(ciphertext, password));
        }
        let plain = outcome?;
        self.secrets.keep(&String::from_utf8_lossy(&plain));
        self.decrypted.lock().insert(ciphertext.to_owned(), plain.clone());
        Ok(plain)
    }

    /// The file's one document, and its duplicate keys.
    pub fn yaml(&self, path: &Path) -> Result<(Node, Vec<Problem>)> {
        let (bytes, is_vault) = self.read(path)?;
        self.parse(&Source::from_bytes(&source::absolute(path), bytes)?, is_vault)
    }

    pub fn parse(&self, source: &Arc<Source>, is_vault: bool) -> Result<(Node, Vec<Problem>)> {
        let (node, duplicates) = yaml::parse_one(source)?;
        self.secrets.keep_passwords(&node, is_vault);
        Ok((node, duplicates))
    }

    /// Reads a file of variables. It is parsed again only if it has changed.
    pub fn variables(&self, path: &Path, strict: bool) -> Result<Arc<VariableFile>> {
        let (bytes, is_vault) = self.read(path)?;
        self.variables_in(path, bytes, is_vault, strict)
    }

    pub fn variables_in(&self, path: &Path, bytes: Vec<u8>, is_vault: bool, strict: bool) -> Result<Arc<VariableFile>> {
        let source = Source::from_bytes(&source::absolute(path), bytes)?;
        let known = self.variable_files.lock().get(path).cloned();
        let file = match known.filter(|file| file.node.at.source.text == source.text) {
            Some(file) => file,
            None => {
                let (node, duplicates) = self.parse(&source, is_vault)?;
                let vars = Arc::new(Vars::from_node(&node, "a file of variables")?);
                let file = Arc::new(VariableFile { node, vars, duplicates });
                self.variable_files.lock().insert(path.to_owned(), Arc::clone(&file));
                file
            }
        };
        match file.duplicates.first() {
            Some(duplicate) if strict => Err(duplicate.clone()),
            _ => Ok(file),
        }
    }
}

/// `name` in `folder`, as it is or with a YAML extension. It may be a folder.
pub fn find_yaml(folder: &Path, name: &str) -> Option<PathBuf> {
    let mut with_extension = YAML_EXTENSIONS.iter().map(|extension| folder.join(format!("{name}.{extension}")));
    with_extension.find(|path| path.is_file()).or_else(|| Some(folder.join(name)).filter(|path| path.exists()))
}

/// The entries of a folder in order of name, without hidden files and editors' backups.
pub fn list_folder(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> =
        listed.map_err(|cause| Problem::new(format!("cannot read {}: {cause}", source::display(folder))))?;
    paths.retain(|path| !file_name(path).starts_with('.') && !file_name(path).ends_with('~'));
    paths.sort();
    Ok(paths)
}

/// `path` if it is a file, or else every variable file under it.
pub fn variable_files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut found = Vec::new();
    for entry in list_folder(path)? {
        if entry.extension().is_none() || (has_yaml_extension(&entry) && entry.is_file()) {
            found.extend(variable_files(&entry)?);
        }
    }
    Ok(found)
}

/// Whether the definition at this place is encrypted, alone or with its file.
pub fn is_in_vault(at: &source::Position) -> bool {
    at.source.line(at.line()).is_some_and(|line| line.contains("!vault"))
        || source::read_bytes(&at.source.path).is_ok_and(|bytes| vault::is_vault(&bytes))
}

/// Whether a file is to be run, not read. The executable bit alone does not tell, as some mounts set it on every file.
pub fn is_program(path: &Path, content: &[u8]) -> bool {
    let is_executable = path.metadata().is_ok_and(|file| file.permissions().mode() & 0o111 != 0);
    is_executable && (content.starts_with(b"#!") || content.starts_with(b"\x7fELF"))
}

pub fn has_yaml_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| YAML_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub fn folder_of(path: &Path) -> PathBuf {
    path.parent().unwrap_or(path).to_owned()
}

/// Replaces a leading `~` with the user's home folder.
pub fn expand_home(path: &str) -> PathBuf {
    expand_home_with(path, || std::env::home_dir()?.into_os_string().into_string().ok()).into()
}

/// `home` is asked only if the path starts with `~`.
pub fn expand_home_with(path: &str, home: impl FnOnce() -> Option<String>) -> String {
    let rest = path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'));
    rest.and_then(|rest| Some(home()? + rest)).unwrap_or_else(|| path.to_owned())
}
