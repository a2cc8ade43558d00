//! An address with its prefix length, and arithmetic on it.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

pub fn parse(text: &str) -> Option<IpNet> {
    let (address, mask) = text.split_once('/').map_or((text, None), |(address, mask)| (address, Some(mask)));
    let numbered = || {
        let number: u128 = address.parse().ok()?;
        Some(u32::try_from(number).map_or(Ipv6Addr::from(number).into(), |small| Ipv4Addr::from(small).into()))
    };
    let address: IpAddr = address.parse().ok().or_else(numbered)?;
    match mask {
        None => Some(address.into()),
        Some(mask) if let Ok(length) = mask.parse() => IpNet::new(address, length).ok(),
        Some(mask) => IpNet::with_netmask(address, mask.parse().ok()?).ok(),
    }
}

pub fn number(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_bits().into(),
        IpAddr::V6(address) => address.to_bits(),
    }
}

/// `None` past either end of the address space.
pub fn add(address: IpAddr, count: i128) -> Option<IpAddr> {
    let sum = number(address).checked_add_signed(count)?;
    Some(if address.is_ipv4() { Ipv4Addr::from(u32::try_from(sum).ok()?).into() } else { Ipv6Addr::from(sum).into() })
}

pub fn size(network: IpNet) -> u128 {
    number(network.hostmask()).saturating_add(1)
}

/// A negative index counts from the end.
pub fn nth(network: IpNet, index: i128) -> Option<IpAddr> {
    let found = if index < 0 { add(network.broadcast(), index + 1) } else { add(network.network(), index) };
    found.filter(|address| network.contains(address))
}

/// The first and last address that a host can have.
pub fn usable(network: IpNet) -> Option<(IpAddr, IpAddr)> {
    match size(network) {
        1 => None,
        2 => Some((network.network(), network.broadcast())),
        _ => nth(network, 1).zip(nth(network, -2)),
    }
}

pub fn usable_after(network: IpNet, count: i128) -> Option<IpAddr> {
    let (first, last) = usable(network)?;
    add(network.addr(), count).filter(|address| (first..=last).contains(address))
}

/// Whether it names a whole network, and not one address in it.
pub fn is_network(network: IpNet) -> bool {
    size(network) > 1 && network.addr() == network.network()
}

pub fn is_link_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

/// Whether it is set aside for any use but the internet.
pub fn is_private(address: IpAddr) -> bool {
    const BLOCKS: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
        192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 \
        ::/127 ::ffff:0:0/96 100::/64 2001::/23 2001:db8::/32 fc00::/7 fe80::/10";
    BLOCKS.split_whitespace().filter_map(parse).any(|block| block.contains(&address))
}

pub fn reverse_name(address: IpAddr) -> String {
    match address {
        IpAddr::V4(address) => format!("{}.in-addr.arpa.", Ipv4Addr::from(address.to_bits().swap_bytes())),
        IpAddr::V6(address) => {
            hex::encode(address.octets()).chars().rev().flat_map(|digit| [digit, '.']).collect::<String>() + "ip6.arpa."
        }
    }
}
