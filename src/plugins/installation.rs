//! The ansible-core that the user has installed.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde::Deserialize;

use crate::problem::{Problem, Result};

pub const HOW_TO_INSTALL: &str = "install it with `pipx install ansible-core`, so that ansible-playbook is on PATH";

#[derive(Deserialize)]
pub struct Installation {
    /// The `ansible` package.
    pub package: PathBuf,
    pub version: String,
    /// The entries of Python's path that hold collections.
    collection_roots: Vec<PathBuf>,
}

/// The interpreter of the `ansible-playbook` on PATH, or else `python3`.
pub fn python() -> &'static str {
    static PYTHON: LazyLock<Option<String>> = LazyLock::new(|| {
        let path = std::env::var_os("PATH")?;
        let mut scripts = std::env::split_paths(&path).map(|folder| folder.join("ansible-playbook"));
        interpreter_of(&scripts.find(|script| script.is_file())?.canonicalize().ok()?)
    });
    PYTHON.as_deref().unwrap_or("python3")
}

/// Where an installer has wrapped the script in shell, the interpreter is beside it.
fn interpreter_of(script: &Path) -> Option<String> {
    let text = std::fs::read_to_string(script).ok()?;
    let named = text.lines().next()?.strip_prefix("#!")?.split_whitespace().find(|word| word.contains("python"));
    let beside = || Some(script.with_file_name("python3")).filter(|path| path.is_file());
    named.map(str::to_owned).or_else(|| beside()?.to_str().map(str::to_owned))
}

pub fn find() -> Option<&'static Installation> {
    static FOUND: LazyLock<Option<Installation>> = LazyLock::new(|| {
        let output = script(include_str!("locate.py")).stdin(Stdio::null()).output().ok()?;
        serde_json::from_slice(&output.stdout).ok()
    });
    FOUND.as_ref()
}

/// `what` is the thing that needs it.
pub fn require(what: &str) -> Result<&'static Installation> {
    find().ok_or_else(|| {
        let problem = Problem::new(format!("{what} needs ansible-core, which is not installed"));
        problem.code("missing-ansible").hint(HOW_TO_INSTALL)
    })
}

/// Runs Python code with Ansible's interpreter. Files in the current folder cannot stand in for its imports.
pub fn script(code: &str) -> Command {
    let mut command = Command::new(python());
    command.args(["-c", "import sys; sys.path[:] = filter(None, sys.path); exec(sys.argv.pop())", code]);
    command
}

/// It looks for the installation only once an item is asked for.
pub fn collection_roots() -> impl Iterator<Item = PathBuf> {
    std::iter::once_with(find).flatten().flat_map(|found| found.collection_roots.iter().cloned())
}
