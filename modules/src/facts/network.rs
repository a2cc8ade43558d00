//! Facts about interfaces, addresses and default routes.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use super::survey::{Survey, entries};
use crate::Fields;

/// One line of `ip -o address`.
struct Address<'a> {
    interface: &'a str,
    is_v4: bool,
    text: &'a str,
    facts: Fields,
}

pub fn facts(survey: &Survey<'_>) -> Fields {
    let addresses: Vec<Address<'_>> = survey.text("addresses").lines().filter_map(address).collect();
    let names: Vec<&str> = survey.between("/sys/class/net/", "/mtu").map(|(name, _)| name).collect();
    let all = |is_v4| {
        let texts = addresses.iter().filter(|address| address.is_v4 == is_v4).map(|address| address.text);
        Value::from_iter(texts.filter(|text| !text.starts_with("127.") && *text != "::1"))
    };
    let mut facts = Fields::new();
    for name in &names {
        let of = |is_v4| {
            let own = addresses.iter().filter(move |address| address.interface == *name && address.is_v4 == is_v4);
            own.map(|address| Value::from(address.facts.clone()))
        };
        let flags = u32::from_str_radix(attribute(survey, name, "flags").trim_start_matches("0x"), 16).unwrap_or(0);
        let is_active = attribute(survey, name, "operstate") != "down";
        let mut interface = entries(json!({"device": name, "active": is_active, "promisc": flags & 0x100 != 0}));
        interface.extend(link(survey, name));
        interface.extend(of(true).next().map(|first| ("ipv4".to_owned(), first)));
        for (key, list) in [("ipv4_secondaries", Vec::from_iter(of(true).skip(1))), ("ipv6", of(false).collect())] {
            interface.extend((!list.is_empty()).then(|| (key.to_owned(), list.into())));
        }
        facts.insert(name.replace(['-', ':'], "_"), interface.into());
    }
    facts.extend(entries(json!({
        "interfaces": names,
        "all_ipv4_addresses": all(true),
        "all_ipv6_addresses": all(false),
        "default_ipv4": default_route(survey, &addresses, true).unwrap_or_default(),
        "default_ipv6": default_route(survey, &addresses, false).unwrap_or_default(),
    })));
    facts
}

fn attribute<'a>(survey: &Survey<'a>, interface: &str, name: &str) -> &'a str {
    survey.text(&format!("/sys/class/net/{interface}/{name}"))
}

fn link(survey: &Survey<'_>, interface: &str) -> Fields {
    let events = attribute(survey, interface, "uevent");
    let kind = match attribute(survey, interface, "type") {
        _ if events.contains("DEVTYPE=bridge") => "bridge",
        _ if events.contains("DEVTYPE=bond") => "bonding",
        "1" => "ether",
        "32" => "infiniband",
        "512" => "ppp",
        "772" => "loopback",
        "65534" => "tunnel",
        _ => "unknown",
    };
    let mut link = entries(json!({"mtu": attribute(survey, interface, "mtu").parse::<u32>().ok(), "type": kind}));
    let hardware =
        Some(attribute(survey, interface, "address")).filter(|text| !matches!(*text, "" | "00:00:00:00:00:00"));
    link.extend(hardware.map(|text| ("macaddress".to_owned(), text.into())));
    link
}

fn word_after<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    line.split_whitespace().skip_while(|word| *word != key).nth(1)
}

fn address(line: &str) -> Option<Address<'_>> {
    let interface = line.split_whitespace().nth(1)?;
    let network = word_after(line, "inet").or_else(|| word_after(line, "inet6"))?;
    let (text, prefix) = network.split_once('/').unwrap_or((network, if network.contains(':') { "128" } else { "32" }));
    let v4 = text.parse::<Ipv4Addr>().ok();
    let facts = match v4 {
        Some(v4) => {
            let mask = Ipv4Addr::from(!u32::MAX.checked_shr(prefix.parse().ok()?).unwrap_or(0));
            let broadcast = word_after(line, "brd").unwrap_or_default();
            json!({"address": text, "broadcast": broadcast, "netmask": mask, "network": v4 & mask, "prefix": prefix})
        }
        None => json!({"address": text, "prefix": prefix, "scope": word_after(line, "scope")}),
    };
    Some(Address { interface, is_v4: v4.is_some(), text, facts: entries(facts) })
}

fn default_route(survey: &Survey<'_>, addresses: &[Address<'_>], is_v4: bool) -> Option<Fields> {
    let routes = survey.text(if is_v4 { "route4" } else { "route6" });
    let route = &routes[routes.find("default ")?..];
    // A route with several hops has each on an indented line of its own.
    let route = route.lines().take(if route.lines().next()?.contains(" dev ") { 1 } else { 2 }).last()?;
    let (interface, source) = (word_after(route, "dev")?, word_after(route, "src"));
    let address = addresses.iter().find(|address| {
        source.map_or(address.interface == interface && address.is_v4 == is_v4, |source| source == address.text)
    })?;
    let mut facts = address.facts.clone();
    facts.insert("interface".to_owned(), interface.into());
    facts.extend(is_v4.then(|| ("alias".to_owned(), interface.into())));
    facts.extend(word_after(route, "via").map(|gateway| ("gateway".to_owned(), gateway.into())));
    facts.extend(link(survey, interface));
    Some(facts)
}
