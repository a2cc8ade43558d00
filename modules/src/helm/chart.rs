//! Where a chart comes from, and whether it is the one that was installed.

use sha2::{Digest, Sha256};

use super::tool::{Helm, Line};
use crate::host::{Algorithm, Probe};
use crate::{Context, Error, Result, parameters, paths};

const DEPTH: usize = 32;

parameters! {
    /// A chart.
    pub struct Chart {
        /// A folder or archive on the host, `repository/chart`, or a URL.
        chart_ref: Option<String>,
        /// The URL of the chart's repository.
        chart_repo_url: Option<String>,
        /// The chart's version. The default is the latest.
        chart_version: Option<String>,
        /// Whether to fetch the chart's missing dependencies first.
        dependency_update | dep_up: bool = false,
        /// Whether to run `helm repo update` first.
        update_repo_cache: bool = false,
        /// Whether to leave out the chart's hooks.
        disable_hook: bool = false,
        /// Whether to download the chart without checking the server's certificate.
        insecure_skip_tls_verify | skip_tls_certs_check | insecure_registry: bool = false,
        /// Whether to download the chart over plain HTTP.
        plain_http: bool = false,
    }
}

impl Chart {
    pub fn reference(&self, context: &Context<'_>) -> Result<String> {
        match self.chart_ref.as_deref().filter(|reference| !reference.is_empty()) {
            Some(reference) if self.chart_repo_url.is_some() => Ok(reference.to_owned()),
            Some(reference) => locate(reference, context),
            None => Err(Error::usage("missing required parameter `chart_ref`")),
        }
    }

    pub fn refresh_repositories(&self, helm: &Helm<'_>) -> Result<()> {
        if self.update_repo_cache { helm.output(&Line::new(&["repo", "update"])).map(drop) } else { Ok(()) }
    }

    pub fn add_to(&self, line: Line) -> Line {
        line.option("repo", &self.chart_repo_url)
            .option("version", &self.chart_version)
            .flag("dependency-update", self.dependency_update)
            .flag("no-hooks", self.disable_hook)
            .flag("insecure-skip-tls-verify", self.insecure_skip_tls_verify)
            .flag("plain-http", self.plain_http)
    }
}

/// A path on the host. On the controller it is also looked for beside the playbook, and resume sees edits to it.
pub fn locate(path: &str, context: &Context<'_>) -> Result<String> {
    let path = context.expand(path)?;
    let is_local = context.host.machine().is_empty() && !path.contains("://");
    match is_local.then(|| context.controller.find_source("files", &path)) {
        Some(Ok(found)) => Ok(found.to_string_lossy().into_owned()),
        _ => Ok(path),
    }
}

/// A digest of a chart's files, which can change while its version does not. `None` if it is not on the host.
pub fn digest(path: &str, context: &Context<'_>) -> Result<Option<String>> {
    let mut hasher = Sha256::new();
    let is_there = !path.contains("://") && feed(&mut hasher, path, 0, context)?;
    Ok(is_there.then(|| hasher.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()))
}

fn feed(hasher: &mut Sha256, path: &str, depth: usize, context: &Context<'_>) -> Result<bool> {
    let probe = Probe { follow: true, checksum: Some(Algorithm::Sha256) };
    let Some(found) = context.host.stat(path, probe, &context.watch)? else { return Ok(false) };
    hasher.update(found.checksum.as_deref().unwrap_or("/"));
    if found.is_directory() && depth < DEPTH {
        for (name, _) in context.list(path)?.iter().filter(|(name, _)| name != ".git") {
            hasher.update(format!("\0{depth}\0{name}\0"));
            feed(hasher, &paths::join(path, name), depth + 1, context)?;
        }
    }
    Ok(true)
}
