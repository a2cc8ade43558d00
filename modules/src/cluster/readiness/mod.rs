//! Whether an object is ready: pure functions from an object to a verdict.

mod conditions;
mod flux;
mod operators;
mod pods;
#[cfg(test)]
mod tests;
mod workloads;

use serde_json::Value;

pub use conditions::{Wanted, describe};
pub use flux::{HELM_GROUP, REQUESTED_AT, is_helm_release};
pub use pods::{container_states, trouble};
pub use workloads::has_pods;

use super::object::{group_and_kind, is_built_in, text};
use conditions::{condition, is_true};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Ready,
    Waiting(String),
    /// A failure if it lasts.
    Ailing(String),
    Failed(String),
    /// Paused or suspended, so nothing works on it.
    Held(String),
    /// There is no status to judge.
    Unknown(String),
}

use Verdict::{Failed, Ready, Unknown, Waiting};

type Rule = fn(&Value) -> Verdict;

fn rule(group: &str, kind: &str) -> Option<Rule> {
    Some(match (group, kind) {
        ("apps", "Deployment") | ("apps.openshift.io", "DeploymentConfig") => workloads::deployment,
        ("apps", "StatefulSet") => workloads::stateful_set,
        ("apps", "DaemonSet") => workloads::daemon_set,
        ("apps", "ReplicaSet") | ("", "ReplicationController") => workloads::replica_set,
        ("batch", "Job") => workloads::job,
        ("", "Pod") => pods::pod,
        ("", "PersistentVolumeClaim") => claim,
        ("apiextensions.k8s.io", "CustomResourceDefinition") => definition,
        ("apiregistration.k8s.io", "APIService") => |object| conditions::awaits(object, "Available"),
        ("config.openshift.io", "ClusterOperator") => operators::cluster_operator,
        ("operators.coreos.com", "Subscription") => operators::subscription,
        ("operators.coreos.com", "ClusterServiceVersion") => operators::service_version,
        (HELM_GROUP, "HelmRelease") => flux::helm_release,
        _ if group.ends_with(".toolkit.fluxcd.io") => flux::other,
        ("", "Node") => conditions::standard,
        _ if is_built_in(group) => return None,
        _ => conditions::standard,
    })
}

/// Whether anything is left to happen once an object of this kind is stored.
pub fn has_rule(group: &str, kind: &str) -> bool {
    rule(group, kind).is_some()
}

/// `token` is the reconcile request that a HelmRelease must have handled.
pub fn judge(object: &Value, token: Option<&str>) -> Verdict {
    let (group, kind) = group_and_kind(object);
    let verdict = rule(group, kind).map_or(Ready, |rule| rule(object));
    match staleness(object, token) {
        Some(why) if verdict != Ready || has_rule(group, kind) => held(object).unwrap_or(Waiting(why)),
        _ if verdict == Ready && !is_helm_release(object) => Ready,
        _ => held(object).unwrap_or(verdict),
    }
}

fn held(object: &Value) -> Option<Verdict> {
    let flag = [("suspend", "suspended"), ("paused", "paused")].into_iter().find(|(it, _)| object["spec"][it] == true);
    flag.map(|(_, state)| Verdict::Held(format!("it is {state}")))
}

/// Why the status does not yet answer the last write, if it does not.
pub fn staleness(object: &Value, token: Option<&str>) -> Option<String> {
    let observed = &object["status"]["observedGeneration"];
    let is_expected = has_pods(object) && object["kind"] != "Job";
    let is_behind = if observed.is_null() { is_expected } else { is_behind(object, observed) };
    let generation = &object["metadata"]["generation"];
    let behind = is_behind.then(|| format!("its controller has not yet seen generation {generation}"));
    flux::unanswered(object, token).or(behind)
}

fn is_behind(object: &Value, observed: &Value) -> bool {
    let observed = observed.as_i64().or_else(|| observed.as_str()?.parse().ok());
    observed.zip(object["metadata"]["generation"].as_i64()).is_some_and(|(observed, written)| observed < written)
}

fn claim(object: &Value) -> Verdict {
    match text(&object["status"]["phase"]) {
        "Bound" => Ready,
        "Lost" => Failed("it has lost its volume".to_owned()),
        _ => Waiting("it is not bound to a volume".to_owned()),
    }
}

fn definition(object: &Value) -> Verdict {
    match condition(object, "NamesAccepted") {
        Some(names) if !is_true(names) && names["status"] != "Unknown" => Failed(describe(names)),
        _ => conditions::awaits(object, "Established"),
    }
}

fn no_status() -> Verdict {
    Unknown("it has no status to judge".to_owned())
}
