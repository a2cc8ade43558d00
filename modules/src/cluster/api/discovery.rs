//! Which kinds a cluster has. Only the API versions that a run names are asked for.

use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::session::lock;
use super::{Answer, Call, Cluster, Fault, overlapped};
use crate::cluster::object::{Identity, group_of, items, remove, slot, text};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':');

#[derive(Debug)]
pub struct Resource {
    pub api_version: String,
    pub kind: String,
    pub plural: String,
    pub is_namespaced: bool,
    /// Whether its status is written apart from the rest.
    pub has_status: bool,
    /// The server's own description.
    pub listing: Value,
}

impl Resource {
    pub fn group(&self) -> &str {
        group_of(&self.api_version)
    }

    pub fn allows(&self, verb: &str) -> bool {
        items(&self.listing["verbs"]).iter().any(|allowed| allowed == verb)
    }

    /// With no namespace, that of all of them.
    pub fn collection(&self, namespace: Option<&str>) -> String {
        let root = root(&self.api_version);
        match namespace.filter(|_| self.is_namespaced) {
            Some(namespace) => format!("{root}/namespaces/{}/{}", utf8_percent_encode(namespace, ESCAPED), self.plural),
            None => format!("{root}/{}", self.plural),
        }
    }

    pub fn path(&self, namespace: Option<&str>, name: &str) -> String {
        format!("{}/{}", self.collection(namespace), utf8_percent_encode(name, ESCAPED))
    }

    pub fn path_of(&self, object: &Identity) -> String {
        self.path(object.namespace.as_deref(), &object.name)
    }

    /// The items of a list lack their kind.
    pub fn typed(&self, mut object: Value) -> Value {
        *slot(&mut object, "apiVersion") = self.api_version.as_str().into();
        *slot(&mut object, "kind") = self.kind.as_str().into();
        object
    }

    fn is_also_called(&self, name: &str) -> bool {
        self.kind.eq_ignore_ascii_case(name)
            || self.plural.eq_ignore_ascii_case(name)
            || name.strip_suffix("List") == Some(&self.kind)
            || items(&self.listing["shortNames"]).iter().any(|short| short == name)
    }
}

fn root(api_version: &str) -> String {
    let escaped = |part| utf8_percent_encode(part, ESCAPED);
    match api_version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", escaped(group), escaped(version)),
        None => format!("/api/{}", escaped(api_version)),
    }
}

impl Cluster<'_> {
    /// A version with no group stands for that version of any group, if the core group lacks the kind.
    pub async fn resource(&self, api_version: &str, kind: &str) -> Answer<Arc<Resource>> {
        let pick = |resources: &[Arc<Resource>]| {
            let exact = resources.iter().find(|resource| resource.kind == kind);
            exact.or_else(|| resources.iter().find(|resource| resource.is_also_called(kind))).cloned()
        };
        let known = lock(&self.server.resources).get(api_version).and_then(|resources| pick(resources));
        if let Some(resource) = known {
            return Ok(resource);
        }
        let mut found = pick(&self.discover(api_version).await?);
        if found.is_none() && !api_version.contains('/') {
            let mut versions = self.api_versions().await?;
            versions.retain(|(version, _)| version.split_once('/').is_some_and(|(_, version)| version == api_version));
            let groups = overlapped(versions.iter().map(|(version, _)| self.discover_if_up(version))).await;
            found = pick(&groups.concat());
            if let Some(resource) = &found {
                lock(&self.server.resources).entry(api_version.to_owned()).or_default().push(Arc::clone(resource));
            }
        }
        found.ok_or_else(|| Fault::UnknownKind { api_version: api_version.to_owned(), kind: kind.to_owned() })
    }

    /// Every API version, and whether its group prefers it.
    pub async fn api_versions(&self) -> Answer<Vec<(String, bool)>> {
        let groups = self.send(&Call::get("/apis")).await?;
        let versions = items(&groups["groups"]).iter().flat_map(|group| {
            let versions = items(&group["versions"]).iter();
            versions.map(|version| (text(&version["groupVersion"]).to_owned(), *version == group["preferredVersion"]))
        });
        Ok(std::iter::once(("v1".to_owned(), true)).chain(versions).collect())
    }

    /// Asks the server, whatever is cached.
    pub async fn discover(&self, api_version: &str) -> Answer<Vec<Arc<Resource>>> {
        let listing = self.get(root(api_version)).await?.unwrap_or_default();
        Ok(self.learn(api_version, &listing))
    }

    /// Nothing for an aggregated API that is down, which must not hold up a search of all groups.
    pub async fn discover_if_up(&self, api_version: &str) -> Vec<Arc<Resource>> {
        let body = self.send_once(&Call::get(root(api_version))).await.unwrap_or_default();
        self.learn(api_version, &serde_json::from_slice(&body).unwrap_or_default())
    }

    fn learn(&self, api_version: &str, listing: &Value) -> Vec<Arc<Resource>> {
        let all = items(&listing["resources"]);
        let describe = |entry: &Value| {
            let plural = text(&entry["name"]).to_owned();
            Arc::new(Resource {
                api_version: api_version.to_owned(),
                kind: text(&entry["kind"]).to_owned(),
                is_namespaced: entry["namespaced"] == true,
                has_status: all.iter().any(|other| text(&other["name"]).strip_suffix("/status") == Some(&plural)),
                listing: entry.clone(),
                plural,
            })
        };
        let mut resources: Vec<_> = all.iter().filter(|it| !text(&it["name"]).contains('/')).map(describe).collect();
        // OpenShift has `processedtemplates` and `templates` for one kind.
        resources.sort_by_key(|resource| !resource.allows("get"));
        lock(&self.server.resources).insert(api_version.to_owned(), resources.clone());
        resources
    }

    /// Finds an object's resource, and gives the object that resource's spelling and the namespace it will have.
    pub async fn place(&self, object: &mut Value) -> Answer<Arc<Resource>> {
        let resource = self.resource(text(&object["apiVersion"]), text(&object["kind"])).await?;
        *object = resource.typed(object.take());
        if !resource.is_namespaced {
            remove(object, "/metadata", "namespace");
        } else if object["metadata"]["namespace"].is_null() || object["metadata"]["namespace"] == "" {
            *slot(slot(object, "metadata"), "namespace") = self.default_namespace().into();
        }
        Ok(resource)
    }
}

impl Cluster<'_> {
    /// Gives discovery, which lags behind an established CRD, a few seconds to list its kind.
    pub async fn await_discovery(&self, definition: &Value) -> Answer<()> {
        let spec = &definition["spec"];
        for version in items(&spec["versions"]).iter().filter(|version| version["served"] == true) {
            let api_version = format!("{}/{}", text(&spec["group"]), text(&version["name"]));
            for _ in 0..250 {
                if self.discover(&api_version).await?.iter().any(|resource| spec["names"]["kind"] == resource.kind) {
                    break;
                }
                tokio::time::sleep(std::time::Duration::from_millis(20)).await;
            }
        }
        Ok(())
    }
}
