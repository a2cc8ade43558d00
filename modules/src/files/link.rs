//! Makes links, atomically.

use crate::host::{Change, Metadata};
use crate::{Context, Result, paths};

/// Makes `path`, which `found` describes, a symbolic link to `target`. Returns whether it was not one.
pub fn point(path: &str, found: Option<&Metadata>, target: &str, context: &Context<'_>) -> Result<bool> {
    if found.is_some_and(|found| found.target.as_deref() == Some(target)) {
        return Ok(false);
    }
    put(path, found, target, false, context).map(|()| true)
}

/// Puts a link in the place of a file, a link, an empty folder or nothing.
pub fn put(path: &str, found: Option<&Metadata>, target: &str, is_hard: bool, context: &Context<'_>) -> Result<()> {
    let link = |path| if is_hard { Change::HardLink { target, path } } else { Change::Symlink { target, path } };
    let temporary = paths::temporary_beside(path);
    match found {
        None => context.apply(&[link(path)]),
        Some(found) if found.is_directory() => context.apply(&[Change::RemoveDirectory { path }, link(path)]),
        Some(_) => context
            .apply(&[link(&temporary), Change::Rename { from: &temporary, path }])
            .inspect_err(|_| context.discard(&temporary)),
    }
}
