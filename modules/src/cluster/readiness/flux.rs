//! Flux objects. A HelmRelease's status counts only once it echoes the last reconcile request.

use jiff::Timestamp;
use serde_json::Value;

use super::Verdict::{self, Failed, Ready, Unknown, Waiting};
use super::conditions::{awaits, condition, describe, holding, is_true, standard};
use crate::cluster::object::{group_and_kind, text};

pub const HELM_GROUP: &str = "helm.toolkit.fluxcd.io";
pub const REQUESTED_AT: &str = "reconcile.fluxcd.io/requestedAt";

pub fn is_helm_release(object: &Value) -> bool {
    group_and_kind(object) == (HELM_GROUP, "HelmRelease")
}

/// With no token of our own, the release's latest request counts. A request made after ours answers for it too.
pub fn unanswered(object: &Value, token: Option<&str>) -> Option<String> {
    let latest = object["metadata"]["annotations"][REQUESTED_AT].as_str();
    let token = token.or(latest).filter(|_| is_helm_release(object))?;
    let handled = text(&object["status"]["lastHandledReconcileAt"]);
    let is_older = handled.parse::<Timestamp>().is_ok_and(|handled| token.parse().is_ok_and(|ours| handled < ours));
    let is_answered = handled == token || (Some(handled) == latest && !is_older);
    (!is_answered).then(|| "Flux has not yet handled the request to reconcile it".to_owned())
}

pub fn helm_release(object: &Value) -> Verdict {
    let ready = condition(object, "Ready");
    let failure = |summary: &Value| {
        let causes = ["Released", "TestSuccess"].into_iter().filter_map(|kind| condition(object, kind));
        let lines = causes.filter(|cause| !is_true(cause)).chain([summary]).map(describe);
        Failed(lines.collect::<Vec<_>>().join("; "))
    };
    if let Some(stalled) = holding(object, "Stalled") {
        return failure(stalled);
    }
    // Between retries, a release is rolled back but still reconciling, with this reason.
    let busy = holding(object, "Reconciling");
    let is_at_rest = busy.is_none_or(|busy| busy["reason"] == "ProgressingWithRetry");
    let is_undone = |ready: &&Value| ["Rollback", "Uninstall"].iter().any(|it| text(&ready["reason"]).starts_with(it));
    let has_given_up = |ready: &&Value| !is_true(ready) && text(&ready["message"]).contains("retries exhausted");
    let is_settled = ready.is_some_and(|ready| ready["status"] != "Unknown") && is_at_rest;
    let unreleased = condition(object, "Released").is_some_and(|released| released["status"] == "False");
    let remediated = holding(object, "Remediated").filter(|_| unreleased);
    match (ready.filter(has_given_up).or(ready.filter(is_undone)).or(remediated), busy) {
        (Some(summary), _) if is_settled => failure(summary),
        (_, Some(busy)) => Waiting(describe(busy)),
        _ => awaits(object, "Ready"),
    }
}

pub fn other(object: &Value) -> Verdict {
    let kind = text(&object["kind"]);
    let is_static =
        matches!(kind, "Alert" | "Provider") || (kind == "HelmRepository" && object["spec"]["type"] == "oci");
    match standard(object) {
        Unknown(_) if is_static => Ready,
        Unknown(_) => awaits(object, "Ready"),
        verdict => verdict,
    }
}
