use serde_json::Value;

use super::Verdict::{self, Failed, Ready, Waiting};
use super::conditions::{condition, describe, holding, is_true};
use crate::cluster::object::group_and_kind;

/// Whether the object keeps pods of its own running, or runs them to their end.
pub fn has_pods(object: &Value) -> bool {
    matches!(
        group_and_kind(object),
        ("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet")
            | ("", "ReplicationController")
            | ("batch", "Job")
            | ("apps.openshift.io", "DeploymentConfig")
    )
}

fn count(object: &Value, field: &str) -> i64 {
    object["status"][field].as_i64().unwrap_or_default()
}

fn replicas(object: &Value) -> i64 {
    object["spec"]["replicas"].as_i64().unwrap_or(1)
}

/// Ready once each of the counts has reached what is wanted, and no pod is left over.
fn rollout(object: &Value, counts: &[(&str, i64, &str)], surplus: i64) -> Verdict {
    let short = counts.iter().find(|(field, wanted, _)| count(object, field) < *wanted);
    let state = match short {
        Some((field, wanted, what)) => format!("{} of {wanted} pods are {what}", count(object, field)),
        None if surplus > 0 => format!("{surplus} old pods are still there"),
        None => return Ready,
    };
    Waiting(holding(object, "ReplicaFailure").map_or(state.clone(), |cause| format!("{state}; {}", describe(cause))))
}

pub fn deployment(object: &Value) -> Verdict {
    let wanted = replicas(object);
    let counts = [("updatedReplicas", wanted, "updated"), ("availableReplicas", wanted, "available")];
    let verdict = rollout(object, &counts, count(object, "replicas") - wanted);
    let is_final = |reason: &Value| reason == "ProgressDeadlineExceeded" || reason == "RolloutCancelled";
    match condition(object, "Progressing") {
        Some(progress) if verdict != Ready && !is_true(progress) && is_final(&progress["reason"]) => {
            Failed(describe(progress))
        }
        _ => verdict,
    }
}

/// Pods that the strategy leaves on the old revision need only be ready.
fn to_update(object: &Value, wanted: i64) -> i64 {
    let strategy = &object["spec"]["updateStrategy"];
    let partition = strategy["rollingUpdate"]["partition"].as_i64().unwrap_or_default();
    if strategy["type"] == "OnDelete" { 0 } else { wanted.saturating_sub(partition) }
}

pub fn stateful_set(object: &Value) -> Verdict {
    let wanted = replicas(object);
    let counts = [("updatedReplicas", to_update(object, wanted), "updated"), ("readyReplicas", wanted, "ready")];
    rollout(object, &counts, count(object, "replicas") - wanted)
}

pub fn daemon_set(object: &Value) -> Verdict {
    let wanted = count(object, "desiredNumberScheduled");
    let updated = ("updatedNumberScheduled", to_update(object, wanted), "updated");
    rollout(object, &[updated, ("numberAvailable", wanted, "available")], 0)
}

pub fn replica_set(object: &Value) -> Verdict {
    let wanted = replicas(object);
    rollout(object, &[("availableReplicas", wanted, "available")], count(object, "replicas") - wanted)
}

pub fn job(object: &Value) -> Verdict {
    match (holding(object, "Failed").or_else(|| holding(object, "FailureTarget")), holding(object, "Complete")) {
        (Some(failed), _) => Failed(describe(failed)),
        (None, Some(_)) => Ready,
        (None, None) => {
            let [active, succeeded, failed] = ["active", "succeeded", "failed"].map(|field| count(object, field));
            Waiting(format!("it is not complete: {active} pods are active, {succeeded} succeeded and {failed} failed"))
        }
    }
}
