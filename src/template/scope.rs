use std::path::{Path, PathBuf};
use std::sync::Arc;

use minijinja::Value;

use super::Data;
use crate::problem::Result;

/// What a template sees: variables, and the world outside them.
pub trait Scope: Send + Sync {
    /// A variable as it was defined. Templates inside it are rendered in this scope, and only when they are read.
    fn variable(&self, name: &str) -> Option<Data>;

    fn variable_names(&self) -> Vec<String>;

    /// False under `strict: false`.
    fn is_strict(&self) -> bool;

    /// The folders in which relative files are sought, best first.
    fn search_path(&self) -> Vec<PathBuf>;

    /// The module of the task being rendered. It tells `first_found` whether to look in `templates`, `vars` or `files`.
    fn module_name(&self) -> Option<&str> {
        None
    }

    /// Fails if a plugin may not be called and a file may not be written, as in `check`.
    fn permit_effects(&self) -> Result<()> {
        Ok(())
    }

    /// Whether [`read_file`](Self::read_file) has something for this path. A resumed run remembers removed files.
    fn has_file(&self, path: &Path) -> bool {
        path.exists()
    }

    /// Reads a file, decrypting it if it is a vault. Lookups read through here, so that resume knows their inputs.
    fn read_file(&self, path: &Path) -> Result<Vec<u8>>;

    /// Decrypts an inline `!vault` value.
    fn decrypt(&self, ciphertext: &str) -> Result<String>;

    /// Masks `text` in all output from here on.
    fn keep_secret(&self, text: &str);

    /// Takes a value that could differ next time: random, the time, a command's output, a listing of files.
    /// A resumed run gets the first run's value in place of `fresh`. `key` names the call with its arguments.
    fn draw(&self, key: &str, fresh: &mut dyn FnMut() -> Result<Value>) -> Result<Value>;

    /// An environment variable. In a resumed run, one that is now unset keeps its value.
    fn environment_variable(&self, name: &str) -> Option<String>;

    /// Runs a module on this machine, for lookups that are a module's work. A failed outcome is an error.
    fn call_module(&self, name: &str, arguments: strictplay_modules::Fields) -> Result<strictplay_modules::Outcome>;
}

pub type SharedScope = Arc<dyn Scope>;
