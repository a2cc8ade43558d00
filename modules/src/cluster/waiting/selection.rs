//! A set of objects of one kind: reading it, and following its changes.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::BodyExt;
use serde_json::Value;
use tokio::time::{sleep, timeout};

use crate::cluster::api::{Answer, Call, Cluster, Fault, Resource, overlapped};
use crate::cluster::object::{Identity, name, remove, text};

/// The server ends each watch after this long, so a longer silence means that the connection is dead.
const WATCH_SECONDS: u64 = 30;
/// Between reads, when watching is not possible.
const POLL: Duration = Duration::from_millis(250);
const PAGE: &str = "500";

#[derive(Debug, Clone)]
pub struct Selection {
    pub resource: Arc<Resource>,
    /// `None` is every namespace.
    pub namespace: Option<String>,
    /// Empty for whatever the selectors match.
    pub names: BTreeSet<String>,
    pub labels: String,
    pub fields: String,
}

pub enum News {
    All(Vec<Value>),
    Changed(Value),
    Deleted(Value),
    /// What was known no longer holds.
    Unreadable(Fault),
}

impl Selection {
    pub fn all(resource: Arc<Resource>, namespace: Option<&str>) -> Self {
        let namespace = namespace.filter(|name| resource.is_namespaced && !name.is_empty()).map(str::to_owned);
        Self { resource, namespace, names: BTreeSet::new(), labels: String::new(), fields: String::new() }
    }

