//! What a request takes from the host's environment: a proxy, and passwords in `.netrc`.

use ureq::Proxy;
use ureq::http::Uri;

use crate::access::unless_failed;
use crate::{Context, Error, Result};

/// The proxy that `http_proxy`, `https_proxy` and `no_proxy` choose for `uri`.
pub fn proxy_for(uri: &Uri, context: &Context<'_>) -> Result<Option<Proxy>> {
    let variable = |name: &str| -> Result<String> {
        Ok(context.variable(name)?.or(context.variable(&name.to_uppercase())?).unwrap_or_default())
    };
    let name = format!("{}_proxy", uri.scheme_str().unwrap_or_default());
    let address = variable(&name)?;
    if address.is_empty() || is_exempt(uri, &variable("no_proxy")?) {
        return Ok(None);
    }
    let proxy = Proxy::new(&address).ok().filter(|_| !address.starts_with("socks"));
    proxy.map(Some).ok_or_else(|| Error::failed(format!("${name} is not the address of an HTTP proxy")))
}

fn is_exempt(uri: &Uri, no_proxy: &str) -> bool {
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']).to_lowercase();
    let with_port = format!("{host}:{}", uri.port_u16().unwrap_or_default());
    no_proxy.to_lowercase().split(',').map(|entry| entry.trim().trim_start_matches('.')).any(|entry| {
        let covers =
            |name: &String| name.strip_suffix(entry).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        entry == "*" || !entry.is_empty() && [&host, &with_port].into_iter().any(covers)
    })
}

/// The login and password that the host's `.netrc` has for `host`.
pub fn from_netrc(host: &str, context: &Context<'_>) -> Result<Option<(String, String)>> {
    let path = context.variable("NETRC")?.map_or_else(|| context.expand("~/.netrc"), Ok)?;
    let text = String::from_utf8_lossy(&unless_failed(context.read(&path))?).into_owned();
    let mut words = text.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(str::split_whitespace);
    let (mut applies, mut login, mut password) = (false, None, None);
    while let Some(word) = words.next() {
        match word {
            "machine" | "default" if applies => break,
            "machine" => applies = words.next() == Some(host),
            "default" => applies = true,
            "login" => login = words.next().filter(|_| applies),
            "password" => password = words.next().filter(|_| applies),
            _ => {}
        }
    }
    Ok(login.zip(password).map(|(login, password)| (login.to_owned(), password.to_owned())))
}
