//! `ipaddr` and its family, from the `ansible.utils` collection.

mod address;
mod query;

use std::net::IpAddr;

use ipnet::IpNet;
use minijinja::Value;

use self::address::{number, size};
use self::query::show;
use super::call::{as_text, fail, list, try_list};
use super::{Builtin, Call, define};
use crate::problem::{Problem, Result};
use crate::template::value;

pub const FILTERS: &[Builtin] = &[
    define("ipaddr", "query version alias", |call| ask(call, call.integer_or("version", 0)?)),
    define("ipv4", "query", |call| ask(call, 4)),
    define("ipv6", "query", |call| ask(call, 6)),
    define("ipwrap", "query", |call| {
        let wrap = |item: &Value| {
            let text = as_text(item)?;
            address::parse(&text)
                .filter(|_| text.contains(':'))
                .map_or(Ok(item.clone()), |net| query::answer("wrap", &text, net))
        };
        if value::is_list(call.input) { try_list(call.items()?.iter().map(wrap)) } else { wrap(call.input) }
    }),
    define("ipmath", "amount", |call| {
        let sum = address::add(required(call.input)?.addr(), whole(call, "amount")?);
        sum.map(show).ok_or_else(|| Problem::new("the result is not an address"))
    }),
    define("nthhost", "query", |call| {
        if_address(call, |net| Ok(address::nth(net, whole(call, "query")?).map_or(false.into(), show)))
    }),
    define("next_nth_usable", "offset", |call| {
        if_address(call, |net| Ok(address::usable_after(net, whole(call, "offset")?).map(show).into()))
    }),
    define("previous_nth_usable", "offset", |call| {
        if_address(call, |net| Ok(address::usable_after(net, whole(call, "offset")?.saturating_neg()).map(show).into()))
    }),
    define("ipsubnet", "query index", |call| if_address(call, |net| subnet(call, net))),
    define("network_in_network", "test", |call| {
        Ok(required(call.input)?.contains(&required(call.required("test")?)?).into())
    }),
    define("network_in_usable", "test", |call| {
        let (range, inner) = (address::usable(required(call.input)?), required(call.required("test")?)?);
        Ok(range.is_some_and(|(first, last)| first <= inner.network() && inner.broadcast() <= last).into())
    }),
    define("reduce_on_network", "network", |call| {
        let outer = required(call.required("network")?)?;
        Ok(list(call.items()?.into_iter().filter(|item| required(item).is_ok_and(|net| outer.contains(&net)))))
    }),
    define("cidr_merge", "action", merge),
    define("ip4_hex", "delimiter", |call| match required(call.input)?.addr() {
        IpAddr::V4(ip) => {
            Ok(ip.octets().map(|byte| format!("{byte:02x}")).join(&call.text_or("delimiter", "")?).into())
        }
        IpAddr::V6(_) => fail("it needs an IPv4 address"),
    }),
    define("hwaddr", "query alias", hardware),
    define("macaddr", "query", hardware),
    define("slaac", "query", |call| {
        let (net, Some([a, b, c, d, e, f])) = (required(call.input)?, mac(&call.text("query")?)) else {
            return Ok(false.into());
        };
        let host = u64::from_be_bytes([a ^ 2, b, c, 0xff, 0xfe, d, e, f]);
        Ok(address::add(net.network(), host.into()).filter(IpAddr::is_ipv6).map_or(false.into(), show))
    }),
];

pub const TESTS: &[Builtin] = &[
    define("ip", "", |call| holds(call, |_| true)),
    define("ipv4", "", |call| holds(call, |net| net.addr().is_ipv4())),
    define("ipv6", "", |call| holds(call, |net| net.addr().is_ipv6())),
    define("ip_address", "", |call| Ok(call.input_text()?.parse::<IpAddr>().is_ok().into())),
    define("ipv4_address", "", |call| Ok(call.input_text()?.parse::<std::net::Ipv4Addr>().is_ok().into())),
    define("ipv6_address", "", |call| Ok(call.input_text()?.parse::<std::net::Ipv6Addr>().is_ok().into())),
    define("loopback", "", |call| holds(call, |net| net.addr().is_loopback())),
    define("multicast", "", |call| holds(call, |net| net.addr().is_multicast())),
    define("private", "", |call| holds(call, |net| address::is_private(net.addr()))),
    define("public", "", |call| holds(call, |net| !address::is_private(net.addr()))),
    define("mac", "", |call| Ok(mac(&call.input_text()?).is_some().into())),
    define("in_network", "network", is_inside),
    define("subnet_of", "network", is_inside),
    define("in_any_network", "network", is_inside),
];

fn required(given: &Value) -> Result<IpNet> {
    let text = as_text(given)?;
    address::parse(&text).ok_or_else(|| Problem::new(format!("'{text}' is not an IP address or network")))
}

fn whole(call: &Call<'_>, name: &str) -> Result<i128> {
    call.text(name)?.parse().or_else(|_| fail(format!("`{name}` must be a whole number")))
}

