//! The record of what was applied under a name, and the deletion of what no longer is.

use std::collections::HashSet;

use hyper::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::deletion::{DeleteOptions, delete};
use crate::cluster::api::{Answer, Call, Cluster, Fault, overlapped};
use crate::cluster::object::{Identity, group_and_kind, items, name, slot, text};
use crate::cluster::waiting::Selection;
use crate::{Error, Note, Result};

const MARK: &str = "strictplay/prune";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Member {
    #[serde(flatten)]
    object: Identity,
    uid: Value,
}

/// Kept in a ConfigMap. An object is deleted only if that lists its uid and it still bears the set's mark.
pub struct Inventory<'a> {
    cluster: &'a Cluster<'a>,
    namespace: &'a str,
    name: &'a str,
}

impl<'a> Inventory<'a> {
    pub fn new(cluster: &'a Cluster<'a>, name: &'a str, namespace: Option<&'a str>) -> Result<Self> {
        let is_plain = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit();
        if name.len() > 200 || !name.split(['-', '.']).all(|word| !word.is_empty() && word.chars().all(is_plain)) {
            return Err(Error::usage(
                "parameter `prune`: expected a name of lower-case words and digits joined by `-`",
            ));
        }
        Ok(Self { cluster, name, namespace: namespace.unwrap_or(cluster.default_namespace()) })
    }

