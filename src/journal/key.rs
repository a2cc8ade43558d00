//! The key that journals are encrypted with.

use std::io::{ErrorKind, Write};
use std::path::Path;

use crate::problem::{Problem, Result};

pub struct Key(Vec<u8>);

pub fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|cause| Problem::new(format!("cannot get random bytes: {cause}")))?;
    Ok(bytes)
}

impl Key {
    pub fn read(path: &Path) -> Result<Self> {
        match std::fs::read(path) {
            Ok(bytes) if bytes.trim_ascii().len() >= 32 => Ok(Self(bytes.trim_ascii().to_owned())),
            Ok(_) => Err(Problem::new(format!("the journal key {} is shorter than 32 bytes", path.display()))),
            Err(cause) => Err(Problem::new(format!("cannot read the journal key {}: {cause}", path.display()))
                .hint("put the key back, or name it with STRICTPLAY_KEY_FILE; a journal cannot be opened without it")),
        }
    }

    /// Of several processes that make it at once, one wins and all use that key.
    pub fn read_or_make(path: &Path) -> Result<Self> {
        if !path.exists() {
            let text = blake3::Hash::from(random()?).to_hex();
            let make = || {
                let mut file = tempfile::NamedTempFile::new_in(crate::files::folder_of(path))?;
                writeln!(file, "{text}")?;
                file.as_file().sync_all()?;
                file.persist_noclobber(path).map_err(|error| error.error)
            };
            if let Some(cause) = make().err().filter(|cause| cause.kind() != ErrorKind::AlreadyExists) {
                return Err(Problem::new(format!("cannot make the journal key {}: {cause}", path.display())));
            }
        }
        Self::read(path)
    }

    pub fn derive(&self, purpose: &str, salt: &str) -> [u8; 32] {
        blake3::derive_key(purpose, &[&self.0, salt.as_bytes()].concat())
    }
}
