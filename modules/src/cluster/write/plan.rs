//! Works out, by dry runs, the requests that bring one object to its manifest.

use hyper::Method;
use serde_json::Value;

use super::fields::{has_hole, overlay};
use super::ownership::{Ownership, applied_fields, is_complete_workload, shape};
use super::transitions::Transition;
use crate::cluster::api::{Answer, Call, Cluster, Fault, Resource};
use crate::cluster::nested_parameters;
use crate::cluster::object::{Identity, content, is_built_in, remove, slot};
use crate::{Note, choices, parameters};

const APPLY_MANAGER: &str = "strictplay";
pub const MERGE_MANAGER: &str = "strictplay-merge";

choices! {
    pub enum MergeType { Merge = "merge", Strategic = "strategic-merge" }
}

parameters! {
    /// Settings of server-side apply.
    pub struct ServerSide {
        /// The name under which the fields are owned.
        field_manager: String = "strictplay",
        /// Whether to take over fields that another manager owns.
        force_conflicts: bool = false,
    }
}
nested_parameters!(ServerSide);

parameters! {
    /// How objects are written.
    pub struct Style {
        /// Whether to remove what an earlier apply set and this one lacks. By default, only for a complete workload.
        apply: Option<bool>,
        /// Applies under a `field_manager` of your own, and takes over others' fields only with `force_conflicts`.
        server_side_apply: Option<ServerSide>,
        /// Whether to replace an existing object whole.
        force: bool = false,
        /// The kind of patch that merges: `strategic-merge` where the kind has one, and otherwise `merge`.
        merge_type: Option<Vec<MergeType>>,
        /// A list of `field`, `unset` and `allow`: the moves that a field may make.
        transitions: Vec<Transition> = [],
    }
}

pub struct Plan {
    /// Null if the object does not exist.
    pub before: Value,
    pub after: Value,
    pub method: &'static str,
    pub is_change: bool,
    /// None if all is as it should be. There may be some even if nothing changes, to record what was applied.
    pub calls: Vec<Call>,
    pub notes: Vec<Note>,
}

pub fn differs(resource: &Resource, before: &Value, after: &Value) -> bool {
    content(before, !resource.has_status) != content(after, !resource.has_status)
}

pub struct Planner<'a> {
    pub cluster: &'a Cluster<'a>,
    pub style: &'a Style,
    pub resource: &'a Resource,
    /// False for `state: patched`, which only ever merges.
    pub is_whole: bool,
}