    fn label(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    pub fn mark(&self, object: &mut Value) {
        let annotations = slot(slot(object, "metadata"), "annotations");
        if annotations.is_null() || annotations.is_object() {
            annotations[MARK] = self.label().into();
        }
    }

    /// The record, which is null if there is none yet, and its members.
    async fn read(&self) -> Answer<(Value, Vec<Member>)> {
        let record_name = format!("strictplay-prune-{}", self.name);
        let path = self.cluster.resource("v1", "ConfigMap").await?.path(Some(self.namespace), &record_name);
        let Some(record) = self.cluster.get(path).await? else {
            let metadata = json!({"name": record_name, "namespace": self.namespace});
            return Ok((json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}), Vec::new()));
        };
        let members = text(&record["data"]["objects"]).lines().map(serde_json::from_str).collect::<Result<_, _>>();
        let members =
            members.map_err(|cause| Fault::failed(format!("{} is damaged: {cause}", Identity::of(&record))))?;
        Ok((record, members))
    }

    /// Fails now, before anything is written, if the record cannot be read.
    pub async fn check(&self) -> Answer<()> {
        self.read().await.map(drop)
    }

    async fn update(&self, change: impl Fn(&mut Vec<Member>)) -> Answer<Vec<Member>> {
        let mut attempts = 0..10;
        loop {
            let (mut record, before) = self.read().await?;
            let mut members = before.clone();
            change(&mut members);
            if members == before || self.cluster.context.check_mode {
                return Ok(members);
            }
            record["data"] =
                json!({"objects": members.iter().map(|it| format!("{}\n", json!(it))).collect::<String>()});
            let resource = self.cluster.resource("v1", "ConfigMap").await?;
            let call = match record["metadata"].get("uid") {
                Some(_) => Call::with_body(Method::PUT, resource.path_of(&Identity::of(&record)), &record),
                None => Call::with_body(Method::POST, resource.collection(Some(self.namespace)), &record),
            };
            match self.cluster.send(&call).await {
                Err(fault) if fault.is_race() && attempts.next().is_some() => {}
                Err(fault) => return Err(Fault::failed(format!("cannot keep the record for `prune`: {fault}"))),
                Ok(_) => return Ok(members),
            }
        }
    }

    /// Adds objects to the record. With `prunes`, deletes its other members and returns those.
    pub async fn record(&self, applied: &[&Value], prunes: bool) -> Answer<Vec<Value>> {
        let keys: HashSet<String> = applied.iter().map(|object| Identity::of(object).key()).collect();
        let add = |members: &mut Vec<Member>| {
            members.retain(|member| !keys.contains(&member.object.key()));
            members.extend(
                applied.iter().map(|it| Member { object: Identity::of(it), uid: it["metadata"]["uid"].clone() }),
            );
            members.sort_by_cached_key(|member| member.object.key());
            members.dedup();
        };
        let mut missing = self.update(add).await?;
        // One object can be served by two groups, so a uid that is still applied is not missing.
        let uids: HashSet<&Value> = applied.iter().map(|object| &object["metadata"]["uid"]).collect();
        missing.retain(|member| prunes && !keys.contains(&member.object.key()) && !uids.contains(&member.uid));
        let is_container =
            |member: &Member| matches!(&*member.object.kind, "Namespace" | "Project" | "CustomResourceDefinition");
        let (mut deleted, mut done) = (Vec::new(), HashSet::new());
        for wave in [false, true] {
            let members: Vec<&Member> = missing.iter().filter(|member| is_container(member) == wave).collect();
            let answers = overlapped(members.iter().map(|member| self.prune(member, &missing))).await;
            for (member, answer) in members.iter().zip(answers) {
                let (is_done, object) =
                    answer.map_err(|fault| Fault::failed(format!("cannot prune {}: {fault}", member.object)))?;
                done.extend(is_done.then(|| member.object.key()));
                deleted.extend(object);
            }
        }
        if !done.is_empty() {
            self.update(|members| members.retain(|member| !done.contains(&member.object.key()))).await?;
        }
        Ok(deleted)
    }

    /// Whether the member can leave the record, and the object if it was deleted.
    async fn prune(&self, member: &Member, missing: &[Member]) -> Answer<(bool, Option<Value>)> {
        let resource = match self.cluster.resource(&member.object.api_version, &member.object.kind).await {
            Err(Fault::UnknownKind { .. }) => return Ok((true, None)),
            resource => resource?,
        };
        let is_ours = |live: &Value| {
            live["metadata"]["uid"] == member.uid && live["metadata"]["annotations"][MARK] == self.label()
        };
        let Some(live) = self.cluster.get(resource.path_of(&member.object)).await?.filter(is_ours) else {
            return Ok((true, None));
        };
        if let Some(other) = self.foreign_content(&live, missing).await? {
            self.cluster
                .note(Note::Unverified(format!("{} was not pruned, as {other} would go with it", member.object)));
            return Ok((false, None));
        }
        Ok((true, delete(self.cluster, &resource, &live, &DeleteOptions::default()).await?.map(|_| live)))
    }

    /// Something that is not being pruned, and that deleting this namespace or CRD would delete too.
    async fn foreign_content(&self, container: &Value, missing: &[Member]) -> Answer<Option<Identity>> {
        let (spec, mut selections) = (&container["spec"], Vec::new());
        if container["kind"] == "CustomResourceDefinition" {
            for version in items(&spec["versions"]).iter().filter(|version| version["served"] == true).take(1) {
                let api_version = format!("{}/{}", text(&spec["group"]), text(&version["name"]));
                selections.push(Selection::all(
                    self.cluster.resource(&api_version, text(&spec["names"]["kind"])).await?,
                    None,
                ));
            }
        } else if matches!(group_and_kind(container), ("", "Namespace") | ("project.openshift.io", "Project")) {
            for (version, _) in self.cluster.api_versions().await?.iter().filter(|(_, is_preferred)| *is_preferred) {
                let resources = self.cluster.discover(version).await?.into_iter();
                let stored = resources.filter(|it| it.is_namespaced && it.allows("list") && it.allows("delete"));
                selections.extend(stored.map(|resource| Selection::all(resource, Some(name(container)))));
            }
        }
        let is_foreign = |object: &&Value| {
            let is_automatic = matches!(
                (text(&object["kind"]), name(object)),
                ("Event" | "Endpoints", _) | ("ServiceAccount", "default") | ("ConfigMap", "kube-root-ca.crt")
            );
            let metadata = &object["metadata"];
            let is_leaving =
                !metadata["deletionTimestamp"].is_null() || missing.iter().any(|it| it.uid == metadata["uid"]);
            let is_owned =
                container["kind"] != "CustomResourceDefinition" && !items(&metadata["ownerReferences"]).is_empty();
            !is_automatic && !is_leaving && !is_owned
        };
        let lists = overlapped(selections.iter().map(|selection| selection.read(self.cluster))).await;
        Ok(lists.into_iter().collect::<Answer<Vec<_>>>()?.iter().flatten().find(is_foreign).map(Identity::of))
    }
}
