//! HTTP requests, made from the host.

use std::io::{self, Read, Write};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use indexmap::IndexMap;
use jiff::Timestamp;
use tempfile::NamedTempFile;
use ureq::http::{self, Uri};
use ureq::unversioned::transport::{ConnectProxyConnector, Connector};
use ureq::{Agent, Body};

use super::address::{name_in, parse, resolve};
use super::credentials::{from_netrc, proxy_for};
use super::encryption::Encryptor;
use super::tls::Tls;
use super::transport::{Dialer, explain};
use crate::parameter::{Secret, python_text};
use crate::{Context, Error, Fields, Result, parameters};

const REDIRECTS: usize = 10;
/// These go only to the server that the task names.
const CREDENTIALS: &[&str] = &["authorization", "cookie", "host"];

parameters! {
    /// How a request is made.
    pub struct Client {
        /// Further request headers.
        headers: Option<Fields>,
        /// The `User-Agent` header.
        http_agent: String = "ansible-httpget",
        /// The user for basic authentication.
        url_username | username | user: Option<String>,
        /// The password for basic authentication.
        url_password | password: Option<Secret>,
        /// Whether to send the password at once, rather than when the server asks for it.
        force_basic_auth: bool = false,
        /// Whether to look for a password in the host's `~/.netrc`.
        use_netrc: bool = true,
        /// Whether to follow the host's `http_proxy`, `https_proxy` and `no_proxy`.
        use_proxy: bool = true,
        /// Headers to leave out after a redirect. Credentials never go to another server.
        unredirected_headers: Vec<String> = [],
        /// Whether to unpack a response with `Content-Encoding: gzip`.
        decompress: bool = true,
    }
    with { tls: Tls }
}

#[derive(Clone, Default)]
pub struct Request<'a> {
    pub method: &'a str,
    pub url: &'a str,
    /// Lower-case names. The task's `headers` override them.
    pub headers: IndexMap<String, String>,
    pub body: Option<&'a [u8]>,
    pub follows_redirects: bool,
    pub timeout_seconds: u64,
}

impl Request<'_> {
    /// Asks for the content only if it is newer than `time`.
    pub fn unless_older_than(&mut self, time: Timestamp) {
        self.headers.insert("if-modified-since".to_owned(), time.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string());
    }
}

pub struct Response {
    /// Where the last redirect led.
    pub url: String,
    pub redirected: bool,
    pub head: http::response::Parts,
    body: Box<dyn Read>,
}

impl Client {
    /// Any status is a response. [`Error::Failed`] means that there was none.
    pub fn send(&self, request: &Request<'_>, context: &Context<'_>) -> Result<Response> {
        let mut request = request.clone();
        request.headers.insert("user-agent".to_owned(), self.http_agent.clone());
        let given =
            self.headers.iter().flatten().map(|(name, value)| (name.to_lowercase(), python_text(value.clone())));
        request.headers.extend(given);
        let (mut uri, login) = parse(request.url)?;
        let mut answer = self.authorize(&uri, login, &mut request, context)?;
        let mut redirects = 0;
        loop {
            let (head, body) = self.exchange(&uri, &request, context)?.into_parts();
            let status = head.status.as_u16();
            if let Some(answer) = answer.take_if(|_| status == 401) {
                request.headers.insert("authorization".to_owned(), answer);
                continue;
            }
            let location = header(&head, "location")
                .filter(|_| request.follows_redirects && matches!(status, 301..=303 | 307 | 308));
            let Some(location) = location else {
                let is_packed = self.decompress
                    && request.method != "HEAD"
                    && status != 304
                    && header(&head, "content-encoding").as_deref() == Some("gzip");
                let body = body.into_reader();
                let body: Box<dyn Read> =
                    if is_packed { Box::new(flate2::read::MultiGzDecoder::new(body)) } else { Box::new(body) };
                let url = if redirects > 0 { uri.to_string() } else { request.url.to_owned() };
                return Ok(Response { url, redirected: redirects > 0, head, body });
            };
            redirects += 1;
            if redirects > REDIRECTS {
                return Err(Error::failed(format!("the server redirected more than {REDIRECTS} times")));
            }
            let (next, _) = parse(&resolve(&uri, &location))?;
            let is_upgrade =
                uri.host() == next.host() && uri.port().or(next.port()).is_none() && next.scheme_str() == Some("https");
            if !is_upgrade && (next.scheme(), next.authority()) != (uri.scheme(), uri.authority()) {
                request.headers.retain(|name, _| !CREDENTIALS.contains(&name.as_str()));
                answer = None;
            }
            request
                .headers
                .retain(|name, _| !self.unredirected_headers.iter().any(|listed| listed.eq_ignore_ascii_case(name)));
            if status < 307 && request.method != "HEAD" {
                (request.method, request.body) = ("GET", None);
                request.headers.retain(|name, _| !name.starts_with("content-"));
            }
            uri = next;
        }
    }