impl Planner<'_> {
    /// `live` is null if the object does not exist.
    pub async fn plan(&self, manifest: &Value, live: Value) -> Answer<Plan> {
        let style = self.style;
        let is_default = self.cluster.context.strict && style.merge_type.is_none() && !style.force;
        let is_server_side = style.server_side_apply.is_some();
        let applies = style.apply.unwrap_or(is_default && is_complete_workload(manifest)) || is_server_side;
        match self.plan_as(applies, manifest, live.clone()).await {
            // The API takes a list with a repeated key, such as one port under two names, but never in an apply.
            Err(fault) if applies && !is_server_side && fault.says("duplicate entries for key") => {
                let mut plan = self.plan_as(false, manifest, live).await?;
                let object = Identity::of(manifest);
                plan.notes.push(Note::Unverified(format!("{object} was merged, so it keeps dropped fields: {fault}")));
                Ok(plan)
            }
            plan => plan,
        }
    }

    async fn plan_as(&self, applies: bool, manifest: &Value, live: Value) -> Answer<Plan> {
        let style = self.style;
        let mut plan = Plan {
            after: live.clone(),
            before: live,
            method: "update",
            is_change: false,
            calls: Vec::new(),
            notes: Vec::new(),
        };
        if applies && self.is_whole && self.resource.allows("patch") {
            plan.method = "apply";
            self.apply(manifest, &mut plan).await?;
        } else if plan.before.is_null() {
            plan.method = "create";
            let collection = self.resource.collection(Identity::of(manifest).namespace.as_deref());
            self.rehearse(Call::with_body(Method::POST, collection, manifest), MERGE_MANAGER, manifest, &mut plan)
                .await?;
        } else if style.force && self.is_whole {
            plan.method = "replace";
            let call = Call::with_body(Method::PUT, self.path(manifest), &pinned(manifest, &plan.before));
            self.rehearse(call, MERGE_MANAGER, manifest, &mut plan).await?;
        } else {
            self.merge(manifest, &mut plan).await?;
        }
        let refusals: Vec<_> =
            style.transitions.iter().filter_map(|it| it.refusal(&plan.before, &plan.after)).collect();
        if !refusals.is_empty() {
            return Err(Fault::failed(refusals.join("; ")));
        }
        plan.is_change = differs(self.resource, &plan.before, &plan.after);
        if !plan.is_change && plan.method != "apply" {
            plan.calls.clear();
        }
        Ok(plan)
    }

    fn path(&self, manifest: &Value) -> String {
        self.resource.path_of(&Identity::of(manifest))
    }

    /// The body of a patch. With transitions, it holds only for the version that was read.
    fn guarded(&self, manifest: &Value, live: &Value) -> Value {
        if self.style.transitions.is_empty() { manifest.clone() } else { pinned(manifest, live) }
    }

    fn managed(&self, call: Call, manager: &str) -> Call {
        call.query("fieldManager", manager)
            .query("fieldValidation", if self.cluster.context.strict { "Strict" } else { "" })
    }

    /// Makes `call` the plan, with the result of its dry run. `guess` is for a server that offers none.
    async fn rehearse(&self, call: Call, manager: &str, guess: &Value, plan: &mut Plan) -> Answer<()> {
        let call = self.managed(call, manager);
        // What cannot be read back, such as OpenShift's ProjectRequest, may not honour a dry run.
        let dry_run = call.clone().dry_run(true);
        let answer = if self.resource.allows("get") { self.cluster.send(&dry_run).await } else { Ok(guess.clone()) };
        plan.after = match answer {
            Err(fault) if fault.says("does not support dry run") => {
                plan.notes.push(Note::Unverified(format!("{} before its write: {fault}", Identity::of(guess))));
                guess.clone()
            }
            answer => answer?,
        };
        plan.calls = vec![call];
        Ok(())
    }

    async fn merge(&self, manifest: &Value, plan: &mut Plan) -> Answer<()> {
        let usual = [MergeType::Strategic, MergeType::Merge];
        let usual = if is_built_in(self.resource.group()) || self.resource.group().ends_with(".openshift.io") {
            &usual
        } else {
            &usual[1..]
        };
        let types = self.style.merge_type.as_deref().filter(|types| !types.is_empty()).unwrap_or(usual);
        let mut merged = plan.before.clone();
        let is_keyed = types[0] == MergeType::Strategic && !self.resource.group().contains('.');
        overlay(&mut merged, manifest, &if is_keyed { shape(&plan.before) } else { Value::Null });
        let mut answer = Ok(());
        for kind in types.iter().filter(|_| merged != plan.before).collect::<Vec<_>>() {
            let content_type = if *kind == MergeType::Merge { Call::MERGE } else { Call::STRATEGIC_MERGE };
            let call = Call::patch(self.path(manifest), content_type, &self.guarded(manifest, &plan.before));
            answer = self.rehearse(call, MERGE_MANAGER, &merged, plan).await;
            if !answer.as_ref().is_err_and(|fault| fault.code() == 415) {
                break;
            }
        }
        answer
    }

    async fn apply(&self, manifest: &Value, plan: &mut Plan) -> Answer<()> {
        let settings = self.style.server_side_apply.as_ref();
        let (manager, forces) = settings.map_or((APPLY_MANAGER, true), |it| (&it.field_manager, it.force_conflicts));
        let call = |body: &Value, forces: bool| {
            Call::patch(self.path(manifest), Call::APPLY, body).query("force", &forces.to_string())
        };
        let (live, mut manifest) = (plan.before.clone(), manifest.clone());
        for field in ["managedFields", "creationTimestamp"] {
            remove(&mut manifest, "/metadata", field);
        }
        if live.is_null() {
            self.rehearse(call(&manifest, forces), manager, &manifest, plan).await?;
            if !self.style.transitions.is_empty() {
                // An apply cannot be made to depend on the object's absence, but a create can.
                let collection = self.resource.collection(Identity::of(&manifest).namespace.as_deref());
                plan.calls.insert(0, self.managed(Call::with_body(Method::POST, collection, &manifest), manager));
            }
            return Ok(());
        }
        let ownership = Ownership::of(&live, &manifest, manager);
        let keeps_replicas =
            manifest["spec"]["replicas"].is_null() && ownership.has_replicas() && live["spec"]["replicas"].is_number();
        if keeps_replicas {
            *slot(slot(&mut manifest, "spec"), "replicas") = live["spec"]["replicas"].clone();
        }
        if ownership.is_current(&live, &manifest) {
            return Ok(());
        }
        let body = if keeps_replicas { pinned(&manifest, &live) } else { self.guarded(&manifest, &live) };
        let goal = ownership.goal(&live, &manifest);
        let needs_removal = match self.rehearse(call(&body, forces), manager, &goal, plan).await {
            Ok(()) => ownership.stripped(&plan.after, &manifest) != plan.after || has_hole(&plan.after, &manifest),
            Err(fault) if fault.code() == 422 && ownership.stripped(&live, &manifest) != live => true,
            Err(fault) => return Err(fault),
        };
        if needs_removal {
            // One update makes the whole change, so there is one rollout. The apply then only records the fields.
            self.rehearse(Call::with_body(Method::PUT, self.path(&manifest), &goal), manager, &goal, plan).await?;
            if !differs(self.resource, &live, &plan.after) {
                plan.calls.clear();
            }
            plan.calls.push(self.managed(call(&manifest, true), manager));
        } else if !differs(self.resource, &live, &plan.after)
            && applied_fields(&live, manager) == applied_fields(&plan.after, manager)
        {
            plan.calls.clear();
        }
        if ownership.is_adoption && is_complete_workload(&manifest) {
            let plain = Call::with_body(Method::PUT, self.path(&manifest), &manifest).dry_run(true);
            let left = self.cluster.send(&plain).await.map(|plain| ownership.leftovers(&live, &plan.after, &plain));
            plan.notes.extend(left.ok().filter(|left| !left.is_empty()).map(|left| {
                let object = Identity::of(&manifest);
                Note::Unverified(format!("{object} keeps fields that its manifest lacks: {}", left.join(", ")))
            }));
        }
        Ok(())
    }
}

/// The manifest, refused if the object has changed since `live` was read.
fn pinned(manifest: &Value, live: &Value) -> Value {
    let mut body = manifest.clone();
    let version = slot(slot(&mut body, "metadata"), "resourceVersion");
    if version.is_null() {
        version.clone_from(&live["metadata"]["resourceVersion"]);
    }
    body
}
