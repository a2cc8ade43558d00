//! The host's TCP sockets, as `/proc/net` lists them.

use std::net::IpAddr;

use crate::access::unless_failed;
use crate::{Context, Error, Result};

/// In the kernel's order, from 1.
pub const STATES: &[&str] = &[
    "ESTABLISHED",
    "SYN_SENT",
    "SYN_RECV",
    "FIN_WAIT1",
    "FIN_WAIT2",
    "TIME_WAIT",
    "CLOSE",
    "CLOSE_WAIT",
    "LAST_ACK",
    "LISTEN",
    "CLOSING",
];

pub struct Socket {
    pub address: IpAddr,
    pub port: u16,
    pub peer: IpAddr,
    pub state: &'static str,
}

pub fn list(context: &Context<'_>) -> Result<Vec<Socket>> {
    let tables = [context.read("/proc/net/tcp")?, unless_failed(context.read("/proc/net/tcp6"))?].concat();
    Ok(String::from_utf8_lossy(&tables).lines().filter_map(parse).collect())
}

fn parse(line: &str) -> Option<Socket> {
    let mut columns = line.split_whitespace().skip(1);
    let ((address, port), (peer, _)) = (endpoint(columns.next()?)?, endpoint(columns.next()?)?);
    let state = STATES.get(usize::from_str_radix(columns.next()?, 16).ok()?.checked_sub(1)?)?;
    Some(Socket { address, port, peer, state })
}

/// An address is written as little-endian words of 32 bits.
fn endpoint(text: &str) -> Option<(IpAddr, u16)> {
    let (address, port) = text.split_once(':')?;
    let word = |at| Some(u32::from_str_radix(address.get(at..at + 8)?, 16).ok()?.to_le_bytes());
    let bytes = (0..address.len()).step_by(8).map(word).collect::<Option<Vec<_>>>()?.concat();
    let address =
        <[u8; 4]>::try_from(&*bytes).map(IpAddr::from).or_else(|_| <[u8; 16]>::try_from(&*bytes).map(IpAddr::from));
    Some((address.ok()?.to_canonical(), u16::from_str_radix(port, 16).ok()?))
}

/// The addresses that `name` has on the host.
pub fn resolve(name: &str, context: &Context<'_>) -> Result<Vec<IpAddr>> {
    if let Ok(address) = name.parse() {
        return Ok(vec![address]);
    }
    let answer = context.run(&["getent", "ahosts", name], None)?.stdout;
    let found: Vec<_> =
        String::from_utf8_lossy(&answer).split_whitespace().filter_map(|word| word.parse().ok()).collect();
    if found.is_empty() { Err(Error::failed(format!("the host knows no address for {name}"))) } else { Ok(found) }
}
