//! URLs.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use ureq::http::Uri;

use crate::{Error, Result};

const ILLEGAL_IN_URLS: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

/// The last name in a URL's path.
pub fn name_in(url: &str) -> String {
    let path = url.split(['?', '#']).next().and_then(|url| url.splitn(4, '/').nth(3)).unwrap_or_default();
    percent_decode_str(path.rsplit('/').next().unwrap_or_default()).decode_utf8_lossy().into_owned()
}

/// The URL without its `user:password`, and that.
pub fn parse(url: &str) -> Result<(Uri, Option<String>)> {
    let invalid = || Error::failed(format!("`{url}` is not an http or https URL"));
    let encoded = utf8_percent_encode(url.trim(), ILLEGAL_IN_URLS).to_string();
    let (scheme, rest) = encoded.split_once("://").ok_or_else(invalid)?;
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let (login, server) = authority.rsplit_once('@').map_or((None, authority), |(login, server)| (Some(login), server));
    let uri: Uri = format!("{scheme}://{server}{path}").parse().map_err(|_| invalid())?;
    let has_sound_port = uri.port().is_some() || uri.host() == Some(server);
    if !has_sound_port || !matches!(uri.scheme_str(), Some("http" | "https")) {
        return Err(invalid());
    }
    Ok((uri, login.map(|login| percent_decode_str(login).decode_utf8_lossy().into_owned())))
}

/// Where a `Location` header points. Servers resolve `..` themselves.
pub fn resolve(base: &Uri, location: &str) -> String {
    let (scheme, server) =
        (base.scheme_str().unwrap_or_default(), base.authority().map_or("", |server| server.as_str()));
    let folder = base.path().rsplit_once('/').map_or("", |(folder, _)| folder);
    match location.as_bytes() {
        [b'/', b'/', ..] => format!("{scheme}:{location}"),
        [b'/', ..] => format!("{scheme}://{server}{location}"),
        [b'?', ..] => format!("{scheme}://{server}{}{location}", base.path()),
        _ if location.split(['/', '?']).next().is_some_and(|first| first.ends_with(':')) => location.to_owned(),
        _ => format!("{scheme}://{server}{folder}/{location}"),
    }
}

/// [`resolve`], for a URL that has been requested.
pub fn absolute(base: &str, location: &str) -> Result<String> {
    Ok(resolve(&parse(base)?.0, location))
}
