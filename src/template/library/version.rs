//! The `version` test and its four ways of reading a version.

use std::cmp::Ordering;

use minijinja::Value;

use super::Call;
use super::call::{as_text, fail, list};
use super::regex::{compile, gave_up};
use crate::problem::Result;

/// In the order in which they sort.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Lowest,
    Number(u128),
    Word(String),
    Highest,
}

pub fn test(call: &Call<'_>) -> Result<Value> {
    let scheme = call.text_or("version_type", if call.flag("strict") { "strict" } else { "loose" })?;
    let (left, right) = (call.input_text()?, call.text("version")?);
    if left.is_empty() || right.is_empty() || call.input.is_none() {
        return fail("a version cannot be empty");
    }
    let parse = |text: &str| {
        let parts = match &*scheme {
            "loose" => Some(loose(text)),
            "strict" => strict(text)?,
            "semver" | "semantic" => semantic(text)?,
            "pep440" => pep440(text)?,
            other => return fail(format!("`{other}` is not `loose`, `strict`, `semver` or `pep440`")),
        };
        parts.map_or_else(|| fail(format!("'{text}' is not a {scheme} version")), Ok)
    };
    let (left_parts, right_parts) = (parse(&left)?, parse(&right)?);
    let difference = left_parts.iter().zip(&right_parts).find(|(left, right)| left != right);
    if scheme == "loose"
        && matches!(difference, Some((Part::Number(_), Part::Word(_)) | (Part::Word(_), Part::Number(_))))
    {
        return fail(format!("cannot compare '{left}' with '{right}': one has a number where the other has a word"));
    }
    let holds = match &*call.text_or("operator", "eq")? {
        "==" | "=" | "eq" => Ordering::is_eq,
        "!=" | "<>" | "ne" => Ordering::is_ne,
        "<" | "lt" => Ordering::is_lt,
        "<=" | "le" => Ordering::is_le,
        ">" | "gt" => Ordering::is_gt,
        ">=" | "ge" => Ordering::is_ge,
        other => return fail(format!("`{other}` is not an operator such as `>=` or `lt`")),
    };
    Ok(holds(left_parts.cmp(&right_parts)).into())
}

/// The filter `version_sort`.
pub fn sort(call: &Call<'_>) -> Result<Value> {
    let mut versions =
        call.items()?.iter().map(|item| Ok((loose(&as_text(item)?), item.clone()))).collect::<Result<Vec<_>>>()?;
    let is_reversed = call.flag("reverse");
    versions.sort_by(|(a, _), (b, _)| if is_reversed { b.cmp(a) } else { a.cmp(b) });
    Ok(list(versions.into_iter().map(|(_, item)| item)))
}

fn part(text: &str) -> Part {
    let number = text.parse().ok().filter(|_| !text.starts_with('+'));
    number.map_or_else(|| Part::Word(text.to_owned()), Part::Number)
}

fn loose(text: &str) -> Vec<Part> {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_lowercase(), *byte == b'.');
    let runs = text.as_bytes().chunk_by(|a, b| class(a) == class(b));
    runs.filter(|run| run[0] != b'.').map(|run| part(&String::from_utf8_lossy(run))).collect()
}

fn groups<'t, const N: usize>(pattern: &str, text: &'t str) -> Result<Option<[Option<&'t str>; N]>> {
    let captures = compile(pattern, "i", (r"\A", r"\z"))?.regex().captures(text).map_err(gave_up)?;
    Ok(captures.map(|captures| std::array::from_fn(|index| captures.get(index + 1).map(|found| found.as_str()))))
}

fn strict(text: &str) -> Result<Option<Vec<Part>>> {
    Ok(groups(r"(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?", text)?.map(|[major, minor, patch, stage, number]| {
        let release = [major, minor, patch].map(|number| part(number.unwrap_or("0")));
        release.into_iter().chain([stage, number].map(|given| given.map_or(Part::Highest, part))).collect()
    }))
}

fn semantic(text: &str) -> Result<Option<Vec<Part>>> {
    let pattern = r"((?:(?:0|[1-9]\d*)\.){2}(?:0|[1-9]\d*))(?:-([0-9a-z.-]+))?(?:\+[0-9a-z.-]+)?";
    Ok(groups(pattern, text)?.map(|[release, early]| {
        let early = early.map_or(vec![Part::Highest], |early| early.split('.').map(part).collect());
        loose(release.unwrap_or_default()).into_iter().chain(early).collect()
    }))
}

fn pep440(text: &str) -> Result<Option<Vec<Part>>> {
    let pattern = concat!(
        r"v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?",
        r"(?:(?:-(?=\d)|[-_.]?(?:post|rev|r)[-_.]?)(\d*))?(?:[-_.]?dev[-_.]?(\d*))?(?:\+([a-z0-9._-]+))?",
    );
    Ok(groups(pattern, text.trim())?.map(|[epoch, release, stage, stage_number, post, dev, local]| {
        let number = |digits: &str| Part::Number(digits.parse().unwrap_or_default());
        let mut parts = vec![number(epoch.unwrap_or_default())];
        parts.extend(loose(release.unwrap_or_default()));
        while parts.len() > 1 && parts.pop_if(|last| *last == Part::Number(0)).is_some() {}
        let stage = match stage.map(|stage| stage[..1].to_lowercase()).as_deref() {
            Some(letter @ ("a" | "b")) => part(letter),
            Some(_) => part("rc"),
            None if post.is_none() && dev.is_some() => Part::Lowest,
            None => Part::Highest,
        };
        parts.extend([Part::Lowest, stage, number(stage_number.unwrap_or_default())]);
        parts.extend([post.map_or(Part::Lowest, number), dev.map_or(Part::Highest, number)]);
        parts.extend(local.into_iter().flat_map(|local| local.split(['.', '-', '_'])).map(part));
        parts
    }))
}
