//! Short ways for a module to use its host.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use crate::host::{Change, Exit, Metadata, NewFile, Probe, Process};
use crate::limits::FILE_BYTES;
use crate::{Context, Error, Interrupt, Result, Watch, paths};

impl Context<'_> {
    /// Runs a helper program with the task's environment. Its output is not shown live.
    pub fn run(&self, argv: &[&str], stdin: Option<&[u8]>) -> Result<Exit> {
        let argv: Vec<String> = argv.iter().map(|word| (*word).to_owned()).collect();
        let process = Process { argv: &argv, environment: self.environment, directory: None, stdin };
        self.host.run(&process, &self.watch.silent())
    }

    /// Describes what is at `path`, or with `follow`, what a link there points to.
    pub fn stat(&self, path: &str, follow: bool) -> Result<Option<Metadata>> {
        self.host.stat(path, Probe { follow, checksum: None }, &self.watch)
    }

    pub fn list(&self, path: &str) -> Result<Vec<(String, Metadata)>> {
        self.host.list(path, &self.watch)
    }

    /// A whole file, of at most [`FILE_BYTES`].
    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        let mut content = Bounded(Vec::new());
        self.host.read(path, &mut content, &self.watch)?;
        Ok(content.0)
    }

    /// Writes a new file that only its owner can read, even in check mode, and then makes the changes.
    pub fn write(&self, path: &str, mut bytes: &[u8], then: &[Change<'_>]) -> Result<()> {
        self.host.create(NewFile { path, size: bytes.len() as u64, source: &mut bytes }, then, &self.watch)
    }

    /// Like [`Self::write`], but streams a file of the controller.
    pub fn upload(&self, source: &Path, path: &str, then: &[Change<'_>]) -> Result<()> {
        let unreadable = |cause| Error::io("read", source.display(), &cause);
        let mut file = File::open(source).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        self.host.create(NewFile { path, size, source: &mut file }, then, &self.watch)
    }

    /// Makes the changes, or in check mode does nothing.
    pub fn apply(&self, changes: &[Change<'_>]) -> Result<()> {
        if self.check_mode || changes.is_empty() { Ok(()) } else { self.host.apply(changes, &self.watch) }
    }

    /// Removes something temporary if it can, even once the task has been told to stop.
    pub fn discard(&self, path: &str) {
        let interrupt = Interrupt::default();
        _ = self.host.apply(&[Change::Remove { path }], &Watch::brief(&interrupt));
    }

    /// A variable of the task's environment, or else of the host's.
    pub fn variable(&self, name: &str) -> Result<Option<String>> {
        match self.environment.iter().rfind(|(key, _)| key == name) {
            Some((_, value)) => Ok(Some(value.clone())),
            None => Ok(self.host.account(&self.watch)?.environment.get(name).cloned()),
        }
    }

    pub fn temporary_folder(&self) -> Result<String> {
        Ok(self.variable("TMPDIR")?.filter(|folder| folder.starts_with('/')).unwrap_or_else(|| "/tmp".to_owned()))
    }

    /// Expands `$NAME`, `${NAME}` and a leading `~` or `~user`. What is unknown stays as it is.
    pub fn expand(&self, text: &str) -> Result<String> {
        let is_name = |character: char| character.is_ascii_alphanumeric() || character == '_';
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            let (name, tail) = match after.strip_prefix('{').and_then(|braced| braced.split_once('}')) {
                Some(parts) => parts,
                None => after.split_at(after.find(|character| !is_name(character)).unwrap_or(after.len())),
            };
            expanded.push_str(before);
            expanded.push_str(self.variable(name)?.as_deref().unwrap_or(&rest[before.len()..rest.len() - tail.len()]));
            rest = tail;
        }
        expanded.push_str(rest);
        let Some(after) = expanded.strip_prefix('~') else { return Ok(expanded) };
        let (user, tail) = after.split_at(after.find('/').unwrap_or(after.len()));
        let home = if user.is_empty() {
            self.variable("HOME")?
        } else if user.chars().all(|character| is_name(character) || ".-".contains(character)) {
            String::from_utf8(self.run(&["/bin/sh", "-c", &format!("printf %s ~{user}")], None)?.stdout).ok()
        } else {
            None
        };
        Ok(match home {
            Some(home) if tail.is_empty() => home,
            Some(home) => format!("{}{tail}", home.trim_end_matches('/')),
            None => expanded,
        })
    }

    /// Whether anything matches a shell pattern such as `/etc/*/a.conf`.
    pub fn any_match(&self, pattern: &str) -> Result<bool> {
        self.any_match_under("", pattern)
    }

    fn any_match_under(&self, literal: &str, pattern: &str) -> Result<bool> {
        let Some(wildcard) = pattern.find(['*', '?', '[']) else {
            return Ok(unless_failed(self.stat(&format!("{literal}{pattern}"), false))?.is_some());
        };
        let start = pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1);
        let end = pattern[wildcard..].find('/').map_or(pattern.len(), |slash| wildcard + slash);
        let folder = format!("{literal}{}", &pattern[..start]);
        let wanted = paths::name_pattern(&pattern[start..end]);
        for (name, _) in unless_failed(self.list(if folder.is_empty() { "." } else { &folder }))? {
            let is_hidden = name.starts_with('.') && !pattern[start..].starts_with('.');
            if !is_hidden
                && wanted.matches(&name)
                && self.any_match_under(&(folder.clone() + &name), &pattern[end..])?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Where `path` leads once every link at its end is followed. Nothing need be there.
    pub fn follow_links(&self, path: &str) -> Result<String> {
        let mut current = path.to_owned();
        for _ in 0..40 {
            match self.stat(&current, false)?.and_then(|found| found.target) {
                Some(target) => current = paths::join(paths::parent(&current), &target),
                None => return Ok(current),
            }
        }
        Err(Error::failed(format!("{path} is a loop of links")))
    }
}

/// Takes what cannot be read as empty, but passes on a lost connection or a request to stop.
pub(crate) fn unless_failed<T: Default>(result: Result<T>) -> Result<T> {
    match result {
        Err(Error::Failed(_)) => Ok(T::default()),
        other => other,
    }
}

struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > FILE_BYTES {
            return Err(io::Error::other(format!("it is larger than {} MiB", FILE_BYTES >> 20)));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
