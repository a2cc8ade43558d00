//! Text that the user wrote, and places in it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use strictplay_modules::start_folder;

use crate::limits;
use crate::problem::{Problem, Result};

pub struct Source {
    /// Absolute for a file; otherwise a label such as `-e`.
    pub path: PathBuf,
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// Drops a byte-order mark.
    pub fn new(path: impl Into<PathBuf>, mut text: String) -> Arc<Self> {
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Arc::new(Self { path: path.into(), text, line_starts: OnceLock::new() })
    }

    pub fn from_bytes(path: &Path, bytes: Vec<u8>) -> Result<Arc<Self>> {
        let text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = valid.split(|byte| *byte == b'\n').count();
            Problem::new(format!("{}:{line}: the file is not UTF-8 text", display(path))).hint("save it as UTF-8")
        })?;
        Ok(Self::new(path, text))
    }

    pub fn read(path: &Path) -> Result<Arc<Self>> {
        Self::from_bytes(&absolute(path), read_bytes(path)?)
    }

    pub fn at(self: &Arc<Self>, offset: usize) -> Position {
        Position { source: Arc::clone(self), offset: self.text.floor_char_boundary(offset) }
    }

    fn line_starts(&self) -> &[usize] {
        let starts = || std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        self.line_starts.get_or_init(starts)
    }

    /// The text of a line, counting from 1, without its ending.
    pub fn line(&self, number: usize) -> Option<&str> {
        let start = *self.line_starts().get(number.checked_sub(1)?)?;
        self.text[start..].lines().next()
    }
}

/// Reads a file that will be held in memory whole.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    use std::io::Read;
    let mut bytes = Vec::new();
    std::fs::File::open(absolute(path))
        .and_then(|file| file.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| Problem::new(format!("cannot read {}: {cause}", display(path))))?;
    if bytes.len() > limits::FILE_BYTES {
        return Err(Problem::new(format!("{} is over the limit of {} MiB", display(path), limits::FILE_BYTES >> 20)));
    }
    Ok(bytes)
}

/// The path from the root, with `.` and `..` resolved as text.
pub fn absolute(path: &Path) -> PathBuf {
    let whole = if path.is_absolute() { path.to_owned() } else { start_folder().join(path) };
    let mut resolved = PathBuf::new();
    for component in whole.components() {
        if component != std::path::Component::ParentDir || resolved.is_symlink() || !resolved.pop() {
            resolved.push(component);
        }
    }
    resolved
}

/// The path as the user would type it: relative, if it is under the folder that the run was started from.
pub fn display(path: &Path) -> String {
    let here = start_folder();
    path.strip_prefix(here).ok().filter(|rest| !rest.as_os_str().is_empty()).unwrap_or(path).display().to_string()
}

#[derive(Clone)]
pub struct Position {
    pub source: Arc<Source>,
    /// In bytes, on a character boundary.
    pub offset: usize,
}

impl Position {
    pub fn line(&self) -> usize {
        self.source.line_starts().partition_point(|start| *start <= self.offset)
    }

    pub fn column(&self) -> usize {
        self.source.text[..self.offset].chars().rev().take_while(|character| *character != '\n').count() + 1
    }

    /// As `file:line`.
    pub fn file_and_line(&self) -> String {
        format!("{}:{}", display(&self.source.path), self.line())
    }
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file_and_line(), self.column())
    }
}

impl fmt::Debug for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
