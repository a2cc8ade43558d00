use std::time::Instant;

use percent_encoding::percent_decode_str;
use serde_json::json;

use super::address::name_in;
use super::client::{Client, Request};
use crate::files::{Attributes, Content, Installation, Replacement, describe};
use crate::host::{Algorithm, Local, Metadata, Probe};
use crate::parameter::FromArgument;
use crate::{Context, Error, Fields, Host, Module, Outcome, Result, parameters, paths};

parameters! {
    /// Downloads a file to the host, and puts it in place once it is whole and has the right checksum.
    ///
    /// Returns `dest`, `url`, `msg`, `status_code`, `elapsed`, `checksum_src`, `checksum_dest` and the file's `mode`,
    /// `owner`, `group` and `size`.
    pub struct GetUrl {
        /// The http, https or file URL.
        url: String,
        /// The file to write, or a folder to write it in.
        dest: String,
        /// `ALGORITHM:DIGEST`, or `ALGORITHM:URL` of a list of digests. A file that has it is not downloaded again.
        checksum: String = "",
        /// Whether to download even if the server says that the file is no newer than `dest`.
        force | thirsty: bool = false,
        /// Whether to keep the old content in a file with the time in its name, returned as `backup_file`.
        backup: bool = false,
        /// Only checked to be a folder: the file is always written beside `dest` first.
        tmp_dest: Option<String>,
        /// For how many seconds the server may be silent.
        timeout: u64 = 10,
    }
    with { client: Client, attributes: Attributes }
}

/// A digest that the file must have.
type Expected = (Algorithm, String);

impl Module for GetUrl {
    const NAMES: &'static [&'static str] = &["ansible.builtin.get_url"];
    const UNSUPPORTED: &'static [&'static str] = super::UNSUPPORTED;

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let start = Instant::now();
        if let Some(folder) = self.tmp_dest.as_deref().filter(|folder| !folder.is_empty())
            && !context.stat(&context.expand(folder)?, true)?.is_some_and(|found| found.is_directory())
        {
            return Err(Error::failed(format!("`tmp_dest` {folder} is not a folder")));
        }
        let dest = context.expand(&self.dest)?;
        let expected = self.expected(context)?;
        let probe = Probe { follow: true, checksum: expected.as_ref().map(|(algorithm, _)| *algorithm) };
        let found = context.host.stat(&dest, probe, &context.watch)?;
        let outcome = match (&found, &expected) {
            (Some(found), Some((_, digest))) if !self.force && found.checksum.as_ref() == Some(digest) => {
                self.keep(&dest, found, context)?.with("msg", "file already exists")
            }
            _ => self.download(&dest, found.as_ref(), expected.as_ref(), context)?,
        };
        Ok(outcome.with("url", self.url).with("elapsed", start.elapsed().as_secs()))
    }
}

