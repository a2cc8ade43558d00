use std::path::{Path, PathBuf};
use std::sync::OnceLock;

static ENTERED_FROM: OnceLock<PathBuf> = OnceLock::new();

/// The folder that the run was started from. Paths on the command line, in lookups and for `ssh` are relative to it.
pub fn start_folder() -> PathBuf {
    ENTERED_FROM.get().cloned().unwrap_or_else(|| std::env::current_dir().unwrap_or_default())
}

/// Makes local tasks work in the playbook's folder, as they do in Ansible.
pub fn enter_playbook_folder(folder: &Path) -> std::io::Result<()> {
    ENTERED_FROM.get_or_init(|| std::env::current_dir().unwrap_or_default());
    std::env::set_current_dir(folder)
}
