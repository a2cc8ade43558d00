use super::{Attributes, Content, Mode, Replacement, describe};
use crate::commands::report;
use crate::host::Change;
use crate::network::download_to;
use crate::{Context, Error, Module, Outcome, Result, parameters, paths};

/// How an archive starts, and the flag for `tar`. BusyBox's may not tell by itself.
const COMPRESSIONS: &[(&[u8], &str)] = &[(b"\x1f\x8b", "-z"), (b"BZh", "-j"), (b"\xfd7zXZ", "-J")];

parameters! {
    /// Unpacks a tar or zip archive on the host, unless its content is there already.
    ///
    /// Returns `dest`, `src` and `handler`, and with `list_files`, `files`.
    pub struct Unarchive {
        /// The archive, looked for in `files`. With `remote_src`, a path on the host or a URL.
        src: String,
        /// The folder to unpack it in, which must exist.
        dest: String,
        /// Whether `src` is on the host already, or is a URL.
        remote_src: bool = false,
        /// The opposite of `remote_src`.
        copy: bool = true,
        /// A path. If it exists, nothing is done.
        creates: Option<String>,
        /// The only members to unpack.
        include: Vec<String> = [],
        /// Patterns for members to leave out.
        exclude: Vec<String> = [],
        /// Further arguments for `tar` or `unzip`.
        extra_opts: Vec<String> = [],
        /// Whether to keep files that are newer than the archive's.
        keep_newer: bool = false,
        /// Whether to return the archive's members.
        list_files: bool = false,
        /// Whether to check the certificate of an HTTPS server.
        validate_certs: bool = true,
    }
    with { attributes: Attributes }
}

impl Module for Unarchive {
    const NAMES: &'static [&'static str] = &["ansible.builtin.unarchive"];
    const UNSUPPORTED: &'static [&'static str] =
        &["attributes", "attr", "selevel", "serole", "setype", "seuser", "decrypt", "io_buffer_size"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        if !self.include.is_empty() && !self.exclude.is_empty() {
            return Err(Error::usage("give `include` or `exclude`, not both"));
        }
        if let Some(creates) = self.creates.as_deref().filter(|path| context.first_attempt && !path.is_empty())
            && context.stat(&context.expand(creates)?, true)?.is_some()
        {
            return Ok(Outcome::skipped(format!("skipped, since {creates} exists")));
        }
        let dest = context.expand(&self.dest)?;
        if !context.stat(&dest, true)?.is_some_and(|found| found.is_directory()) {
            return Err(Error::failed(format!("dest '{dest}' must be an existing dir")));
        }
        // Check mode needs the scratch folder too.
        let writing = Context { check_mode: false, ..*context };
        let scratch = paths::join(&context.temporary_folder()?, &format!("strictplay-{}", paths::random_name()));
        writing.apply(&[Change::MakeDirectory { path: &scratch, mode: 0o700 }])?;
        let outcome =
            self.bring(&scratch, &writing).and_then(|archive| self.unpack(&archive, &dest, &scratch, context));
        context.discard(&scratch);
        Ok(describe::summary(outcome?, context.stat(&dest, true)?.as_ref()).with("dest", dest).with("src", self.src))
    }
}

impl Unarchive {
    /// The archive's path on the host.
    fn bring(&self, scratch: &str, context: &Context<'_>) -> Result<String> {
        let copy = paths::join(scratch, &format!("archive-{}", paths::file_name(&self.src)));
        if !self.remote_src && self.copy {
            let source = context.controller.find_source("files", &self.src)?;
            Replacement::default().write(&copy, None, Content::Local(&source), context)?;
        } else if self.src.contains("://") {
            let copy = paths::join(scratch, "archive");
            return download_to(&self.src, &copy, self.validate_certs, context).map(|()| copy);
        } else {
            let source = context.expand(&self.src)?;
            context.stat(&source, true)?.ok_or_else(|| Error::failed(format!("Source '{source}' does not exist")))?;
            return absolute(&source, context);
        }
        Ok(copy)
    }

    fn unpack(&self, archive: &str, dest: &str, scratch: &str, context: &Context<'_>) -> Result<Outcome> {
        let start = context.run(&["head", "-c", "8", archive], None)?.stdout;
        let is_zip = start.starts_with(b"PK\x03\x04");
        let compression = COMPRESSIONS.iter().filter(|(magic, _)| start.starts_with(magic)).map(|(_, flag)| *flag);
        let given = |name: &Option<String>| name.clone().filter(|name| !name.is_empty());
        let group = given(&self.attributes.group).map(|group| format!(":{group}")).unwrap_or_default();
        let owner = given(&self.attributes.owner).unwrap_or_default() + &group;
        let mode = self.attributes.mode.as_ref().map(Mode::spelling).unwrap_or_default();
        let (tool, dry) = (if is_zip { "unzip" } else { "tar" }, if context.check_mode { "dry" } else { "" });
        let dest = absolute(dest, context)?;
        let mut argv =
            vec!["sh", "-c", include_str!("unarchive.sh"), "unarchive", tool, scratch, &dest, &owner, &mode, dry];
        let options: Vec<&str> = compression.chain(self.extra_opts.iter().map(String::as_str)).collect();
        let members = self.members(archive, is_zip);
        argv.extend(self.keep_newer.then_some(if is_zip { "-u" } else { "--keep-newer-files" }));
        argv.extend(options.iter().chain(&members));
        let exit = context.run(&argv, None)?;
        if exit.rc != 0 {
            let outcome = Outcome { changed: false, ..report(exit, true, context) };
            return Ok(outcome.with("msg", format!("{tool} could not unpack {} in {dest}", self.src)));
        }
        let mut outcome =
            Outcome::changed(!exit.stdout.is_empty()).with("handler", if is_zip { "ZipArchive" } else { "TgzArchive" });
        if self.list_files {
            let lister = if is_zip { vec!["unzip", "-Z1"] } else { [vec!["tar", "-t"], options].concat() };
            let listing = crate::system::output(&[lister, members].concat(), context)?;
            outcome.set("files", listing.lines().collect::<Vec<_>>());
        }
        Ok(outcome)
    }

    /// The arguments that name the archive and choose from it.
    fn members<'a>(&'a self, archive: &'a str, is_zip: bool) -> Vec<&'a str> {
        let (include, exclude) = (self.include.iter().map(String::as_str), self.exclude.iter().map(String::as_str));
        if is_zip {
            [archive].into_iter().chain(include).chain((exclude.len() > 0).then_some("-x")).chain(exclude).collect()
        } else {
            exclude.flat_map(|pattern| ["--exclude", pattern]).chain(["-f", archive, "--"]).chain(include).collect()
        }
    }
}

fn absolute(path: &str, context: &Context<'_>) -> Result<String> {
    if path.starts_with('/') {
        return Ok(path.to_owned());
    }
    Ok(paths::join(crate::system::output(&["pwd"], context)?.trim_end_matches('\n'), path))
}
