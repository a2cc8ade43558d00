use serde_json::{Value, json};

use super::{Wanted, judge};
use crate::parameter::FromArgument;

/// A row is a spec, a status, and the start of the verdict. Conditions are written `Type=Status/Reason/Message`.
fn check(api_version: &str, kind: &str, table: &Value) {
    for row in table.as_array().unwrap() {
        let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"generation": 2}, "spec": row[0], "status": row[1]});
        for condition in object.pointer_mut("/status/conditions").and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(short) = condition.as_str() {
                let parts = ["type", "status", "reason", "message"].into_iter().zip(short.split(['=', '/']));
                *condition = parts.collect();
            }
        }
        let verdict = match row.get(3) {
            Some(wanted) => Wanted::from_argument(wanted.clone()).unwrap().judge(&object, Some("ours")),
            None => judge(&object, Some("ours")),
        };
        assert!(format!("{verdict:?}").starts_with(row[2].as_str().unwrap()), "{kind} {row}: {verdict:?}");
    }
}

#[test]
fn deployments() {
    let table = json!([
        [{}, {}, "Waiting"],
        [{"replicas": 0}, {}, "Waiting"],
        [{"replicas": 0}, {"observedGeneration": 2}, "Ready"],
        [{}, {"observedGeneration": 2, "replicas": 1, "updatedReplicas": 1, "availableReplicas": 1}, "Ready"],
        [{}, {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "availableReplicas": 1}, "Waiting"],
        [{}, {"observedGeneration": 2, "replicas": 2, "updatedReplicas": 1, "availableReplicas": 1}, "Waiting"],
        [{}, {"observedGeneration": 2, "conditions": ["Progressing=False/ProgressDeadlineExceeded"]}, "Failed"],
        [{}, {"observedGeneration": 1, "conditions": ["Progressing=False/ProgressDeadlineExceeded"]}, "Waiting"],
        [{"paused": true}, {"observedGeneration": 2}, "Held"],
        [{}, {"observedGeneration": 1, "conditions": ["Available=True"]}, "Waiting", {"type": "Available"}],
        [{}, {"observedGeneration": 2, "conditions": ["Available=True"]}, "Ready", {"type": "Available"}]
    ]);
    check("apps/v1", "Deployment", &table);
    check("apps.openshift.io/v1", "DeploymentConfig", &table);
}

#[test]
fn other_workloads() {
    let partly = json!({"observedGeneration": 2, "replicas": 3, "readyReplicas": 3, "updatedReplicas": 1});
    check(
        "apps/v1",
        "StatefulSet",
        &json!([
            [{"replicas": 3}, partly, "Waiting"],
            [{"replicas": 3, "updateStrategy": {"rollingUpdate": {"partition": 2}}}, partly, "Ready"],
            [{"replicas": 3, "updateStrategy": {"type": "OnDelete"}}, partly, "Ready"]
        ]),
    );
    check(
        "apps/v1",
        "DaemonSet",
        &json!([
            [{}, {"desiredNumberScheduled": 0}, "Waiting"],
            [{}, {"observedGeneration": 2, "desiredNumberScheduled": 2, "updatedNumberScheduled": 1, "numberAvailable": 2}, "Waiting"],
            [{}, {"observedGeneration": 2, "desiredNumberScheduled": 2, "updatedNumberScheduled": 2, "numberAvailable": 2}, "Ready"]
        ]),
    );
    check(
        "v1",
        "ReplicationController",
        &json!([
            [{}, {"observedGeneration": 2, "replicas": 1}, "Waiting"],
            [{}, {"observedGeneration": 2, "replicas": 1, "availableReplicas": 1}, "Ready"]
        ]),
    );
    check(
        "batch/v1",
        "Job",
        &json!([
            [{}, {"active": 1}, "Waiting"],
            [{"suspend": true}, {}, "Held"],
            [{}, {"conditions": ["Complete=True"]}, "Ready"],
            [{}, {"conditions": ["Failed=True"]}, "Failed"],
            [{}, {"conditions": ["Failed=True"]}, "Failed", {"type": "Complete"}],
            [{}, {"conditions": ["FailureTarget=True"]}, "Waiting", {"type": "Failed"}],
            [{}, {"conditions": ["Failed=True"]}, "Ready", {"type": "Failed"}]
        ]),
    );
}

#[test]
fn pods() {
    let waiting = |reason, restarts| json!({"initContainerStatuses": [{"restartCount": restarts, "state": {"waiting": {"reason": reason}}}]});
    check(
        "v1",
        "Pod",
        &json!([
            [{}, {"phase": "Running", "conditions": ["Ready=True"]}, "Ready"],
            [{}, {"phase": "Running", "conditions": ["Ready=False"]}, "Waiting"],
            [{}, {"phase": "Succeeded"}, "Ready"],
            [{}, {"phase": "Failed"}, "Failed"],
            [{}, waiting("CrashLoopBackOff", 1), "Waiting"],
            [{}, waiting("CrashLoopBackOff", 3), "Ailing"],
            [{}, waiting("CrashLoopBackOff", 5), "Failed"],
            [{}, waiting("ImagePullBackOff", 0), "Ailing"],
            [{}, waiting("InvalidImageName", 0), "Failed"]
        ]),
    );
}

