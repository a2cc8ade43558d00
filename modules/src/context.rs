use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use crate::{Fields, Host, Result, Watch};

/// Everything a module may use besides its parameters.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub host: &'a Arc<dyn Host>,
    pub controller: &'a dyn Controller,
    pub watch: Watch<'a>,
    pub shared: &'a Shared,
    /// The task's `environment`, added to the host's own.
    pub environment: &'a [(String, String)],
    pub check_mode: bool,
    pub diff: bool,
    /// False under `strict: false`: behave as Ansible does.
    pub strict: bool,
    /// True under `ignore_errors` or a literal `failed_when: false`.
    pub errors_ignored: bool,
    /// False on a retry, and after an attempt whose outcome is unknown: what `creates` names may be half made.
    pub first_attempt: bool,
}

impl<'a> Context<'a> {
    /// For a strict first attempt that changes things, with no keywords.
    pub fn new(host: &'a Arc<dyn Host>, controller: &'a dyn Controller, watch: Watch<'a>, shared: &'a Shared) -> Self {
        Self {
            host,
            controller,
            watch,
            shared,
            environment: &[],
            check_mode: false,
            diff: false,
            strict: true,
            errors_ignored: false,
            first_attempt: true,
        }
    }
}

/// The machine that runs the playbook. Resume notices a changed source only if it was reached through here.
pub trait Controller: Sync {
    /// Finds a file or folder in the role's, then the playbook's, `folder` (such as `files`).
    /// A vault-encrypted file comes back as the path of a private decrypted copy.
    fn find_source(&self, folder: &str, name: &str) -> Result<PathBuf>;

    /// Finds a template and renders it with the task's variables.
    fn render(&self, name: &str, options: &RenderOptions) -> Result<Rendered>;

    /// Parses a stream of YAML documents, leaving out empty ones. `origin` names the text in errors.
    fn parse_yaml(&self, text: &str, origin: &str) -> Result<Vec<Document>>;

    fn to_yaml(&self, value: &serde_json::Value) -> Result<String>;

    /// Where a relative path on the controller starts.
    fn playbook_folder(&self) -> String {
        String::new()
    }

    /// The inventory name of the host that the task is for.
    fn host_name(&self) -> String {
        "localhost".to_owned()
    }

    /// Tests the condition that the task gives as `parameter`, with `variables` added to the task's own.
    /// Returns its truth, and the tree with its leaves' values as text.
    fn test(&self, parameter: &str, _variables: &Fields) -> Result<(bool, String)> {
        Err(crate::Error::usage(format!("`{parameter}` needs a playbook to be tested in")))
    }
}

/// Jinja settings for one template. `None` is Ansible's default.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct RenderOptions {
    pub trim_blocks: Option<bool>,
    pub lstrip_blocks: Option<bool>,
    pub newline_sequence: Option<String>,
    pub block_start_string: Option<String>,
    pub block_end_string: Option<String>,
    pub variable_start_string: Option<String>,
    pub variable_end_string: Option<String>,
    pub comment_start_string: Option<String>,
    pub comment_end_string: Option<String>,
    /// Added to the task's variables, such as `template_destpath`.
    pub variables: Fields,
}

#[derive(Debug, Clone)]
pub struct Rendered {
    pub path: PathBuf,
    pub text: String,
}

#[derive(Debug, Clone)]
pub struct Document {
    pub value: serde_json::Value,
    /// Where it starts, counting from 1.
    pub line: usize,
}

/// State that outlives a task, such as API clients: one value of each type for a whole run.
#[derive(Default)]
pub struct Shared(Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>);

impl Shared {
    pub fn get<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut values = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let value = values.entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default()));
        Arc::clone(value).downcast().unwrap_or_default()
    }
}