fn if_address(call: &Call<'_>, answer: impl Fn(IpNet) -> Result<Value>) -> Result<Value> {
    address::parse(&call.input_text()?).map_or(Ok(false.into()), answer)
}

/// A network with host bits set is neither an address nor a network to these tests.
fn holds(call: &Call<'_>, test: impl Fn(IpNet) -> bool) -> Result<Value> {
    let net = call.input.as_str().filter(|text| text.contains(['.', ':'])).and_then(address::parse);
    Ok(net.is_some_and(|net| net == net.trunc() && test(net)).into())
}

fn is_inside(call: &Call<'_>) -> Result<Value> {
    let outer = value::one_or_many(call.required("network")?)?.iter().map(required).collect::<Result<Vec<_>>>()?;
    holds(call, |net| outer.iter().any(|outer| outer.contains(&net)))
}

/// Of a list, only the items with an answer are kept. `version` is 4, 6, or 0 for either.
fn ask(call: &Call<'_>, version: i64) -> Result<Value> {
    let query = call.text_or("query", "")?;
    let answer = |item: &Value| {
        let text = as_text(item)?;
        match address::parse(&text).filter(|net| version != if net.addr().is_ipv4() { 6 } else { 4 }) {
            Some(net) => query::answer(&query, &text, net),
            None => Ok(false.into()),
        }
    };
    if !value::is_list(call.input) {
        return answer(call.input);
    }
    try_list(call.items()?.iter().map(answer).filter(|found| found.as_ref().map_or(true, Value::is_true)))
}

fn subnet(call: &Call<'_>, net: IpNet) -> Result<Value> {
    let (query, has_index) = (call.text_or("query", "")?, call.get("index").is_some());
    let index = if has_index { whole(call, "index")? } else { 0 };
    let with_length = |ip, length| IpNet::new(ip, length).ok().map(|net| show(net.trunc()));
    let found = match query.parse::<u8>() {
        _ if query.is_empty() => Some(show(net.trunc())),
        Err(_) => {
            let outer = required(call.required("query")?)?;
            if !outer.contains(&net) {
                return fail(format!("{net} is not in {outer}"));
            }
            Some(show((number(net.network()) - number(outer.network())) / size(net) + 1))
        }
        // Of the networks that hold this address, from the widest allowed, the one at the index.
        Ok(widest) if size(net) == 1 => {
            let length =
                if index < 0 { index + i128::from(net.max_prefix_len()) } else { index.saturating_add(widest.into()) };
            u8::try_from(length).ok().and_then(|length| with_length(net.addr(), length))
        }
        Ok(length) => match IpNet::new(net.network(), length).ok().filter(|_| length >= net.prefix_len()) {
            Some(first) if has_index => {
                let start =
                    i128::try_from(size(first)).ok().and_then(|size| address::nth(net, size.checked_mul(index)?));
                start.and_then(|start| with_length(start, length))
            }
            Some(first) => Some(show(size(net) / size(first))),
            None if has_index => None,
            None => return fail(format!("{net} has no subnets of length {length}")),
        },
    };
    Ok(found.unwrap_or_else(|| false.into()))
}

fn merge(call: &Call<'_>) -> Result<Value> {
    let networks = call.items()?.iter().map(required).collect::<Result<Vec<_>>>()?;
    match &*call.text_or("action", "merge")? {
        "merge" => Ok(list(IpNet::aggregate(&networks).into_iter().map(show))),
        "span" => {
            let mut wider = std::iter::successors(networks.first().map(IpNet::trunc), IpNet::supernet);
            Ok(wider.find(|outer| networks.iter().all(|net| outer.contains(net))).map(show).into())
        }
        other => fail(format!("`{other}` is not `merge` or `span`")),
    }
}

fn mac(text: &str) -> Option<[u8; 6]> {
    hex::decode(text.replace([':', '-', '.'], "")).ok()?.try_into().ok()
}

fn hardware(call: &Call<'_>) -> Result<Value> {
    let Some(bytes) = mac(&call.input_text()?) else { return Ok(false.into()) };
    let grouped =
        |size: usize, separator: &str| bytes.chunks(size).map(hex::encode).collect::<Vec<_>>().join(separator);
    Ok(match &*call.text_or("query", "")? {
        "" => call.input.clone(),
        "bool" => true.into(),
        "int" => bytes.iter().fold(0, |number, byte| number << 8 | u64::from(*byte)).into(),
        "bare" => hex::encode_upper(bytes).into(),
        "linux" => grouped(1, ":").into(),
        "unix" => bytes.map(|byte| format!("{byte:x}")).join(":").into(),
        "cisco" => grouped(2, ".").into(),
        "pgsql" | "postgresql" | "psql" => grouped(3, ":").into(),
        "eui48" | "win" => grouped(1, "-").to_uppercase().into(),
        other => return fail(format!("`{other}` is not a format that it knows")),
    })
}
