//! What `copy` and `template` do with one file.

use std::fs::File;

use super::{Attributes, Content, Mode, Replacement, describe};
use crate::host::{Algorithm, Metadata, Probe};
use crate::{Context, Error, Outcome, Result, parameters, paths};

parameters! {
    /// Where a file goes.
    #[derive(Clone)]
    pub struct Installation {
        /// The path on the host. If it is a folder or ends with `/`, the file goes into it.
        dest: String,
        /// Whether to replace a file that differs. With `false`, only a missing one is written.
        force | thirsty: bool = true,
        /// Whether to write through a link at `dest`, rather than replace it.
        follow: bool = false,
        /// The permissions of the folders that are created.
        directory_mode: Option<Mode>,
        /// The SHA-1 checksum that the content must have.
        checksum: Option<String>,
    }
    with { replacement: Replacement }
}

impl Installation {
    /// Resolves `mode: preserve`.
    pub fn preserving(&self, source_mode: u32) -> Self {
        let mut resolved = self.clone();
        if let Some(mode @ Mode::Preserve) = &mut resolved.replacement.attributes.mode {
            *mode = Mode::Bits(source_mode);
        }
        resolved
    }

    pub(super) fn folder_attributes(&self) -> Attributes {
        Attributes { mode: self.directory_mode.clone(), ..self.replacement.attributes.clone() }
    }

    /// Makes `dest` hold `content`. `name` is the file's name inside a folder; without one, a folder is refused.
    ///
    /// A file that needs no change costs one call to the host.
    pub fn install(
        &self,
        dest: &str,
        name: Option<&str>,
        content: Content<'_>,
        context: &Context<'_>,
    ) -> Result<Outcome> {
        let probe = Probe { follow: false, checksum: self.force.then_some(Algorithm::Sha1) };
        let found = if dest.ends_with('/') { None } else { context.host.stat(dest, probe, &context.watch)? };
        let is_folder = match &found {
            Some(found) if found.is_link() => context.stat(dest, true)?.is_some_and(|found| found.is_directory()),
            found => dest.ends_with('/') || found.as_ref().is_some_and(Metadata::is_directory),
        };
        if is_folder {
            let name = name.ok_or_else(|| Error::failed(format!("{dest} is a folder, and cannot hold the content")))?;
            return self.place(&paths::join(dest, name), dest.ends_with('/'), content, context);
        }
        self.update(dest, found, false, content, context)
    }

    /// Makes the file `path` hold `content`.
    pub(super) fn place(
        &self,
        path: &str,
        makes_folders: bool,
        content: Content<'_>,
        context: &Context<'_>,
    ) -> Result<Outcome> {
        let probe = Probe { follow: false, checksum: self.force.then_some(Algorithm::Sha1) };
        self.update(path, context.host.stat(path, probe, &context.watch)?, makes_folders, content, context)
    }

    fn update(
        &self,
        path: &str,
        found: Option<Metadata>,
        makes_folders: bool,
        content: Content<'_>,
        context: &Context<'_>,
    ) -> Result<Outcome> {
        match &found {
            Some(found) if found.is_link() && self.follow => {
                return self.place(&context.follow_links(path)?, false, content, context);
            }
            Some(found) if found.is_directory() => return Err(Error::failed(format!("{path} is a folder"))),
            Some(_) if !self.force => return Ok(Outcome::unchanged().with("dest", path)),
            _ => {}
        }
        let (checksum, size) = measure(content, Algorithm::Sha1, context)?;
        if let Some(expected) = self.checksum.as_ref().filter(|expected| **expected != checksum) {
            return Err(Error::failed(format!("the content for {path} has the checksum {checksum}, not {expected}")));
        }
        let mut outcome = Outcome::unchanged();
        match &found {
            Some(found) if found.checksum.as_ref() == Some(&checksum) => {
                self.replacement.attributes.enforce(path, found, &mut outcome, context)?;
                outcome.set("path", path);
            }
            _ => {
                if found.is_none() && makes_folders {
                    self.folder_attributes().make_directories(paths::parent(path), context)?;
                }
                let diff = context.diff.then(|| content.diff(size, path, found.as_ref(), context)).transpose()?;
                outcome = self.replacement.write(path, found.as_ref(), content, context).or_else(|error| {
                    let folder = paths::parent(path);
                    let is_missing = matches!(error, Error::Failed(_)) && context.stat(folder, true)?.is_none();
                    Err(if is_missing {
                        Error::failed(format!("Destination directory {folder} does not exist"))
                    } else {
                        error
                    })
                })?;
                outcome.diffs.extend(diff);
                if size <= MD5_BYTES {
                    outcome.set("md5sum", measure(content, Algorithm::Md5, context)?.0);
                }
            }
        }
        let found = if outcome.changed { context.stat(path, false)? } else { found };
        Ok(describe::summary(outcome.with("dest", path).with("checksum", checksum), found.as_ref()))
    }
}

/// A larger file is not read once more just to return `md5sum`.
const MD5_BYTES: u64 = 16 << 20;

/// The content's checksum and size.
fn measure(content: Content<'_>, algorithm: Algorithm, context: &Context<'_>) -> Result<(String, u64)> {
    match content {
        Content::Bytes(bytes) => Ok((algorithm.digest(bytes).unwrap_or_default(), bytes.len() as u64)),
        Content::Local(path) => File::open(path)
            .and_then(|file| Ok((algorithm.digest(context.watch.reader(&file))?, file.metadata()?.len())))
            .map_err(|cause| context.watch.explain("read", path.display(), &cause)),
        Content::Remote(path) => {
            let found = context.host.stat(path, Probe { follow: true, checksum: Some(algorithm) }, &context.watch)?;
            let measured = found.and_then(|found| Some((found.checksum?, found.size)));
            measured.ok_or_else(|| Error::failed(format!("{path} is not a readable file")))
        }
    }
}