    /// Adds the password to the request, or returns it as the header to send once the server asks.
    fn authorize(
        &self,
        uri: &Uri,
        in_url: Option<String>,
        request: &mut Request<'_>,
        context: &Context<'_>,
    ) -> Result<Option<String>> {
        let basic = |login: String| format!("Basic {}", STANDARD.encode(login));
        let password = self.url_password.as_ref().map_or("", |password| &password.0);
        let given = self.url_username.as_ref().filter(|user| !user.is_empty()).map(|user| format!("{user}:{password}"));
        let login = match given.or(in_url) {
            Some(login) if !self.force_basic_auth => return Ok(Some(basic(login))),
            None if self.use_netrc && !request.headers.contains_key("authorization") => {
                from_netrc(uri.host().unwrap_or_default(), context)?
                    .map(|(user, password)| format!("{user}:{password}"))
            }
            login => login,
        };
        request.headers.extend(login.map(|login| ("authorization".to_owned(), basic(login))));
        Ok(None)
    }

    fn exchange(&self, uri: &Uri, request: &Request<'_>, context: &Context<'_>) -> Result<http::Response<Body>> {
        let proxy = if self.use_proxy { proxy_for(uri, context)? } else { None };
        let config =
            Agent::config_builder().http_status_as_error(false).max_redirects(0).allow_non_standard_methods(true);
        let is_secure = proxy.iter().map(ureq::Proxy::uri).chain([uri]).any(|uri| uri.scheme_str() == Some("https"));
        let tls = is_secure.then(|| self.tls.config(context)).transpose()?;
        let dialer = Dialer::new(Duration::from_secs(request.timeout_seconds), context);
        let connector = ().chain(ConnectProxyConnector::default()).chain(dialer.clone()).chain(Encryptor(tls));
        let agent = Agent::with_parts(config.proxy(proxy).build(), connector, dialer);
        let builder = http::Request::builder().method(request.method).uri(uri);
        let builder = request.headers.iter().fold(builder, |builder, (name, value)| builder.header(name, value));
        let malformed =
            |cause| Error::usage(format!("the request's method or one of its headers is malformed: {cause}"));
        match request.body.or(matches!(request.method, "POST" | "PUT" | "PATCH").then_some(&[])) {
            Some(body) => agent.run(builder.body(body).map_err(malformed)?),
            None => agent.run(builder.body(()).map_err(malformed)?),
        }
        .map_err(explain)
    }
}

impl Response {
    pub fn status(&self) -> u16 {
        self.head.status.as_u16()
    }

    pub fn header(&self, name: &str) -> Option<String> {
        header(&self.head, name)
    }

    pub fn message(&self) -> String {
        match self.status() {
            200..300 => format!("OK ({} bytes)", self.header("content-length").as_deref().unwrap_or("unknown")),
            status => format!("HTTP Error {status}: {}", self.head.status.canonical_reason().unwrap_or_default()),
        }
    }

    /// The name for the content inside a folder.
    pub fn file_name(&self) -> String {
        let disposition = self.header("content-disposition").unwrap_or_default();
        let offered = disposition.split(';').find_map(|part| part.trim().strip_prefix("filename="));
        let name = offered.map_or_else(|| name_in(&self.url), |name| name.trim_matches('"').to_owned());
        name.rsplit('/').next().filter(|name| !matches!(*name, "" | "." | "..")).unwrap_or("index.html").to_owned()
    }

    pub fn read(&mut self, context: &Context<'_>) -> Result<Vec<u8>> {
        let (mut content, limit) = (Vec::new(), crate::limits::FILE_BYTES);
        let read = self.body.by_ref().take(limit as u64 + 1).read_to_end(&mut content);
        match read.map_err(|cause| context.watch.explain("read", "the response", &cause))? {
            size if size > limit => {
                Err(Error::failed(format!("the response is larger than {} MiB; save it with `dest`", limit >> 20)))
            }
            _ => Ok(content),
        }
    }

    /// Streams the content into a private file on the controller.
    pub fn save(&mut self, context: &Context<'_>) -> Result<NamedTempFile> {
        let saved = NamedTempFile::new()
            .and_then(|mut file| io::copy(&mut self.body, &mut file).and_then(|_| file.flush()).map(|()| file));
        saved.map_err(|cause| context.watch.explain("download", "the content", &cause))
    }
}

fn header(head: &http::response::Parts, name: &str) -> Option<String> {
    let values: Vec<_> =
        head.headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
    (!values.is_empty()).then(|| values.join(", "))
}
