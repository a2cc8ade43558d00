//! Which of an object's fields an apply must remove.
//!
//! Server-side apply removes a dropped field only if nobody else also wrote it, and whoever created the object
//! usually did. So the fields that must go are worked out here, and the server's result is held against them.

use serde_json::{Value, json};

use super::fields::{covers, overlay, stated, strip, surplus, unite};
use super::plan::MERGE_MANAGER;
use crate::cluster::object::{LAST_APPLIED, entries, items, remove, slot, text};

const TEMPLATE: &str = "/spec/template/spec";

/// Whether the object has a selector and a whole pod template. A Job's selector is made for it.
pub fn is_complete_workload(object: &Value) -> bool {
    let is_cron = object["kind"] == "CronJob";
    let spec = if is_cron { &object["spec"]["jobTemplate"]["spec"] } else { &object["spec"] };
    let has_selector = spec["selector"].is_object() || (is_cron && object["spec"]["schedule"].is_string());
    has_selector && !items(&spec["template"]["spec"]["containers"]).is_empty()
}

pub struct Ownership {
    /// What an earlier apply set.
    earlier: Value,
    /// What stays even so.
    kept: Value,
    /// Everyone's fields.
    pub shape: Value,
    /// Whether this manager has not applied the object before.
    pub is_adoption: bool,
}

/// The fields of those managers of the object's main content that `accepts` accepts.
fn owned(live: &Value, accepts: impl Fn(&str, bool) -> bool) -> Value {
    let mut set = Value::Null;
    for entry in items(&live["metadata"]["managedFields"]).iter().filter(|entry| entry["subresource"] != "status") {
        if accepts(text(&entry["manager"]), entry["operation"] == "Apply") {
            unite(&mut set, &entry["fieldsV1"]);
        }
    }
    set
}

pub fn applied_fields(live: &Value, manager: &str) -> Value {
    owned(live, |name, is_apply| is_apply && name == manager)
}

pub fn shape(live: &Value) -> Value {
    owned(live, |_, _| true)
}

impl Ownership {
    pub fn of(live: &Value, manifest: &Value, manager: &str) -> Self {
        let (shape, mut earlier) = (shape(live), applied_fields(live, manager));
        let is_adoption = earlier.is_null();
        let kept = if is_adoption {
            let last: Value =
                serde_json::from_str(text(&live["metadata"]["annotations"][LAST_APPLIED])).unwrap_or_default();
            earlier = stated(&last, &shape);
            if is_complete_workload(manifest) {
                unite(&mut earlier, &stated(&container_resources(live, manifest), &shape));
            }
            for (parent, field) in [("", "f:status"), ("/f:metadata", "f:uid"), ("/f:metadata", "f:resourceVersion")] {
                remove(&mut earlier, parent, field);
            }
            owned(live, |name, _| name == MERGE_MANAGER)
        } else {
            owned(live, |name, is_apply| is_apply && ![manager, "kubectl", "helm"].contains(&name))
        };
        // The server defaults these, and then refuses them beside another type.
        for strategy in ["strategy", "updateStrategy"] {
            if matches!(text(&manifest["spec"][strategy]["type"]), "Recreate" | "OnDelete") {
                unite(&mut earlier, &json!({"f:spec": {format!("f:{strategy}"): {"f:rollingUpdate": {}}}}));
            }
        }
        Self { earlier, kept, shape, is_adoption }
    }

    pub fn has_replicas(&self) -> bool {
        !self.earlier["f:spec"]["f:replicas"].is_null()
    }

    /// `object` without the fields that must go.
    pub fn stripped(&self, object: &Value, manifest: &Value) -> Value {
        let mut object = object.clone();
        strip(&mut object, &self.earlier, manifest, &self.kept);
        object
    }

    /// What the object should become.
    pub fn goal(&self, live: &Value, manifest: &Value) -> Value {
        let mut goal = self.stripped(live, manifest);
        overlay(&mut goal, manifest, &self.shape);
        goal
    }

    /// Whether the last apply stated exactly this, and it all still stands.
    pub fn is_current(&self, live: &Value, manifest: &Value) -> bool {
        let mut content = manifest.clone();
        for (parent, field) in [("", "apiVersion"), ("", "kind"), ("/metadata", "name"), ("/metadata", "namespace")] {
            remove(&mut content, parent, field);
        }
        if entries(&content["metadata"]).next().is_none() {
            remove(&mut content, "", "metadata");
        }
        // What is owned whole is replaced whole, so it must be equal and not just included.
        !self.is_adoption
            && covers(&self.earlier, &content)
            && is_exact(live, &content, &self.earlier)
            && self.goal(live, manifest) == *live
    }

    /// The paths in `result`'s spec that another tool set, and that are not in `plain`: the manifest with defaults.
    pub fn leftovers(&self, live: &Value, result: &Value, plain: &Value) -> Vec<String> {
        let (foreign, mut found) = (owned(live, |name, _| name != MERGE_MANAGER), Vec::new());
        surplus(&result["spec"], &plain["spec"], &foreign["f:spec"], "spec", &mut found);
        let labels = |object: &Value| json!({"labels": object["metadata"].get("labels").unwrap_or(&json!({}))});
        surplus(&labels(result), &labels(plain), &foreign["f:metadata"], "metadata", &mut found);
        found
    }
}

fn is_exact(live: &Value, manifest: &Value, set: &Value) -> bool {
    match manifest {
        Value::Object(fields) if entries(set).next().is_some() => {
            fields.iter().all(|(field, value)| is_exact(&live[field], value, &set[format!("f:{field}")]))
        }
        Value::Array(wanted) if entries(set).next().is_some() => {
            let sets = stated(manifest, set);
            let mut each = wanted.iter().zip(items(live)).zip(entries(&sets));
            wanted.len() == items(live).len()
                && each.all(|((item, live), (entry, _))| is_exact(live, item, &set[entry]))
        }
        _ => live == manifest || set.is_null(),
    }
}

/// The live `resources` of the containers that the manifest names, as a partial object.
fn container_resources(live: &Value, manifest: &Value) -> Value {
    let root = if manifest["kind"] == "CronJob" { format!("/spec/jobTemplate{TEMPLATE}") } else { TEMPLATE.to_owned() };
    let mut partial = Value::Null;
    let pod = root.split('/').skip(1).fold(&mut partial, slot);
    for list in ["containers", "initContainers"] {
        let [live, wanted] = [live, manifest].map(|it| it.pointer(&format!("{root}/{list}")).map_or(&[][..], items));
        let named = live.iter().filter(|container| wanted.iter().any(|it| it["name"] == container["name"]));
        let resources: Vec<Value> = named.map(|it| json!({"name": it["name"], "resources": it["resources"]})).collect();
        if !resources.is_empty() {
            *slot(pod, list) = resources.into();
        }
    }
    partial
}