impl GetUrl {
    fn request<'a>(&self, url: &'a str) -> Request<'a> {
        Request { method: "GET", url, follows_redirects: true, timeout_seconds: self.timeout, ..Request::default() }
    }

    fn expected(&self, context: &Context<'_>) -> Result<Option<Expected>> {
        if self.checksum.is_empty() {
            return Ok(None);
        }
        let malformed =
            || Error::usage("`checksum` must be ALGORITHM:DIGEST or ALGORITHM:URL, such as `sha256:9f86...`");
        let (algorithm, digest) = self.checksum.split_once(':').ok_or_else(malformed)?;
        let algorithm = Algorithm::from_argument(algorithm.to_lowercase().into()).map_err(Error::usage)?;
        let digest = if digest.contains("://") { self.look_up(digest, context)? } else { digest.to_owned() };
        let digest: String = digest.to_lowercase().chars().filter(char::is_ascii_alphanumeric).collect();
        let is_hexadecimal = !digest.is_empty() && digest.chars().all(|digit| digit.is_ascii_hexdigit());
        if is_hexadecimal { Ok(Some((algorithm, digest))) } else { Err(malformed()) }
    }

    /// The digest for this file in a list such as `sha256sum` writes.
    fn look_up(&self, url: &str, context: &Context<'_>) -> Result<String> {
        let list = match local_path(url) {
            Some(path) => context.read(&path)?,
            None => match self.client.send(&self.request(url), context)? {
                mut response if response.status() == 200 => response.read(context)?,
                response => return Err(Error::failed(format!("cannot download {url}: {}", response.message()))),
            },
        };
        let (list, name) = (String::from_utf8_lossy(&list), name_in(&self.url));
        let digest = list.lines().find_map(|line| match *line.split_whitespace().collect::<Vec<_>>() {
            [digest] if list.trim() == digest => Some(digest),
            [_, file, "=", digest] if file.trim_matches(['(', ')']) == name => Some(digest),
            [digest, ref file @ ..] if paths::file_name(file.join(" ").trim_start_matches('*')) == name => Some(digest),
            _ => None,
        });
        digest.map(str::to_owned).ok_or_else(|| Error::failed(format!("{url} has no checksum for {name}")))
    }

    fn keep(&self, dest: &str, found: &Metadata, context: &Context<'_>) -> Result<Outcome> {
        let mut outcome = Outcome::unchanged().with("dest", dest);
        self.attributes.enforce(&context.follow_links(dest)?, found, &mut outcome, context)?;
        Ok(describe::summary(outcome, context.stat(dest, true)?.as_ref()))
    }

    fn download(
        &self,
        dest: &str,
        found: Option<&Metadata>,
        expected: Option<&Expected>,
        context: &Context<'_>,
    ) -> Result<Outcome> {
        let place = |name: &str| {
            if found.is_some_and(Metadata::is_directory) { paths::join(dest, name) } else { dest.to_owned() }
        };
        if let Some(path) = local_path(&self.url) {
            self.verify(&**context.host, &path, expected, context)?;
            return self.install(Content::Remote(&path), &place(paths::file_name(&path)), context);
        }
        let mut request = self.request(&self.url);
        let current = found.filter(|found| found.is_file() && !self.force && expected.is_none());
        if let Some(current) = current {
            request.unless_older_than(current.modified);
        }
        if context.check_mode {
            request.method = "HEAD";
        }
        let mut response = match self.client.send(&request, context) {
            Err(Error::Failed(cause)) => {
                return Ok(Outcome::failed(format!("Request failed: {cause}"))
                    .with("status_code", -1)
                    .with("dest", dest));
            }
            other => other?,
        };
        let dest = place(&response.file_name());
        let outcome = match (response.status(), current) {
            (304, Some(current)) => self.keep(&dest, current, context)?,
            (200, _) if context.check_mode => Outcome::changed(true),
            (200, _) => {
                let file = response.save(context)?;
                self.verify(&Local, &file.path().to_string_lossy(), expected, context)?;
                self.install(Content::Local(file.path()), &dest, context)?
            }
            _ => Outcome { failed: true, ..Outcome::default() }.with("response", response.message()),
        };
        let message =
            if outcome.failed { format!("Request failed: {}", response.message()) } else { response.message() };
        Ok(outcome.with("msg", message).with("status_code", response.status()).with("dest", dest))
    }

    fn verify(&self, holder: &dyn Host, path: &str, expected: Option<&Expected>, context: &Context<'_>) -> Result<()> {
        let Some((algorithm, digest)) = expected else { return Ok(()) };
        let found = holder.stat(path, Probe { follow: true, checksum: Some(*algorithm) }, &context.watch)?;
        match found.and_then(|found| found.checksum) {
            Some(actual) if actual == *digest => Ok(()),
            Some(actual) => {
                Err(Error::failed(format!("The checksum for {} did not match {digest}; it was {actual}.", self.url)))
            }
            None => Err(Error::failed(format!("{path} is not a readable file"))),
        }
    }

    fn install(&self, content: Content<'_>, dest: &str, context: &Context<'_>) -> Result<Outcome> {
        let before =
            context.host.stat(dest, Probe { follow: true, checksum: Some(Algorithm::Sha1) }, &context.watch)?;
        let replacement = Replacement { backup: self.backup, validate: None, attributes: self.attributes.clone() };
        let mut outcome = install(content, dest, replacement, context)?;
        let checksum = outcome.fields.remove("checksum");
        Ok(outcome.with("checksum_src", checksum).with("checksum_dest", before.and_then(|before| before.checksum)))
    }
}

fn local_path(url: &str) -> Option<String> {
    Some(percent_decode_str(url.strip_prefix("file://")?).decode_utf8_lossy().into_owned())
}

pub(super) fn install(
    content: Content<'_>,
    dest: &str,
    replacement: Replacement,
    context: &Context<'_>,
) -> Result<Outcome> {
    let installation = Installation {
        dest: dest.to_owned(),
        force: true,
        follow: false,
        directory_mode: None,
        checksum: None,
        replacement,
    };
    installation.install(dest, None, content, &Context { diff: false, ..*context })
}

/// Downloads a file that another module needs, even in check mode.
pub fn download_to(url: &str, dest: &str, validate_certs: bool, context: &Context<'_>) -> Result<()> {
    let arguments = [("url", json!(url)), ("dest", json!(dest)), ("validate_certs", json!(validate_certs))];
    let arguments = Fields::from_iter(arguments.map(|(name, value)| (name.to_owned(), value)));
    let outcome = (crate::Definition::of::<GetUrl>().run)(arguments, &Context { check_mode: false, ..*context })?;
    match outcome.text("msg").filter(|_| outcome.failed) {
        Some(cause) => Err(Error::failed(format!("cannot download {url}: {cause}"))),
        None => Ok(()),
    }
}
