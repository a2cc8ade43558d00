use serde_json::{Value, json};

use super::query::{assume_change, presented};
use crate::cluster::FieldPath;
use crate::cluster::api::{Access, Answer, Call, Cluster, Fault};
use crate::cluster::manifest::Naming;
use crate::cluster::object::Identity;
use crate::cluster::waiting::{Waiting, settle};
use crate::cluster::write::{MERGE_MANAGER, Transition, differs, lacks_a_home, problems};
use crate::{Context, Error, Fields, Module, Outcome, Result, parameters};

parameters! {
    /// Changes a Kubernetes object with a JSON patch.
    ///
    /// Returns `result` and, after a wait, `duration`.
    pub struct JsonPatch {
        /// The operations, each with `op`, `path` and perhaps `value`.
        patch: Vec<Fields>,
        /// A list of `field`, `unset` and `allow`: the moves that a field may make.
        transitions: Vec<Transition> = [],
        /// Paths of fields to leave out of the result.
        hidden_fields: Vec<FieldPath> = [],
    }
    with { naming: Naming, waiting: Waiting, access: Access }
}

impl Module for JsonPatch {
    const NAMES: &'static [&'static str] = &["kubernetes.core.k8s_json_patch", "community.kubernetes.k8s_json_patch"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let Naming { api_version, kind: Some(kind), name: Some(name), namespace } = &self.naming else {
            return Err(Error::usage("`kind` and `name` are required"));
        };
        let mut object =
            json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}});
        let cluster = Cluster::open(&self.access, context)?;
        cluster.run(async {
            let mut races = 0..10;
            let stored = loop {
                match self.patch(&cluster, &mut object).await {
                    Err(fault) if fault.is_race() && races.next().is_some() => {}
                    Err(fault) if context.check_mode && (fault.code() == 404 || lacks_a_home(&fault)) => {
                        assume_change(&cluster, format_args!("{}: {fault}", Identity::of(&object)));
                        return Ok(Outcome::unchanged().with("result", object));
                    }
                    Err(Fault::Refused { code, reason, message, retry_after }) => {
                        let message = format!("{}: {message}", Identity::of(&object));
                        return Err(Fault::Refused { code, reason, message, retry_after });
                    }
                    stored => break stored?,
                }
            };
            let identity = Identity::of(&stored);
            let Some(waited) = settle(&cluster, std::slice::from_ref(&identity), self.waiting.settling()).await? else {
                return Ok(Outcome::unchanged().with("result", presented(&cluster, stored, &self.hidden_fields)));
            };
            let latest = waited.objects.into_iter().find(|object| Identity::of(object) == identity).unwrap_or(stored);
            let outcome = waited.failure.map(Outcome::failed).unwrap_or_default().with("duration", waited.seconds);
            Ok(outcome.with("result", presented(&cluster, latest, &self.hidden_fields)))
        })
    }

    fn is_risky_to_repeat(&self) -> bool {
        self.patch.iter().any(|step| step.get("op").is_none_or(|op| op != "replace" && op != "test"))
    }
}

impl JsonPatch {
    async fn patch(&self, cluster: &Cluster<'_>, object: &mut Value) -> Answer<Value> {
        let resource = cluster.place(object).await?;
        let (identity, strict) = (Identity::of(object), cluster.context.strict);
        let before = cluster.send(&Call::get(resource.path_of(&identity))).await?;
        cluster.conceal(&before);
        // The write holds only for the version that was checked, so it also cannot be made twice.
        let pin = json!({"op": "replace", "path": "/metadata/resourceVersion", "value": before["metadata"]["resourceVersion"]});
        let steps: Value = self.patch.iter().cloned().map(Value::from).chain([pin]).collect();
        let call =
            Call::patch(resource.path_of(&identity), Call::JSON_PATCH, &steps).query("fieldManager", MERGE_MANAGER);
        let call = call.query("fieldValidation", if strict { "Strict" } else { "" });
        let mut after = cluster.send(&call.clone().dry_run(true)).await.map_err(|fault| match fault.code() {
            422 if fault.says("the server rejected our request") => {
                Fault::failed(format!("{identity}: the patch does not apply: a path is missing or a `test` failed"))
            }
            _ => fault,
        })?;
        cluster.conceal(&after);
        let (known, mut bad) = (problems(&before), problems(&after));
        bad.retain(|problem| strict && !known.contains(problem));
        bad.extend(self.transitions.iter().filter_map(|transition| transition.refusal(&before, &after)));
        if !bad.is_empty() {
            return Err(Fault::failed(format!("{identity}: {}", bad.join("; "))));
        }
        if differs(&resource, &before, &after) {
            if !cluster.context.check_mode {
                after = match cluster.send_once(&call).await {
                    Err(fault @ Fault::Lost(_)) => {
                        return Err(Fault::failed(format!("{identity} may or may not be patched: {fault}")));
                    }
                    Err(fault) if fault.is_transient() => cluster.send(&call).await?,
                    body => serde_json::from_slice(&body?).unwrap_or(after),
                };
            }
            cluster.record_change(&before, &after)?;
        }
        Ok(after)
    }
}
