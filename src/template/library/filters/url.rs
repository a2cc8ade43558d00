use minijinja::Value;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::problem::Result;
use crate::template::library::call::fail;
use crate::template::library::{Builtin, Call, define};
use crate::template::value;

const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'.').remove(b'-').remove(b'~');
const IN_PATH: &AsciiSet = &IN_QUERY.remove(b'/');

pub const FILTERS: &[Builtin] = &[
    define("urlsplit", "query", split),
    define("urlencode", "", encode),
    define("urldecode", "", |call| {
        Ok(percent_decode_str(&call.input_text()?.replace('+', " ")).decode_utf8_lossy().into())
    }),
    define("urlize", "trim_url_limit nofollow target rel", link),
];

/// Any text splits, as with Python's `urlsplit`.
pub struct Parts<'a> {
    pub scheme: String,
    pub netloc: &'a str,
    path: &'a str,
    query: &'a str,
    fragment: &'a str,
}

impl<'a> Parts<'a> {
    pub fn split(url: &'a str) -> Self {
        let is_scheme = |text: &str| {
            text.starts_with(|first: char| first.is_ascii_alphabetic())
                && text.chars().all(|own| own.is_ascii_alphanumeric() || "+-.".contains(own))
        };
        let (scheme, rest) = url.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", url));
        let (rest, fragment) = rest.split_once('#').unwrap_or((rest, ""));
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (netloc, path) =
            rest.strip_prefix("//").map_or(("", rest), |rest| rest.split_at(rest.find('/').unwrap_or(rest.len())));
        Self { scheme: scheme.to_lowercase(), netloc, path, query, fragment }
    }
}

fn split(call: &Call<'_>) -> Result<Value> {
    let url = call.input_text()?;
    let parts = Parts::split(&url);
    let (login, address) =
        parts.netloc.rsplit_once('@').map_or((None, parts.netloc), |(login, rest)| (Some(login), rest));
    let (host, port) = address.rsplit_once(':').filter(|(_, port)| !port.contains(']')).unwrap_or((address, ""));
    let Ok(port) = (!port.is_empty()).then(|| port.parse::<u16>()).transpose() else {
        return fail("the port is not a number");
    };
    let all = Value::from_pairs([
        ("fragment", Value::from(parts.fragment)),
        ("hostname", (!host.is_empty()).then(|| host.trim_matches(['[', ']']).to_lowercase()).into()),
        ("netloc", parts.netloc.into()),
        ("password", login.and_then(|login| login.split_once(':')).map(|(_, password)| password).into()),
        ("path", parts.path.into()),
        ("port", port.into()),
        ("query", parts.query.into()),
        ("scheme", parts.scheme.into()),
        ("username", login.and_then(|login| login.split(':').next()).into()),
    ]);
    match call.get("query").filter(|name| name.is_true()) {
        Some(name) => value::get(&all, name).map_or_else(|| fail(format!("a URL has no part `{name}`")), Ok),
        None => Ok(all),
    }
}

fn encode(call: &Call<'_>) -> Result<Value> {
    let pairs = match call.input {
        map if value::is_map(map) => value::entries(map)?.into_iter().map(|(key, item)| vec![key, item]).collect(),
        pairs if value::is_list(pairs) => call.items()?.iter().map(value::items).collect::<Result<Vec<_>>>()?,
        _ => return Ok(utf8_percent_encode(&call.input_text()?, IN_PATH).to_string().into()),
    };
    let part = |part: &Value| Ok(utf8_percent_encode(&value::text(part)?, IN_QUERY).to_string().replace("%20", "+"));
    let pair = |pair: &Vec<Value>| Ok(pair.iter().map(part).collect::<Result<Vec<_>>>()?.join("="));
    Ok(pairs.iter().map(pair).collect::<Result<Vec<_>>>()?.join("&").into())
}

fn link(call: &Call<'_>) -> Result<Value> {
    let (rel, limit) =
        (call.text_or("rel", "")?, usize::try_from(call.integer_or("trim_url_limit", -1)?).unwrap_or(usize::MAX));
    let mut relations: std::collections::BTreeSet<_> = rel.split_whitespace().chain(["noopener"]).collect();
    relations.extend(call.flag("nofollow").then_some("nofollow"));
    let target = call.get("target").map(|target| format!(" target=\"{}\"", value::escape_html(&target.to_string())));
    let attributes =
        format!(" rel=\"{}\"{}", value::escape_html(&Vec::from_iter(relations).join(" ")), target.unwrap_or_default());
    let mut out = String::new();
    for word in value::escape_html(&call.input_text()?).split_inclusive(char::is_whitespace) {
        let (before, rest) = word.split_at(word.len() - word.trim_start_matches('(').len());
        let (url, after) = rest.split_at(rest.trim_end().trim_end_matches(['.', ',', ')']).len());
        let label = if url.chars().count() > limit {
            url.chars().take(limit).collect::<String>() + "..."
        } else {
            url.to_owned()
        };
        let linked = match url.split_once('@') {
            _ if url.starts_with("http://") || url.starts_with("https://") => {
                format!("<a href=\"{url}\"{attributes}>{label}</a>")
            }
            _ if url.starts_with("www.") => format!("<a href=\"https://{url}\"{attributes}>{label}</a>"),
            Some((user, domain)) if !user.is_empty() && domain.contains('.') && !url.contains(':') => {
                format!("<a href=\"mailto:{url}\">{url}</a>")
            }
            _ => url.to_owned(),
        };
        out.extend([before, &linked, after]);
    }
    Ok(out.into())
}
