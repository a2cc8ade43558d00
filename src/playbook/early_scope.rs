//! The variables that are known while a playbook is loaded, for the names of imports.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use strictplay_modules::{Fields, Outcome};

use crate::files::Files;
use crate::problem::{Problem, Result};
use crate::template::{Data, Scope, Value};
use crate::vars::Layers;

pub struct EarlyScope {
    pub layers: Layers,
    pub folder: PathBuf,
    pub files: Arc<Files>,
    pub only_reads: bool,
}

impl Scope for EarlyScope {
    fn variable(&self, name: &str) -> Option<Data> {
        self.layers.iter().find_map(|vars| vars.get(name)).cloned()
    }

    fn variable_names(&self) -> Vec<String> {
        self.layers.iter().flat_map(|vars| vars.iter().map(|(name, _)| name.to_owned())).collect()
    }

    fn is_strict(&self) -> bool {
        true
    }

    fn search_path(&self) -> Vec<PathBuf> {
        vec![self.folder.clone()]
    }

    fn permit_effects(&self) -> Result<()> {
        let problem = || Problem::new("only a run can tell this name, so what it leads to is not checked");
        if self.only_reads { Err(problem().code("unchecked-import")) } else { Ok(()) }
    }

    fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        Ok(self.files.read(path)?.0)
    }

    fn decrypt(&self, ciphertext: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.files.decrypt(ciphertext.as_bytes())?).into_owned())
    }

    fn keep_secret(&self, text: &str) {
        self.files.secrets.keep(text);
    }

    fn draw(&self, _key: &str, fresh: &mut dyn FnMut() -> Result<Value>) -> Result<Value> {
        fresh()
    }

    fn environment_variable(&self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }

    fn call_module(&self, name: &str, _arguments: Fields) -> Result<Outcome> {
        Err(Problem::new(format!("this lookup needs `{name}`, and nothing runs while a playbook is loaded")))
    }
}
