use std::time::Instant;

use serde_json::Value;

use super::address::absolute;
use super::body::Format;
use super::client::{Client, Request, Response};
use super::get_url::install;
use crate::files::{Attributes, Content, Replacement};
use crate::{Context, Error, Fields, Module, Outcome, Result, choices, parameters, paths};

choices! {
    pub enum Follow {
        All = "all", Safe = "safe", None = "none", Urllib2 = "urllib2", Yes = "yes", No = "no", True = "True", False = "False",
    }
}

parameters! {
    /// Makes an HTTP request from the host.
    ///
    /// Returns `status`, `url`, `msg`, `redirected`, `elapsed`, `cookies`, `cookies_string`, each response header with
    /// `_` for `-`, and `json` if the response is JSON. With no response, `status` is -1.
    pub struct Uri {
        /// The http or https URL.
        url: String,
        /// The request's method.
        method: String = "GET",
        /// What to send.
        body: Option<Value>,
        /// How `body` is encoded.
        body_format: Format = "raw",
        /// A file to send in place of `body`, looked for in `files`.
        src: Option<String>,
        /// Whether `src` is on the host.
        remote_src: bool = false,
        /// The statuses that mean success.
        status_code: Vec<i64> = [200],
        /// Whether to return `content`.
        return_content: bool = false,
        /// A file or folder on the host to save the content in. Returned as `path`.
        dest: Option<String>,
        /// Whether to refuse a cached copy.
        force: bool = false,
        /// Which redirects to follow. `safe` follows those of GET and HEAD.
        follow_redirects: Follow = "safe",
        /// A path. If it exists, no request is made.
        creates: Option<String>,
        /// A path. Unless it exists, no request is made.
        removes: Option<String>,
        /// For how many seconds the server may be silent.
        timeout: u64 = 30,
    }
    with { client: Client, attributes: Attributes }
}

impl Module for Uri {
    const NAMES: &'static [&'static str] = &["ansible.builtin.uri"];
    const UNSUPPORTED: &'static [&'static str] = super::UNSUPPORTED;

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        if context.check_mode {
            return Ok(Outcome::skipped("uri does not run in check mode"));
        }
        let creates = self.creates.as_ref().filter(|_| context.first_attempt);
        for (path, skip_if, state) in [(creates, true, "exists"), (self.removes.as_ref(), false, "does not exist")] {
            if let Some(path) = path
                && context.stat(&context.expand(path)?, true)?.is_some() == skip_if
            {
                return Ok(Outcome::unchanged().with("stdout", format!("skipped, since '{path}' {state}")));
            }
        }
        let start = Instant::now();
        let method = self.method.to_uppercase();
        let follows_redirects = match self.follow_redirects {
            Follow::All | Follow::Yes | Follow::True | Follow::Urllib2 => true,
            Follow::Safe => matches!(&*method, "GET" | "HEAD"),
            Follow::None | Follow::No | Follow::False => false,
        };
        let (body, kind) = self.content(context)?.unzip();
        let mut request = Request {
            method: &method,
            url: &self.url,
            body: body.as_deref(),
            follows_redirects,
            timeout_seconds: self.timeout,
            ..Request::default()
        };
        request.headers.extend(kind.flatten().map(|kind| ("content-type".to_owned(), kind)));
        let dest = self.dest.as_deref().map(|dest| context.expand(dest)).transpose()?;
        let found = dest.as_deref().map(|dest| context.stat(dest, true)).transpose()?.flatten();
        if self.force {
            request.headers.insert("cache-control".to_owned(), "no-cache".to_owned());
        } else if let Some(found) = found.as_ref().filter(|found| found.is_file()) {
            request.unless_older_than(found.modified);
        }
        let (status, mut outcome) = match self.client.send(&request, context) {
            Ok(response) => {
                let is_folder = found.is_some_and(|found| found.is_directory());
                let dest = dest.map(|dest| if is_folder { paths::join(&dest, &response.file_name()) } else { dest });
                (response.status().into(), self.receive(response, dest, context)?)
            }
            Err(Error::Failed(cause)) => {
                let mut outcome = Outcome::unchanged().with("url", &*self.url).with("redirected", false);
                outcome.fields.extend(self.return_content.then(|| ("content".to_owned(), "".into())));
                (-1, outcome.with("msg", format!("Request failed: {cause}")))
            }
            Err(other) => return Err(other),
        };
        if !self.status_code.contains(&status) {
            let cause = outcome.text("msg").unwrap_or_default();
            let message = format!("Status code was {status} and not {:?}: {cause}", self.status_code);
            outcome = Outcome { failed: true, ..outcome }.with("msg", message);
        }
        Ok(outcome.with("status", status).with("elapsed", start.elapsed().as_secs()))
    }

    fn is_risky_to_repeat(&self) -> bool {
        !matches!(&*self.method.to_uppercase(), "GET" | "HEAD" | "OPTIONS" | "PUT") && self.creates.is_none()
    }
}

