//! Puts new content in a file's place, atomically.

use std::path::Path;

use jiff::Timestamp;

use super::Attributes;
use crate::access::unless_failed;
use crate::commands::report;
use crate::host::{Change, Metadata};
use crate::limits::DIFF_BYTES;
use crate::{Context, Diff, Error, Outcome, Result, clock, parameters, paths, split_words};

const SET_UID: u32 = 0o4000;
const SET_GID: u32 = 0o2000;

/// Where new content comes from.
#[derive(Clone, Copy)]
pub enum Content<'a> {
    Bytes(&'a [u8]),
    /// A file on the controller.
    Local(&'a Path),
    /// A file on the host.
    Remote(&'a str),
}

impl Content<'_> {
    fn write_to(self, path: &str, then: &[Change<'_>], context: &Context<'_>) -> Result<()> {
        match self {
            Self::Bytes(bytes) => context.write(path, bytes, then),
            Self::Local(source) => context.upload(source, path, then),
            Self::Remote(from) => context.apply(&[&[Change::Copy { from, path }], then].concat()),
        }
    }

    /// The text for a diff, or why there is none. `size` is the content's.
    fn shown(self, size: u64, context: &Context<'_>) -> Result<String> {
        let bytes = match self {
            _ if size > DIFF_BYTES => return Ok(format!("({size} bytes, too many to show)\n")),
            Self::Bytes(bytes) => bytes.to_vec(),
            Self::Local(path) => std::fs::read(path).map_err(|cause| Error::io("read", path.display(), &cause))?,
            Self::Remote(path) => unless_failed(context.read(path))?,
        };
        let is_text = !bytes.contains(&0);
        Ok(if is_text { String::from_utf8_lossy(&bytes).into() } else { format!("({size} bytes of binary data)\n") })
    }

    /// The change from the file at `path`, which `found` describes, to this content of `size` bytes.
    pub fn diff(self, size: u64, path: &str, found: Option<&Metadata>, context: &Context<'_>) -> Result<Diff> {
        let before =
            found.filter(|found| found.is_file()).map(|found| Content::Remote(path).shown(found.size, context));
        let before = before.transpose()?.unwrap_or_default();
        Ok(Diff { subject: path.to_owned(), before, after: self.shown(size, context)? })
    }
}

parameters! {
    /// How a file is replaced.
    #[derive(Clone, Default)]
    pub struct Replacement {
        /// Whether to keep the old content in a file with the time in its name, returned as `backup_file`.
        backup: bool = false,
        /// A command that must accept the new content first. `%s` stands for its temporary path.
        validate: Option<String>,
    }
    with { attributes: Attributes }
}

impl Replacement {
    /// Replaces the file at `path`, which `found` describes. The new one has the old one's mode and owner unless the
    /// attributes say otherwise, and until then only its owner can read it.
    ///
    /// The outcome is changed, or failed if `validate` refused the content.
    pub fn write(
        &self,
        path: &str,
        found: Option<&Metadata>,
        content: Content<'_>,
        context: &Context<'_>,
    ) -> Result<Outcome> {
        if context.check_mode {
            return Ok(Outcome::changed(true));
        }
        let found = found.filter(|found| !found.is_link());
        let mut temporary = paths::temporary_beside(path);
        let mut written = self.stage(content, &temporary, path, found, context);
        if matches!(written, Err(Error::Failed(_))) && self.attributes.unsafe_writes {
            context.discard(&temporary);
            temporary = paths::temporary_beside(&paths::join(&context.temporary_folder()?, paths::file_name(path)));
            written = self.stage(content, &temporary, path, found, context);
        }
        let outcome = written.and_then(|()| self.commit(&temporary, path, found, context));
        match &outcome {
            Ok(outcome) if !outcome.failed => {}
            Err(Error::Unreachable(_)) => {}
            _ => context.discard(&temporary),
        }
        outcome.map_err(|error| match error {
            Error::Failed(message) => Error::Failed(message.replace(&temporary, path)),
            other => other,
        })
    }

    /// Whether nothing has to happen between the writing and the renaming, which can then be one call to the host.
    fn is_direct(&self) -> bool {
        self.validate.is_none() && !self.backup && !self.attributes.unsafe_writes
    }

    fn stage(
        &self,
        content: Content<'_>,
        temporary: &str,
        path: &str,
        found: Option<&Metadata>,
        context: &Context<'_>,
    ) -> Result<()> {
        let umask = context.host.account(&context.watch)?.umask;
        let unowned = Metadata { mode: 0o666 & !umask, uid: u32::MAX, gid: u32::MAX, ..Metadata::default() };
        let mut owning = Vec::from_iter(found.map(|found| keep_owner(temporary, path, found)));
        owning.extend(self.attributes.new_owner(temporary, &unowned));
        let finishing = |inherited: &Metadata| {
            let mode = Change::SetMode { path: temporary, mode: self.attributes.new_mode(inherited, context)? };
            let rename = self.is_direct().then_some(Change::Rename { from: temporary, path });
            Ok::<_, Error>(Vec::from_iter([mode].into_iter().chain(rename)))
        };
        let Some(old) = found.filter(|found| found.mode & (SET_UID | SET_GID) != 0) else {
            return content.write_to(temporary, &[owning, finishing(found.unwrap_or(&unowned))?].concat(), context);
        };
        // A set-id bit must not pass to another owner or group, and only the host can tell which the new file got.
        content.write_to(temporary, &owning, context)?;
        let new = context.stat(temporary, false)?.unwrap_or(unowned);
        let lost = if new.uid == old.uid { 0 } else { SET_UID } | if new.gid == old.gid { 0 } else { SET_GID };
        context.apply(&finishing(&Metadata { mode: old.mode & !lost, ..old.clone() })?)
    }

    fn commit(&self, temporary: &str, path: &str, found: Option<&Metadata>, context: &Context<'_>) -> Result<Outcome> {
        if self.is_direct() {
            return Ok(Outcome::changed(true));
        }
        if let Some(refusal) = self.refusal(temporary, context)? {
            return Ok(refusal);
        }
        let mut outcome = Outcome::changed(true);
        if let Some(found) = found.filter(|_| self.backup) {
            outcome.set("backup_file", back_up(path, found, context)?);
        }
        match (context.apply(&[Change::Rename { from: temporary, path }]), found) {
            (Err(Error::Failed(_)), Some(found)) if self.attributes.unsafe_writes => {
                context.apply(&[Change::Copy { from: temporary, path }, Change::Remove { path: temporary }])?;
                self.attributes.enforce(path, found, &mut outcome, context)?;
            }
            (renamed, _) => renamed?,
        }
        Ok(outcome)
    }

    fn refusal(&self, temporary: &str, context: &Context<'_>) -> Result<Option<Outcome>> {
        let Some(line) = self.validate.as_deref().filter(|line| !line.is_empty()) else { return Ok(None) };
        if !line.contains("%s") {
            return Err(Error::usage(format!("`validate` needs `%s`, for the file to check: {line}")));
        }
        let fill = |word: &String| {
            let parts: Vec<_> = word.split("%%").map(|part| part.replace("%s", temporary)).collect();
            context.expand(&parts.join("%"))
        };
        let argv = split_words(line)?.iter().map(fill).collect::<Result<Vec<_>>>()?;
        let exit = context.run(&argv.iter().map(String::as_str).collect::<Vec<_>>(), None)?;
        let status = exit.rc;
        Ok((status != 0).then(|| {
            let outcome = Outcome { changed: false, ..report(exit, false, context) };
            outcome.with("msg", "failed to validate").with("cmd", argv).with("exit_status", status)
        }))
    }
}

fn keep_owner<'a>(path: &'a str, original: &'a str, found: &Metadata) -> Change<'a> {
    Change::KeepOwner { path, original, uid: found.uid, gid: found.gid }
}

fn back_up(original: &str, found: &Metadata, context: &Context<'_>) -> Result<String> {
    let now = clock::zone().to_datetime(Timestamp::now());
    let path = &format!("{original}.{}.{}~", now.subsec_nanosecond() / 1000, now.strftime("%Y-%m-%d@%H:%M:%S"));
    let copy = Change::Copy { from: original, path };
    let times = Change::SetTimes { path, accessed: Some(found.accessed), modified: Some(found.modified) };
    context.apply(&[copy, keep_owner(path, original, found), Change::SetMode { path, mode: found.mode }, times])?;
    Ok(path.clone())
}
