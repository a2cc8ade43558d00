//! What holds an object up without showing in its own status.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::time::timeout;

use super::selection::Selection;
use crate::cluster::api::{Answer, Cluster, overlapped};
use crate::cluster::object::{Identity, group_and_kind, items, name, pod_selector, text};
use crate::cluster::readiness::{Verdict, has_pods, staleness, trouble};

const INTERVAL: Duration = Duration::from_secs(1);
const REVISION: &str = "deployment.kubernetes.io/revision";

pub struct Obstacles {
    /// By an object's uid and generation.
    found: HashMap<String, Verdict>,
    next: Instant,
}

fn key(object: &Value) -> String {
    format!("{}/{}", object["metadata"]["uid"], object["metadata"]["generation"])
}

impl Obstacles {
    pub fn new() -> Self {
        Self { found: HashMap::new(), next: Instant::now() }
    }

    pub fn of(&self, object: &Value) -> Option<&Verdict> {
        self.found.get(&key(object))
    }

    /// Looks again, if it is time to. What cannot be read is no obstacle: the object's own status still decides.
    pub async fn refresh(&mut self, cluster: &Cluster<'_>, objects: impl Iterator<Item = &Value>) {
        let start = Instant::now();
        if start < self.next {
            return;
        }
        let looks = objects.map(async |object| Some((key(object), obstacle(cluster, object).await.ok()??)));
        if let Ok(found) = timeout(INTERVAL * 5, overlapped(looks)).await {
            self.found = found.into_iter().flatten().collect();
        }
        self.next = Instant::now() + INTERVAL.max(start.elapsed() * 10);
    }
}

async fn obstacle(cluster: &Cluster<'_>, object: &Value) -> Answer<Option<Verdict>> {
    if group_and_kind(object) == ("", "PersistentVolumeClaim") {
        let verdict = Verdict::Unknown("it waits for its first consumer".to_owned());
        return Ok(awaits_consumer(cluster, object).await?.then_some(verdict));
    }
    if !has_pods(object) || staleness(object, None).is_some() {
        return Ok(None);
    }
    let pods = current_pods(cluster, object).await?;
    Ok(pods.iter().find_map(|pod| match trouble(pod)? {
        // A Job has its own limit on crashes.
        Verdict::Failed(why) | Verdict::Ailing(why) if object["kind"] == "Job" && why.contains("CrashLoop") => None,
        Verdict::Failed(why) => Some(Verdict::Failed(format!("pod {}: {why}", name(pod)))),
        Verdict::Ailing(why) => Some(Verdict::Ailing(format!("pod {}: {why}", name(pod)))),
        _ => None,
    }))
}

async fn awaits_consumer(cluster: &Cluster<'_>, claim: &Value) -> Answer<bool> {
    let class = text(&claim["spec"]["storageClassName"]);
    if class.is_empty() || !claim["metadata"]["annotations"]["volume.kubernetes.io/selected-node"].is_null() {
        return Ok(false);
    }
    let classes = cluster.resource("storage.k8s.io/v1", "StorageClass").await?;
    let class = cluster.get(classes.path(None, class)).await?.unwrap_or_default();
    Ok(class["volumeBindingMode"] == "WaitForFirstConsumer")
}

/// A workload's pods of its latest revision. Those of a broken revision that it replaces say nothing about it.
pub async fn current_pods(cluster: &Cluster<'_>, workload: &Value) -> Answer<Vec<Value>> {
    let Some(labels) = pod_selector(workload).filter(|_| has_pods(workload)) else { return Ok(Vec::new()) };
    let selected = async |api_version, kind| {
        let all =
            Selection::all(cluster.resource(api_version, kind).await?, Identity::of(workload).namespace.as_deref());
        Selection { labels: labels.clone(), ..all }.read(cluster).await
    };
    let is_owned = |object: &Value, owner: &Value| {
        items(&object["metadata"]["ownerReferences"]).iter().any(|it| it["uid"] == owner["metadata"]["uid"])
    };
    let annotations = &workload["metadata"]["annotations"];
    let mut pods = selected("v1", "Pod").await?;
    pods.retain(|pod| pod["metadata"]["deletionTimestamp"].is_null());
    let (label, revision) = match text(&workload["kind"]) {
        "Deployment" => {
            let sets = selected("apps/v1", "ReplicaSet").await?;
            let is_latest = |set: &&Value| set["metadata"]["annotations"][REVISION] == annotations[REVISION];
            let latest = sets.iter().filter(|set| is_owned(set, workload)).find(is_latest);
            pods.retain(|pod| latest.is_some_and(|set| is_owned(pod, set)));
            return Ok(pods);
        }
        "StatefulSet" => ("controller-revision-hash", workload["status"]["updateRevision"].clone()),
        "DaemonSet" => ("pod-template-generation", annotations["deprecated.daemonset.template.generation"].clone()),
        "DeploymentConfig" => {
            ("deployment", format!("{}-{}", name(workload), workload["status"]["latestVersion"]).into())
        }
        _ => return Ok(pods),
    };
    pods.retain(|pod| pod["metadata"]["labels"][label] == revision);
    Ok(pods)
}
