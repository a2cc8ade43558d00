//! A scope with variables from YAML text, which records what templates ask of it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use strictplay_modules::{Fields, Outcome};

use crate::problem::Result;
use crate::source::{self, Source};
use crate::template::{Data, Scope, SharedScope, Value};
use crate::yaml::{self, Node};

#[derive(Default)]
pub struct Fixture {
    pub variables: HashMap<String, Data>,
    pub is_lenient: bool,
    pub module: Option<&'static str>,
    pub folder: PathBuf,
    pub secrets: Mutex<Vec<String>>,
    pub draws: Mutex<HashMap<String, Value>>,
    pub calls: Mutex<Vec<(String, Fields)>>,
}

pub fn node(text: &str) -> Node {
    yaml::parse_one(&Source::new("play.yml", text.to_owned())).unwrap().0
}

impl Fixture {
    pub fn new(variables: &Node) -> Self {
        let variables =
            variables.map("").unwrap().iter().map(|entry| (entry.name().to_owned(), Data::new(&entry.value)));
        Self { variables: variables.collect(), ..Self::default() }
    }

    pub fn shared(self) -> SharedScope {
        Arc::new(self)
    }
}

impl Scope for Fixture {
    fn variable(&self, name: &str) -> Option<Data> {
        self.variables.get(name).cloned()
    }

    fn variable_names(&self) -> Vec<String> {
        self.variables.keys().cloned().collect()
    }

    fn is_strict(&self) -> bool {
        !self.is_lenient
    }

    fn search_path(&self) -> Vec<PathBuf> {
        vec![self.folder.clone()]
    }

    fn module_name(&self) -> Option<&str> {
        self.module
    }

    fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        source::read_bytes(path)
    }

    fn decrypt(&self, ciphertext: &str) -> Result<String> {
        Ok(String::from_utf8(crate::vault::decrypt(ciphertext.as_bytes(), b"pw")?).unwrap())
    }

    fn keep_secret(&self, text: &str) {
        self.secrets.lock().unwrap().push(text.to_owned());
    }

    /// As in a resumed run, a key that was drawn before keeps its value.
    fn draw(&self, key: &str, fresh: &mut dyn FnMut() -> Result<Value>) -> Result<Value> {
        let value = fresh()?;
        Ok(self.draws.lock().unwrap().entry(key.to_owned()).or_insert(value).clone())
    }

    fn environment_variable(&self, name: &str) -> Option<String> {
        (name == "COLOUR").then(|| "red".to_owned())
    }

    fn call_module(&self, name: &str, arguments: Fields) -> Result<Outcome> {
        self.calls.lock().unwrap().push((name.to_owned(), arguments));
        Ok(Outcome::unchanged().with("stdout", "a\nb").with("resources", vec!["object"]))
    }
}
