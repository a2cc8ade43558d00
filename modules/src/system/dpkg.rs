//! What is installed on a Debian host.

use super::package::matches;
use super::tools;
use crate::{Context, Result};

/// A package that dpkg knows.
pub struct Known {
    pub name: String,
    pub architecture: String,
    pub version: String,
    pub status: String,
}

impl Known {
    /// Whether `name[:architecture][=version]` means this package. Each part may be a pattern.
    pub fn answers_to(&self, spec: &str) -> bool {
        let (name, version) = spec.split_once('=').unwrap_or((spec, "*"));
        let (name, architecture) = name.split_once(':').unwrap_or((name, "*"));
        matches(name, &self.name) && matches(architecture, &self.architecture) && matches(version, &self.version)
    }
}

pub fn known(context: &Context<'_>) -> Result<Vec<Known>> {
    let listing = tools::output(
        &["dpkg-query", "-W", "-f", r"${Package} ${Architecture} ${Version} ${db:Status-Status}\n"],
        context,
    )?;
    let parse = |line: &str| {
        let [name, architecture, version, status] =
            line.split(' ').map(str::to_owned).collect::<Vec<_>>().try_into().ok()?;
        Some(Known { name, architecture, version, status })
    };
    Ok(listing.lines().filter_map(parse).collect())
}

/// A pattern for names never is, as more packages may match it than are installed.
pub fn is_satisfied(spec: &str, known: &[Known], context: &Context<'_>) -> Result<bool> {
    let (spec, least) = spec.split_once(">=").map_or((spec, None), |(name, least)| (name, Some(least)));
    if spec.split('=').next().is_some_and(|name| name.contains(['*', '?', '['])) {
        return Ok(false);
    }
    match (known.iter().find(|package| package.status == "installed" && package.answers_to(spec)), least) {
        (Some(package), Some(least)) => {
            Ok(tools::ask(&["dpkg", "--compare-versions", &package.version, "ge", least], context)?.0 == 0)
        }
        (package, _) => Ok(package.is_some()),
    }
}
