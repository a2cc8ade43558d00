//! Which of a task's objects need which.

use serde_json::Value;

use crate::cluster::api::Fault;
use crate::cluster::object::{group_and_kind, group_of, is_built_in, name, text};

pub const CRD: &str = "CustomResourceDefinition";

/// Objects of one stage are written together, after those of the stages before it.
pub fn stage(object: &Value) -> u8 {
    match group_and_kind(object) {
        (_, "Namespace" | "Project" | "ProjectRequest" | CRD) => 0,
        ("", "Pod" | "ReplicationController") => 3,
        ("rbac.authorization.k8s.io", "RoleBinding" | "ClusterRoleBinding") => 2,
        ("", "Secret") if object["type"] == "kubernetes.io/service-account-token" => 2,
        ("" | "rbac.authorization.k8s.io" | "scheduling.k8s.io" | "storage.k8s.io" | "security.openshift.io", _) => 1,
        ("admissionregistration.k8s.io" | "apiregistration.k8s.io", _) => 4,
        _ => 3,
    }
}

/// Whether the absence or old state of `other` explains why `object` was refused.
pub fn explains(other: &Value, object: &Value, fault: &Fault) -> bool {
    let (group, kind) = group_and_kind(object);
    match text(&other["kind"]) {
        CRD => {
            other["spec"]["group"] == group
                && other["spec"]["names"]["kind"] == kind
                && matches!(fault, Fault::UnknownKind { .. } | Fault::Refused { .. })
        }
        "Namespace" | "Project" | "ProjectRequest" => {
            object["metadata"]["namespace"] == name(other) && matches!(fault.code(), 403 | 404)
        }
        "ServiceAccount" | "Role" | "ClusterRole" | "PriorityClass" | "RuntimeClass" => {
            let mentions = [format!("\"{}\" not found", name(other)), format!("with name {} was found", name(other))];
            matches!(fault.code(), 403 | 404) && mentions.iter().any(|words| fault.says(words))
        }
        _ => false,
    }
}

/// In check mode, an earlier task may have been going to make the kind, the namespace or the service account.
pub fn lacks_a_home(fault: &Fault) -> bool {
    match fault {
        Fault::UnknownKind { api_version, .. } => !is_built_in(group_of(api_version)),
        _ => (fault.code() == 404 && fault.says("namespaces \"")) || fault.says("error looking up service account"),
    }
}
