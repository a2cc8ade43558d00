//! Passwords from files, scripts and the terminal.

use std::path::Path;
use std::process::{Command, Stdio};

use strictplay_modules::Watch;

use super::Session;
use super::arguments::VaultArguments;
use crate::config::Config;
use crate::problem::{Problem, Result};
use crate::{files, prompt, source};

impl Session {
    pub fn vault_passwords(&self, arguments: &VaultArguments, config: &Config) -> Result<Vec<Vec<u8>>> {
        let mut passwords = Vec::new();
        for id in arguments.vault_id.iter().map(String::as_str).chain(config.list("vault_identity_list")) {
            passwords.push(match id.split_once('@').unwrap_or(("default", id)) {
                (label, "prompt" | "prompt_ask_vault_pass") => {
                    self.ask_password(&format!("Vault password ({label})"))?
                }
                (label, source) => self.read_password(&files::expand_home(source), label)?,
            });
        }
        for path in arguments
            .vault_password_file
            .iter()
            .map(|path| files::expand_home(path))
            .chain(config.paths("vault_password_file"))
        {
            passwords.push(self.read_password(&path, "default")?);
        }
        if arguments.ask_vault_pass {
            passwords.push(self.ask_password("Vault password")?);
        }
        Ok(passwords.into_iter().map(String::into_bytes).collect())
    }

    /// From the terminal if `asks`, or else from a file if one is named.
    pub fn password(&self, label: &str, asks: bool, file: Option<std::path::PathBuf>) -> Result<Option<String>> {
        if asks {
            self.ask_password(label).map(Some)
        } else {
            file.map(|file| self.read_password(&file, "default")).transpose()
        }
    }

    fn ask_password(&self, label: &str) -> Result<String> {
        let password = prompt::ask(&format!("{label}: "), false, &Watch::quiet(&self.interrupt))?;
        self.secrets.keep(&password);
        Ok(password)
    }

    fn read_password(&self, path: &Path, label: &str) -> Result<String> {
        let mut bytes = source::read_bytes(path)?;
        if files::is_program(path, &bytes) {
            let mut command = Command::new(source::absolute(path));
            if path.file_stem().is_some_and(|stem| stem.to_string_lossy().ends_with("-client")) {
                command.args(["--vault-id", label]);
            }
            let failed =
                |why: String| Problem::new(format!("the password script {} failed: {why}", source::display(path)));
            let output = command
                .stdin(Stdio::inherit())
                .stderr(Stdio::inherit())
                .output()
                .map_err(|cause| failed(cause.to_string()))?;
            bytes =
                if output.status.success() { output.stdout } else { return Err(failed(output.status.to_string())) };
        }
        let password = source::Source::from_bytes(path, bytes)?.text.trim().to_owned();
        if password.is_empty() {
            return Err(Problem::new(format!("{} gives an empty password", source::display(path))));
        }
        self.secrets.keep(&password);
        Ok(password)
    }
}
