//! Whether a file on the controller is still what a finished step read.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use super::History;
use crate::digest::Digest;
use crate::journal::Read;

/// A larger file is known by its size and time, as hashing it would double the cost of copying it.
const HASHED_BYTES: u64 = 64 << 20;

/// Of a file, or of everything under a folder.
pub fn fingerprint(path: &Path) -> Digest {
    let mut hasher = blake3::Hasher::new();
    for entry in walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().flatten() {
        let Ok(file) = entry.path().metadata() else { continue };
        hasher.update(entry.path().strip_prefix(path).unwrap_or(path).as_os_str().as_encoded_bytes());
        hasher.update(&(file.permissions().mode() & 0o111).to_le_bytes());
        if file.is_file() && file.len() <= HASHED_BYTES {
            _ = std::fs::File::open(entry.path())
                .and_then(|content| hasher.update(&file.len().to_le_bytes()).update_reader(content).map(drop));
        } else if file.is_file() {
            hasher.update(&[file.size() as i64, file.mtime(), file.mtime_nsec()].map(i64::to_le_bytes).concat());
        }
    }
    hasher.finalize().into()
}

/// When anything at or under `path` last changed, in microseconds.
pub fn change_time(path: &Path) -> Option<i64> {
    let files = walkdir::WalkDir::new(path).into_iter().flatten().filter_map(|entry| entry.path().metadata().ok());
    files.map(|file| file.ctime() * 1_000_000 + file.ctime_nsec() / 1_000).max()
}

impl History {
    /// Whether the run itself, not the user, changed or removed a file after a step had read it.
    ///
    /// The time alone does not tell, as the user may have been editing while the run went on. So the run must
    /// have made the file, or have changed something in a task that names it.
    pub fn changed_it_itself(&self, path: &Path, made_by_run: bool) -> bool {
        let Some(changed) = change_time(path) else { return true };
        let name = crate::files::file_name(path);
        let names_it = |finished: &super::Finished| {
            let reads_it = |read: &Read| {
                let (Read::Source { name: read, .. } | Read::Template { name: read, .. }) = read;
                path.ends_with(read)
            };
            finished.outcome.changed
                && !finished.receipt.reads.iter().any(reads_it)
                && finished.receipt.inputs.iter().any(|input| input.text.contains(name))
        };
        self.attempts.iter().any(|attempt| attempt.contains(&changed))
            && (made_by_run || self.finished.values().any(names_it))
    }
}