#[test]
fn claims_and_apis() {
    check("v1", "ConfigMap", &json!([[null, null, "Ready"]]));
    check(
        "v1",
        "PersistentVolumeClaim",
        &json!([[{}, {"phase": "Bound"}, "Ready"], [{}, {"phase": "Pending"}, "Waiting"], [{}, {"phase": "Lost"}, "Failed"]]),
    );
    check(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        &json!([
            [{}, {}, "Waiting"],
            [{}, {"conditions": ["NamesAccepted=True", "Established=True"]}, "Ready"],
            [{}, {"conditions": ["NamesAccepted=False", "Established=False"]}, "Failed"]
        ]),
    );
    check(
        "apiregistration.k8s.io/v1",
        "APIService",
        &json!([[{}, {"conditions": ["Available=True"]}, "Ready"], [{}, {"conditions": ["Available=False"]}, "Waiting"]]),
    );
}

#[test]
fn operators() {
    check(
        "config.openshift.io/v1",
        "ClusterOperator",
        &json!([
            [{}, {"conditions": ["Available=True", "Progressing=False", "Degraded=False"]}, "Ready"],
            [{}, {"conditions": ["Available=True", "Progressing=True"]}, "Waiting"],
            [{}, {"conditions": ["Available=True", "Degraded=True"]}, "Waiting"]
        ]),
    );
    check(
        "operators.coreos.com/v1alpha1",
        "Subscription",
        &json!([
            [{}, null, "Waiting"],
            [{}, {"state": "AtLatestKnown", "installedCSV": "a.v1"}, "Ready"],
            [{}, {"conditions": ["InstallPlanPending=True/RequiresApproval"]}, "Held"],
            [{}, {"conditions": ["InstallPlanFailed=True"]}, "Failed"]
        ]),
    );
    check(
        "operators.coreos.com/v1alpha1",
        "ClusterServiceVersion",
        &json!([
            [{}, {"phase": "Succeeded"}, "Ready"],
            [{}, {"phase": "Installing"}, "Waiting"],
            [{}, {"phase": "Failed", "reason": "ComponentUnhealthy"}, "Ailing"],
            [{}, {"phase": "Failed", "reason": "InstallCheckFailed"}, "Failed"]
        ]),
    );
}

#[test]
fn any_kind_with_conditions() {
    check(
        "example.test/v1",
        "Gadget",
        &json!([
            [{}, null, "Unknown"],
            [{}, {"phase": "Up"}, "Unknown"],
            [{}, {"conditions": ["Ready=True"]}, "Ready"],
            [{}, {"conditions": ["Ready=False"]}, "Waiting"],
            [{}, {"conditions": ["Ready=True", "Reconciling=True"]}, "Waiting"],
            [{}, {"conditions": ["Stalled=True"]}, "Failed"],
            [{}, {"observedGeneration": 1, "conditions": ["Stalled=True"]}, "Waiting"],
            [{}, {"conditions": [{"type": "Ready", "status": "True", "observedGeneration": 1}]}, "Waiting"],
            [{}, {"conditions": ["Ready=False/RequestDenied"]}, "Failed"],
            [{}, {"conditions": ["Done=True/JumpProhibited"]}, "Failed", {"type": "Done"}],
            [{}, {"conditions": ["Done=True/JumpProhibited"]}, "Ready", {"type": "Done", "reason": "JumpProhibited"}],
            [{}, {"conditions": ["Done=False"]}, "Ready", {"type": "Done", "status": false}]
        ]),
    );
}

#[test]
fn flux() {
    let status = |token, conditions: &[&str]| json!({"observedGeneration": 2, "lastHandledReconcileAt": token, "conditions": conditions});
    check(
        "helm.toolkit.fluxcd.io/v2",
        "HelmRelease",
        &json!([
            [{}, status("ours", &["Ready=True"]), "Ready"],
            [{}, status("earlier", &["Ready=True"]), "Waiting"],
            [{}, status("earlier", &["Ready=True"]), "Waiting", {"type": "Ready"}],
            [{}, status("earlier", &["Stalled=True"]), "Waiting"],
            [{}, status("ours", &["Ready=True", "Reconciling=True"]), "Waiting", {"type": "Ready"}],
            [{}, status("ours", &["Ready=Unknown/Progressing", "Released=False"]), "Waiting"],
            [{}, status("ours", &["Ready=False/UpgradeFailed", "Reconciling=True/ProgressingWithRetry"]), "Waiting"],
            [{}, status("ours", &["Ready=False/UpgradeFailed/upgrade retries exhausted", "Released=False/Why"]), "Failed(\"Released=False (Why)"],
            [{}, status("ours", &["Ready=False/RollbackSucceeded"]), "Failed"],
            [{}, status("ours", &["Ready=True", "Released=False", "Remediated=True"]), "Failed"],
            [{"suspend": true}, status("ours", &["Ready=True"]), "Held"]
        ]),
    );
    check(
        "source.toolkit.fluxcd.io/v1",
        "HelmRepository",
        &json!([[{}, null, "Waiting"], [{"type": "oci"}, null, "Ready"]]),
    );
}
