//! The queries that `ipaddr` takes.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::IpNet;
use minijinja::Value;

use super::address::{self, is_network, number, size, usable};
use crate::problem::Result;
use crate::template::library::call::fail;

pub fn show(shown: impl ToString) -> Value {
    shown.to_string().into()
}

/// `text` is how the address was written. None or false means that the query does not apply to it.
pub fn answer(query: &str, text: &str, net: IpNet) -> Result<Value> {
    let (ip, has_prefix) = (net.addr(), text.contains('/'));
    let given = if has_prefix { show(net) } else { show(ip) };
    let only_if = |holds: bool, answer: Value| Value::from(holds.then_some(answer));
    let or_false = |answer: Option<Value>| answer.unwrap_or_else(|| false.into());
    let is_host = !is_network(net) || size(net) == 2;
    let is_shared = is_host && size(net) > 1;
    Ok(match query {
        "" => given,
        "bool" => true.into(),
        "address" | "ip" => only_if(is_host, show(ip)),
        "host" => only_if(is_host, show(net)),
        "address/prefix" | "host/prefix" | "hostnet" | "gateway" | "gw" | "router" => {
            or_false((size(net) <= 2 || is_host && ip != net.broadcast()).then(|| show(net)))
        }
        "ip/prefix" => only_if(is_shared, show(net)),
        "ip_netmask" => only_if(is_shared, format!("{ip} {}", net.netmask()).into()),
        "cidr" => show(net),
        "subnet" | "network/prefix" => show(net.trunc()),
        "net" => only_if(is_network(net), show(net)),
        "network" | "network_id" => show(net.network()),
        "network_netmask" => format!("{} {}", net.network(), net.netmask()).into(),
        "network_wildcard" => format!("{} {}", net.network(), net.hostmask()).into(),
        "netmask" => show(net.netmask()),
        "hostmask" | "wildcard" => show(net.hostmask()),
        "prefix" => net.prefix_len().into(),
        "broadcast" => only_if(size(net) > 2, show(net.broadcast())),
        "size" => size(net).into(),
        "size_usable" => usable(net).map_or(0, |(first, last)| number(last) - number(first) + 1).into(),
        _ if query.ends_with("_usable") && !has_prefix => return fail(format!("'{text}' is not a network")),
        "first_usable" => usable(net).map(|(first, _)| show(first)).into(),
        "last_usable" => usable(net).map(|(_, last)| show(last)).into(),
        "range_usable" => usable(net).map(|(first, last)| format!("{first}-{last}")).into(),
        "next_usable" => address::usable_after(net, 1).map(show).into(),
        "previous_usable" => address::usable_after(net, -1).map(show).into(),
        "peer" => match usable(net).filter(|_| size(net) <= 4) {
            Some((first, last)) if ip == first || ip == last => show(if ip == first { last } else { first }),
            _ => return fail(format!("'{text}' is not one end of a point-to-point network")),
        },
        "int" if has_prefix => format!("{}/{}", number(ip), net.prefix_len()).into(),
        "int" => number(ip).into(),
        "version" => if ip.is_ipv4() { 4 } else { 6 }.into(),
        "type" => if is_network(net) { "network" } else { "address" }.into(),
        "public" => only_if(!address::is_private(ip) && !ip.is_multicast(), given),
        "private" => only_if(address::is_private(ip), given),
        "loopback" | "lo" => only_if(ip.is_loopback(), given),
        "multicast" => only_if(ip.is_multicast(), given),
        "unicast" => only_if(!ip.is_multicast(), given),
        "link-local" => only_if(address::is_link_local(ip), given),
        "revdns" => address::reverse_name(ip).into(),
        "wrap" if ip.is_ipv4() => given,
        "wrap" if has_prefix => format!("[{ip}]/{}", net.prefix_len()).into(),
        "wrap" => format!("[{ip}]").into(),
        "ipv4" | "v4" => match ip {
            IpAddr::V4(_) => given,
            IpAddr::V6(ip) => or_false(
                ip.to_ipv4().zip(net.prefix_len().checked_sub(96)).map(|(ip, length)| format!("{ip}/{length}").into()),
            ),
        },
        "ipv6" | "v6" => match ip {
            IpAddr::V4(ip) => format!("{}/{}", ip.to_ipv6_mapped(), net.prefix_len() + 96).into(),
            IpAddr::V6(_) => given,
        },
        "6to4" => match ip {
            IpAddr::V4(ip) => or_false((!is_network(net)).then(|| six_to_four(ip))),
            IpAddr::V6(ip) => or_false((ip.segments()[0] == 0x2002).then_some(given)),
        },
        _ if let Ok(index) = query.parse() => match size(net) {
            1 => given,
            _ => or_false(address::nth(net, index).map(|found| format!("{found}/{}", net.prefix_len()).into())),
        },
        _ if let Some(outer) = address::parse(query) => only_if(outer.contains(&net), given),
        _ => return fail(format!("`{query}` is not a query that it knows")),
    })
}

fn six_to_four(address: Ipv4Addr) -> Value {
    format!("2002:{:04x}:{:04x}::1/48", address.to_bits() >> 16, address.to_bits() & 0xffff).into()
}
