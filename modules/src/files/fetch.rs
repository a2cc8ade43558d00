use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use crate::host::{Algorithm, Local, Probe};
use crate::{Context, Error, Host, Module, Outcome, Result, parameters, paths};

parameters! {
    /// Copies a file from the host to the controller. A new copy is no more open to others than the original.
    ///
    /// Returns `dest`, `file`, `checksum` and `md5sum`, and after a change, `remote_checksum`.
    pub struct Fetch {
        /// The file on the host.
        src: String,
        /// The folder under which `HOST/SRC` is written. A relative path starts at the playbook's folder.
        dest: String,
        /// Whether `dest` is the file itself or, if it ends with `/`, the file's own folder.
        flat: bool = false,
        /// Whether to fail if `src` is missing or cannot be read.
        fail_on_missing: bool = true,
        /// Whether to check that the copy has the original's checksum.
        validate_checksum: bool = true,
    }
}

impl Module for Fetch {
    const NAMES: &'static [&'static str] = &["ansible.builtin.fetch"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        if context.check_mode {
            return Ok(Outcome::skipped("fetch does not run in check mode"));
        }
        let source = context.expand(&self.src)?;
        let probe = Probe { follow: true, checksum: Some(Algorithm::Sha1) };
        let found = context.host.stat(&source, probe, &context.watch)?;
        let Some((original, mode)) = found.as_ref().and_then(|found| Some((found.checksum.as_deref()?, found.mode)))
        else {
            let cause = match found {
                None => "does not exist",
                Some(found) if found.is_directory() => "is a directory",
                Some(_) => "cannot be read",
            };
            let outcome = Outcome { failed: self.fail_on_missing, ..Outcome::default() };
            return Ok(outcome.with("msg", format!("the remote file {source} {cause}")).with("file", source));
        };
        let dest = self.destination(&source, context)?;
        let existing = Local.stat(&dest, probe, &context.watch)?;
        if existing.as_ref().is_some_and(|existing| existing.is_directory()) {
            return Err(Error::failed(format!("{dest} is a folder; end `dest` with `/` to fetch into it")));
        }
        let mut outcome =
            Outcome::changed(existing.as_ref().and_then(|file| file.checksum.as_deref()) != Some(original));
        let digest = |path: &str, algorithm| -> Result<String> {
            let found = Local.stat(path, Probe { follow: true, checksum: Some(algorithm) }, &context.watch)?;
            Ok(found.and_then(|found| found.checksum).unwrap_or_default())
        };
        let mut checksum = original.to_owned();
        if outcome.changed {
            let failed = |cause| Error::io("write", &dest, &cause);
            fs::create_dir_all(paths::parent(&dest)).map_err(failed)?;
            let mut copy =
                tempfile::Builder::new().prefix(".strictplay-").tempfile_in(paths::parent(&dest)).map_err(failed)?;
            context.host.read(&source, &mut copy, &context.watch)?;
            checksum = digest(&copy.path().to_string_lossy(), Algorithm::Sha1)?;
            if self.validate_checksum && checksum != original {
                return Err(Error::failed(format!("checksum mismatch: {source} changed while it was being fetched")));
            }
            let umask = Local.account(&context.watch)?.umask;
            let mode = existing.map_or((mode | 0o600) & 0o666 & !umask, |existing| existing.mode);
            copy.as_file().set_permissions(Permissions::from_mode(mode)).map_err(failed)?;
            copy.persist(&dest).map_err(|refusal| failed(refusal.error))?;
            outcome.set("remote_checksum", original);
        }
        let md5sum = digest(&dest, Algorithm::Md5)?;
        Ok(outcome.with("md5sum", md5sum).with("checksum", checksum).with("file", source).with("dest", dest))
    }
}

impl Fetch {
    fn destination(&self, source: &str, context: &Context<'_>) -> Result<String> {
        let controller: Arc<dyn Host> = Arc::new(Local);
        let here = Context { host: &controller, environment: &[], ..*context };
        let dest = paths::join(&context.controller.playbook_folder(), &here.expand(&self.dest)?);
        if self.flat {
            return here.follow_links(&if dest.ends_with('/') {
                paths::join(&dest, paths::file_name(source))
            } else {
                dest
            });
        }
        let below = format!("{}/{source}", context.controller.host_name());
        let mut names = Vec::new();
        for name in below.split('/').filter(|name| !matches!(*name, "" | ".")) {
            match name {
                ".." if names.len() < 2 => {
                    return Err(Error::failed(format!("{source} would be written outside {dest}")));
                }
                ".." => _ = names.pop(),
                name => names.push(name),
            }
        }
        Ok(paths::join(&dest, &names.join("/")))
    }
}
