//! OpenShift's cluster operators, and the Operator Lifecycle Manager's objects.

use serde_json::Value;

use super::Verdict::{self, Ailing, Failed, Ready, Waiting};
use super::conditions::{awaits, describe, holding};
use crate::cluster::object::text;

/// Operators are often degraded for a while during a rollout, so that alone is not final.
pub fn cluster_operator(object: &Value) -> Verdict {
    match holding(object, "Degraded").or_else(|| holding(object, "Progressing")) {
        Some(unsettled) => Waiting(describe(unsettled)),
        None => awaits(object, "Available"),
    }
}

pub fn subscription(object: &Value) -> Verdict {
    let status = &object["status"];
    if let Some(failed) = holding(object, "InstallPlanFailed").or_else(|| holding(object, "BundleUnpackFailed")) {
        return Failed(describe(failed));
    }
    let is_installed = !text(&status["installedCSV"]).is_empty();
    let pending = holding(object, "InstallPlanPending");
    let needs_approval = pending.is_some_and(|pending| pending["reason"] == "RequiresApproval");
    match (text(&status["state"]), holding(object, "ResolutionFailed").or(pending)) {
        ("UpgradeFailed", _) => Failed("its upgrade failed".to_owned()),
        ("AtLatestKnown", None) if is_installed => Ready,
        _ if needs_approval && is_installed => Ready,
        _ if needs_approval => Verdict::Held("its install plan needs approval".to_owned()),
        (_, Some(cause)) => Waiting(describe(cause)),
        (state, None) => Waiting(format!("its operator is not installed; its state is `{state}`")),
    }
}

/// The manager retries a failed version, so a failure counts once it lasts.
pub fn service_version(object: &Value) -> Verdict {
    let [phase, reason, message] = ["phase", "reason", "message"].map(|field| text(&object["status"][field]));
    let state = format!("its phase is `{phase}` ({reason}): {message}");
    match (phase, reason) {
        ("Succeeded", _) => Ready,
        ("Failed", "ComponentUnhealthy" | "NeedsReinstall" | "NoOperatorGroup") => Ailing(state),
        ("Failed", _) => Failed(state),
        _ => Waiting(state),
    }
}
