//! Host names with ranges and ports, such as `node[01:20].example:2222`.

use crate::limits;
use crate::problem::{Problem, Result};

/// The names that `pattern` stands for, and its port.
pub fn expand(pattern: &str) -> Result<(Vec<String>, Option<u16>)> {
    let (pattern, port) = split_port(pattern);
    let (mut names, mut rest) = (vec![String::new()], pattern);
    while let Some((before, after)) = rest.split_once('[') {
        let (range, after) = after.split_once(']').ok_or_else(|| bad(pattern, "has no closing `]`"))?;
        let values = values(range, limits::RANGE_HOSTS / names.len()).map_err(|why| bad(pattern, &why))?;
        names =
            names.iter().flat_map(|name| values.iter().map(move |value| format!("{name}{before}{value}"))).collect();
        rest = after;
    }
    Ok((names.into_iter().map(|name| name + rest).collect(), port))
}

fn bad(pattern: &str, why: &str) -> Problem {
    Problem::new(format!("the host range `{pattern}` {why}"))
        .hint("write it as `node[1:9]`, `node[01:20:2]` or `db-[a:f]`")
}

pub fn split_port(address: &str) -> (&str, Option<u16>) {
    let is_ipv6 = |text: &str| text.parse::<std::net::Ipv6Addr>().is_ok();
    match address.rsplit_once(':').map(|(name, port)| (name, port.parse().ok())) {
        Some((name, port @ Some(_))) if !is_ipv6(address) => {
            let bare = name.strip_prefix('[').and_then(|name| name.strip_suffix(']'));
            (bare.filter(|bare| is_ipv6(bare)).unwrap_or(name), port)
        }
        _ => (address, None),
    }
}

fn values(range: &str, most: usize) -> Result<Vec<String>, String> {
    let (first, last, step) = match range.split(':').collect::<Vec<_>>()[..] {
        [first, last] => (first, last, Some(1)),
        [first, last, step] => (first, last, step.parse().ok().filter(|step| *step > 0)),
        _ => return Err("needs a start and an end".to_owned()),
    };
    let step: usize = step.ok_or("has a bad step")?;
    let values: Vec<String> = match (if first.is_empty() { Ok(0) } else { first.parse::<u64>() }, last.parse::<u64>()) {
        (Ok(from), Ok(to)) => {
            let width = if first.starts_with('0') { first.len().min(64) } else { 0 };
            (from..=to).step_by(step).take(most + 1).map(|number| format!("{number:0width$}")).collect()
        }
        _ => match (first.parse::<char>(), last.parse::<char>()) {
            (Ok(from), Ok(to)) if from.is_ascii_alphabetic() && to.is_ascii_alphabetic() => {
                (from..=to).filter(char::is_ascii_alphabetic).step_by(step).map(String::from).collect()
            }
            _ => return Err("must run between two numbers or two letters".to_owned()),
        },
    };
    match values.len() {
        0 => Err("ends before it starts".to_owned()),
        count if count > most => Err(format!("names more than the limit of {} hosts", limits::RANGE_HOSTS)),
        _ => Ok(values),
    }
}