impl Uri {
    fn content(&self, context: &Context<'_>) -> Result<Option<(Vec<u8>, Option<String>)>> {
        let bytes = match (&self.body, &self.src) {
            (Some(_), Some(_)) => return Err(Error::usage("give `body` or `src`, not both")),
            (Some(body), None) => return self.body_format.encode(body.clone(), context).map(Some),
            (None, Some(src)) if self.remote_src => context.read(&context.expand(src)?)?,
            (None, Some(src)) => std::fs::read(context.controller.find_source("files", src)?)
                .map_err(|cause| Error::io("read", src, &cause))?,
            (None, None) => return Ok(None),
        };
        Ok(Some((bytes, (self.body_format == Format::Json).then(|| "application/json".to_owned()))))
    }

    fn receive(&self, mut response: Response, dest: Option<String>, context: &Context<'_>) -> Result<Outcome> {
        let kind = response.header("content-type").unwrap_or_default().to_lowercase();
        let is_json =
            kind.split([';', ',']).any(|kind| kind.trim().ends_with("/json") || kind.trim().ends_with("+json"));
        let content = (self.return_content || is_json).then(|| response.read(context)).transpose()?;
        let is_wanted = response.status() != 304 && self.status_code.contains(&response.status().into());
        let mut outcome = Outcome::unchanged();
        if let Some(dest) = dest.as_deref().filter(|_| is_wanted) {
            let replacement = Replacement { attributes: self.attributes.clone(), ..Replacement::default() };
            outcome = match &content {
                Some(bytes) => install(Content::Bytes(bytes), dest, replacement, context)?,
                None => install(Content::Local(response.save(context)?.path()), dest, replacement, context)?,
            };
        }
        let headers = response
            .head
            .headers
            .keys()
            .map(|name| (name.as_str().replace('-', "_"), response.header(name.as_str()).into()));
        // A server must not be able to set the result's state, or the host's facts.
        let reserved = ["ansible_", "rc", "failed", "changed", "skipped"];
        outcome
            .fields
            .extend(headers.filter(|(name, _)| !name.starts_with(reserved[0]) && !reserved.contains(&name.as_str())));
        if let Some(location) = response.header("location") {
            outcome.set("location", absolute(&response.url, &location)?);
        }
        let set_cookies = response.head.headers.get_all("set-cookie");
        let cookies: Vec<&str> =
            set_cookies.iter().filter_map(|cookie| cookie.to_str().ok()?.split(';').next()).collect();
        let pairs = cookies.iter().filter_map(|cookie| cookie.split_once('='));
        outcome.set("cookies", pairs.map(|(name, value)| (name.to_owned(), value.into())).collect::<Fields>());
        outcome.set("cookies_string", cookies.join("; "));
        let text = String::from_utf8_lossy(content.as_deref().unwrap_or_default());
        if let Some(json) = is_json.then(|| serde_json::from_str::<Value>(&text).ok()).flatten() {
            outcome.set("json", json);
        }
        if self.return_content {
            outcome.set("content", text);
        }
        outcome.fields.extend(dest.map(|dest| ("path".to_owned(), dest.into())));
        Ok(outcome.with("msg", response.message()).with("redirected", response.redirected).with("url", response.url))
    }
}