    /// One selection for each kind and namespace.
    pub fn covering<'a>(objects: impl IntoIterator<Item = (&'a Arc<Resource>, &'a Identity)>) -> Vec<Self> {
        let mut selections = indexmap::IndexMap::new();
        for (resource, object) in objects {
            let new = || Self::all(Arc::clone(resource), object.namespace.as_deref());
            let selection = selections.entry(resource.collection(object.namespace.as_deref())).or_insert_with(new);
            selection.names.insert(object.name.clone());
        }
        selections.into_values().collect()
    }

    pub fn identity(&self, name: &str) -> Identity {
        let (api_version, kind) = (self.resource.api_version.clone(), self.resource.kind.clone());
        Identity { api_version, kind, namespace: self.namespace.clone(), name: name.to_owned() }
    }

    fn holds(&self, object: &Value) -> bool {
        self.names.is_empty() || self.names.contains(name(object))
    }

    fn call(&self) -> Call {
        let only = self.names.first().filter(|_| self.names.len() == 1);
        let escaped = only.map(|name| name.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\="));
        let fields = escaped.map(|name| format!("metadata.name={name}")).into_iter().chain([self.fields.clone()]);
        let fields = fields.filter(|field| !field.is_empty()).collect::<Vec<_>>().join(",");
        let collection = self.resource.collection(self.namespace.as_deref());
        Call::get(collection).query("labelSelector", &self.labels).query("fieldSelector", &fields)
    }

    fn is_addressable(&self) -> bool {
        let is_placed = self.namespace.is_some() || !self.resource.is_namespaced;
        is_placed && !self.names.is_empty() && self.labels.is_empty() && self.fields.is_empty()
    }

    /// A few named objects are read one by one, which needs no right to list.
    pub async fn read(&self, cluster: &Cluster<'_>) -> Answer<Vec<Value>> {
        if self.is_addressable() && self.names.len() < 8 {
            self.get_each(cluster).await
        } else {
            Ok(self.list(cluster).await?.0)
        }
    }

    async fn get_each(&self, cluster: &Cluster<'_>) -> Answer<Vec<Value>> {
        let gets = self.names.iter().map(|name| cluster.get(self.resource.path(self.namespace.as_deref(), name)));
        overlapped(gets).await.into_iter().filter_map(Result::transpose).collect()
    }

    /// The objects, and the version to watch from if there is one.
    async fn list(&self, cluster: &Cluster<'_>) -> Answer<(Vec<Value>, Option<String>)> {
        let (mut objects, mut next) = (Vec::new(), String::new());
        loop {
            let mut page = match cluster.send(&self.call().query("limit", PAGE).query("continue", &next)).await {
                Err(fault) if fault.code() == 404 => return Ok((Vec::new(), None)),
                Err(fault) if matches!(fault.code(), 403 | 405) && self.is_addressable() => {
                    return Ok((self.get_each(cluster).await?, None));
                }
                page => page?,
            };
            if let Some(Value::Array(items)) = remove(&mut page, "", "items") {
                objects.extend(items.into_iter().filter(|it| self.holds(it)).map(|it| self.resource.typed(it)));
            }
            text(&page["metadata"]["continue"]).clone_into(&mut next);
            if next.is_empty() {
                return Ok((objects, page["metadata"]["resourceVersion"].as_str().map(str::to_owned)));
            }
        }
    }

    /// Tells of the objects and of each change, for ever. A watch that ends, for whatever cause, starts afresh.
    pub async fn follow(&self, cluster: &Cluster<'_>, tell: impl Fn(News)) {
        loop {
            let pause = sleep(POLL);
            match self.list(cluster).await {
                Ok((objects, version)) => {
                    tell(News::All(objects));
                    if let Some(version) = version {
                        self.watch(cluster, &version, &tell).await;
                    }
                }
                Err(fault) => tell(News::Unreadable(fault)),
            }
            pause.await;
        }
    }

    async fn watch(&self, cluster: &Cluster<'_>, version: &str, tell: &impl Fn(News)) -> Option<()> {
        let call = self.call().query("watch", "true").query("resourceVersion", version);
        let mut body = cluster.begin(&call.query("timeoutSeconds", &WATCH_SECONDS.to_string()), true).await.ok()?;
        let mut unread = Vec::new();
        loop {
            let frame = timeout(Duration::from_secs(WATCH_SECONDS + 5), body.frame()).await.ok()??.ok()?;
            for piece in frame.data_ref()?.split_inclusive(|byte| *byte == b'\n') {
                unread.extend_from_slice(piece);
                if !piece.ends_with(b"\n") {
                    continue;
                }
                let mut event: Value = serde_json::from_slice(&std::mem::take(&mut unread)).ok()?;
                let object = remove(&mut event, "", "object")?;
                match text(&event["type"]) {
                    "ERROR" => return None,
                    "ADDED" | "MODIFIED" if self.holds(&object) => tell(News::Changed(object)),
                    "DELETED" => tell(News::Deleted(object)),
                    _ => {}
                }
            }
        }
    }
}

/// The keys of those objects that do not exist. What may not be read counts as there.
pub async fn missing(cluster: &Cluster<'_>, objects: &[Identity]) -> Answer<BTreeSet<String>> {
    let mut resources = Vec::new();
    for object in objects {
        resources.push(cluster.resource(&object.api_version, &object.kind).await?);
    }
    let selections = Selection::covering(resources.iter().zip(objects).filter(|(resource, _)| resource.allows("get")));
    let mut keys = BTreeSet::new();
    for (selection, answer) in selections.iter().zip(overlapped(selections.iter().map(|it| it.read(cluster))).await) {
        let found = match answer {
            Err(fault) if fault.code() == 403 => continue,
            answer => answer?,
        };
        let found: BTreeSet<&str> = found.iter().map(name).collect();
        keys.extend(selection.names.iter().filter(|it| !found.contains(&***it)).map(|it| selection.identity(it).key()));
    }
    Ok(keys)
}

impl fmt::Display for Selection {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.resource.kind)?;
        let names = self.names.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
        let namespace = self.namespace.as_deref().unwrap_or_default();
        let parts = [("named", &*names), ("in", namespace), ("with", &self.labels), ("where", &self.fields)];
        parts.iter().filter(|(_, part)| !part.is_empty()).try_for_each(|(word, part)| write!(out, " {word} {part}"))
    }
}
