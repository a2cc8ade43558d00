//! Asks Flux to reconcile the HelmReleases that a write concerns.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::selection::Selection;
use super::settle::Target;
use crate::Note;
use crate::cluster::api::{Answer, Call, Cluster, overlapped};
use crate::cluster::object::{Identity, group_of, items, text};
use crate::cluster::readiness::{HELM_GROUP, REQUESTED_AT};

const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";

/// Each release among `written` or fed by one of them, with the token that it must echo.
pub async fn request(cluster: &Cluster<'_>, written: &[Identity]) -> Answer<Vec<Target>> {
    let own = written.iter().filter(|it| group_of(&it.api_version) == HELM_GROUP && it.kind == "HelmRelease");
    let mut releases: Vec<Identity> = own.cloned().chain(consumers(cluster, written).await?).collect();
    let mut keys = HashSet::new();
    releases.retain(|release| keys.insert(release.key()));
    let token = Timestamp::now().to_string();
    let patch = json!({"metadata": {"annotations": {REQUESTED_AT: token}}});
    let requests = releases.into_iter().map(async |release| {
        let path = cluster.resource(&release.api_version, &release.kind).await?.path_of(&release);
        match cluster.send(&Call::patch(path, Call::MERGE, &patch).query("fieldManager", "strictplay-flux")).await {
            Ok(_) => Ok(Some(Target { object: release, token: Some(token.clone()) })),
            Err(fault) if fault.code() == 404 => Ok(None),
            Err(fault) if fault.code() == 403 => {
                cluster.note(Note::Unverified(format!("{release}: Flux cannot be asked to reconcile it: {fault}")));
                Ok(None)
            }
            Err(fault) => Err(fault),
        }
    });
    overlapped(requests).await.into_iter().filter_map(Result::transpose).collect()
}

async fn consumers(cluster: &Cluster<'_>, written: &[Identity]) -> Answer<Vec<Identity>> {
    let is_source = |it: &Identity| group_of(&it.api_version) == SOURCE_GROUP;
    let is_values = |it: &Identity| it.api_version == "v1" && matches!(&*it.kind, "Secret" | "ConfigMap");
    let inputs: Vec<&Identity> = written.iter().filter(|it| is_source(it) || is_values(it)).collect();
    if inputs.is_empty() {
        return Ok(Vec::new());
    }
    let Some(group) = cluster.get(format!("/apis/{HELM_GROUP}")).await? else { return Ok(Vec::new()) };
    let resource = cluster.resource(text(&group["preferredVersion"]["groupVersion"]), "HelmRelease").await?;
    // A release may use a source of another namespace, but only values of its own.
    let scopes: BTreeSet<_> = inputs.iter().map(|it| it.namespace.as_deref().filter(|_| !is_source(it))).collect();
    let inputs: HashSet<_> = inputs.iter().map(|it| (&*it.kind, it.namespace.as_deref(), &*it.name)).collect();
    let uses_input = |release: &&Value| {
        let spec = &release["spec"];
        items(&spec["valuesFrom"]).iter().chain([&spec["chartRef"], &spec["chart"]["spec"]["sourceRef"]]).any(|it| {
            let namespace = it["namespace"].as_str().or(release["metadata"]["namespace"].as_str());
            inputs.contains(&(text(&it["kind"]), namespace, text(&it["name"])))
        })
    };
    let mut found = Vec::new();
    for namespace in scopes {
        let selection = Selection::all(resource.clone(), namespace);
        match selection.read(cluster).await {
            Ok(releases) => found.extend(releases.iter().filter(uses_input).map(Identity::of)),
            Err(fault) if fault.code() == 403 => {
                cluster.note(Note::Unverified(format!("any {selection} that uses what was applied: {fault}")));
            }
            Err(fault) => return Err(fault),
        }
    }
    Ok(found)
}
