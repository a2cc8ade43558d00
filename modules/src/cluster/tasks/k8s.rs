use std::collections::HashMap;

use serde_json::{Value, json};

use super::preparation::{append_hash, drop_repeated_variables, encode_secret, generate_name, matches};
use super::query::{presented, refuse_blank};
use crate::cluster::api::{Access, Answer, Cluster, Fault, overlapped};
use crate::cluster::manifest::{Manifest, Naming, Sources};
use crate::cluster::object::{Identity, group_and_kind, is_built_in, name};
use crate::cluster::waiting::{Selection, Waiting, settle};
use crate::cluster::write::{Batch, DeleteOptions, Inventory, Style, Written, await_deletion, delete};
use crate::cluster::{FieldPath, Ignored};
use crate::{Context, Error, Fields, Module, Note, Outcome, Result, choices, parameters};

choices! {
    pub enum State { Present = "present", Absent = "absent", Patched = "patched" }
}

parameters! {
    /// Creates, changes or deletes Kubernetes objects. All are checked before any is written.
    ///
    /// Returns `result` (the object), `method` and, after a wait, `duration`. For several objects,
    /// `result.results` lists these for each.
    pub struct K8s {
        /// `patched` changes only objects that exist.
        state: State = "present",
        /// A name for this set of objects. Those that were applied under it before and are now missing are deleted.
        prune: Option<String>,
        /// Keeps only the definitions whose labels match. With `state: absent` and no name, picks what to delete.
        label_selectors: Vec<String> = [],
        /// With `state: absent` and no name, deletes every object of the kind in the namespace.
        delete_all | all: bool = false,
        /// The `propagationPolicy`, `gracePeriodSeconds` and `preconditions` of a deletion.
        delete_options: Option<DeleteOptions>,
        /// The start of a name, to which random characters are added.
        generate_name: Option<String>,
        /// Whether to add a digest of a ConfigMap's or Secret's content to its name.
        append_hash: bool = false,
        /// Whether to go on past an object that fails. Its failure is listed in the recap, and the task succeeds.
        continue_on_error: bool = false,
        /// Paths of fields to leave out of the result.
        hidden_fields: Vec<FieldPath> = [],
        /// Has no effect, as the server validates every object.
        validate: Ignored<Fields>,
    }
    with { naming: Naming, sources: Sources, style: Style, waiting: Waiting, access: Access }
}

impl Module for K8s {
    const NAMES: &'static [&'static str] = &["kubernetes.core.k8s", "community.kubernetes.k8s"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        if self.prune.is_some() && (self.state != State::Present || self.continue_on_error) {
            return Err(Error::usage("`prune` needs `state: present`, and cannot go with `continue_on_error`"));
        }
        if self.prune.is_some() && !self.label_selectors.is_empty() {
            return Err(Error::usage("`prune` cannot go with `label_selectors`: it would delete what they pass over"));
        }
        refuse_blank(&self.label_selectors)?;
        let mut manifests = self.sources.load(&self.naming, context)?;
        let cluster = Cluster::open(&self.access, context)?;
        for Manifest { object, .. } in &mut manifests {
            cluster.conceal(object);
            encode_secret(object);
            drop_repeated_variables(object);
            if self.state == State::Present {
                generate_name(object, self.generate_name.as_deref());
            }
            if self.append_hash {
                append_hash(object);
            }
        }
        let is_wanted = |it: &Manifest| self.label_selectors.iter().all(|selector| matches(&it.object, selector));
        manifests.retain(|it| {
            is_wanted(it) || (self.state == State::Absent && (name(&it.object).is_empty() || !self.sources.is_given()))
        });
        match self.state {
            State::Absent => cluster.run(self.delete(&cluster, manifests)),
            _ => cluster.run(self.write(&cluster, manifests)),
        }
    }

    fn is_risky_to_repeat(&self) -> bool {
        self.state == State::Absent || self.prune.is_some() || self.generate_name.is_some()
    }
}

impl K8s {
    async fn write(&self, cluster: &Cluster<'_>, mut manifests: Vec<Manifest>) -> Answer<Outcome> {
        let inventory = self
            .prune
            .as_ref()
            .map(|name| Inventory::new(cluster, name, self.naming.namespace.as_deref()))
            .transpose()?;
        if let Some(inventory) = &inventory {
            if manifests.is_empty() {
                return Err(Fault::failed("`prune` refuses an empty set of objects, which would delete them all"));
            }
            inventory.check().await?;
            manifests.iter_mut().for_each(|manifest| inventory.mark(&mut manifest.object));
        } else if manifests.is_empty() {
            cluster.note(Note::Warning("the task had no objects to write".to_owned()));
        }
        let mut written = vec![None; manifests.len()];
        let mut errors = HashMap::new();
        let answer = self.write_all(cluster, &mut manifests, &mut written, &mut errors).await;
        let stored: Vec<&Value> = written.iter().flatten().map(|it| &it.object).filter(|it| !it.is_null()).collect();
        let pruned = match inventory.as_ref().filter(|_| !stored.is_empty()) {
            Some(inventory) => Some(inventory.record(&stored, answer.is_ok()).await),
            None => None,
        };
        answer?;
        let pruned = pruned.transpose()?;
        let identities: Vec<Identity> = stored.iter().map(|object| Identity::of(object)).collect();
        let waited = settle(cluster, &identities, self.waiting.settling()).await?;
        let mut latest: HashMap<_, _> =
            waited.iter().flat_map(|it| &it.objects).map(|it| (Identity::of(it).key(), it)).collect();
        let results = written.into_iter().enumerate().map(|(index, written)| {
            let Some(Written { object, changed, method }) = written else {
                return json!({"changed": false, "result": {}, "error": {"msg": errors.get(&index)}});
            };
            let object = latest.remove(&Identity::of(&object).key()).cloned().unwrap_or(object);
            let mut result = self.result(cluster, object, changed, method);
            if let Some(waited) = &waited {
                result["duration"] = waited.seconds.into();
            }
            result
        });
        let mut outcome = outcome(results.collect(), waited.as_ref().and_then(|it| it.failure.clone()));
        if let Some(pruned) = pruned {
            outcome.set("pruned", pruned.iter().map(|object| json!(Identity::of(object))).collect::<Value>());
        }
        Ok(outcome)
    }

    /// As one batch, or one by one as kubernetes.core does.
    async fn write_all(
        &self,
        cluster: &Cluster<'_>,
        manifests: &mut [Manifest],
        written: &mut [Option<Written>],
        errors: &mut HashMap<usize, String>,
    ) -> Answer<()> {
        let batch = Batch { cluster, style: &self.style, is_whole: self.state == State::Present };
        if cluster.context.strict && !self.continue_on_error {
            return batch.write(manifests, written).await;
        }
        for (index, (manifest, written)) in manifests.chunks_mut(1).zip(written.chunks_mut(1)).enumerate() {
            if let Err(fault) = batch.write(manifest, written).await {
                errors.insert(index, self.tolerate(cluster, fault)?);
            }
        }
        Ok(())
    }

    fn tolerate(&self, cluster: &Cluster<'_>, fault: Fault) -> Answer<String> {
        if !self.continue_on_error {
            return Err(fault);
        }
        cluster.note(Note::Tolerated(fault.to_string()));
        Ok(fault.to_string())
    }

    async fn delete(&self, cluster: &Cluster<'_>, mut manifests: Vec<Manifest>) -> Answer<Outcome> {
        let mut selections = Vec::new();
        for manifest in &mut manifests {
            if name(&manifest.object).is_empty() && !self.delete_all && self.label_selectors.is_empty() {
                return Err(Error::usage(
                    manifest.blame("give a name, `label_selectors` or `delete_all` to say what to delete"),
                )
                .into());
            }
            let resource = match cluster.place(&mut manifest.object).await {
                // No object outlives its CRD. Any other unknown kind is a slip.
                Err(fault @ Fault::UnknownKind { .. }) if !is_built_in(group_and_kind(&manifest.object).0) => {
                    cluster.note(Note::Warning(manifest.blame(format_args!("nothing was deleted: {fault}"))));
                    continue;
                }
                resource => resource?,
            };
            let Identity { namespace, name, .. } = Identity::of(&manifest.object);
            let names = Some(name).filter(|name| !name.is_empty()).into_iter().collect();
            selections.push(Selection {
                names,
                labels: self.label_selectors.join(","),
                ..Selection::all(resource, namespace.as_deref())
            });
        }
        let found = overlapped(selections.iter().map(|selection| selection.read(cluster))).await;
        let (mut results, mut deleted, default) = (Vec::new(), Vec::new(), DeleteOptions::default());
        for (selection, objects) in selections.iter().zip(found.into_iter().collect::<Answer<Vec<_>>>()?) {
            let options = self.delete_options.as_ref().unwrap_or(&default);
            let answers =
                overlapped(objects.iter().map(|live| delete(cluster, &selection.resource, live, options))).await;
            let mut result = self.result(cluster, Value::Null, false, "delete");
            for (live, answer) in objects.into_iter().zip(answers) {
                match answer {
                    Ok(None) => {}
                    Ok(Some(answer)) => {
                        result = self.result(cluster, answer, true, "delete");
                        deleted.push(live);
                    }
                    Err(fault) => result["error"] = json!({"msg": self.tolerate(cluster, fault)?}),
                }
            }
            results.push(result);
        }
        let waits = self.waiting.wait == Some(true) && !cluster.context.check_mode;
        let failure =
            if waits { await_deletion(cluster, &deleted, self.waiting.settling().timeout()).await? } else { None };
        Ok(outcome(results, failure))
    }

    fn result(&self, cluster: &Cluster<'_>, object: Value, changed: bool, method: &str) -> Value {
        let object = if object.is_null() { json!({}) } else { presented(cluster, object, &self.hidden_fields) };
        json!({"changed": changed, "result": object, "method": method})
    }
}

/// One object's result stands alone. Several are listed in `result.results`.
pub fn outcome(mut results: Vec<Value>, failure: Option<String>) -> Outcome {
    let mut outcome = failure.map(Outcome::failed).unwrap_or_default();
    match &mut results[..] {
        [Value::Object(only)] => {
            outcome.fields.extend(std::mem::take(only).into_iter().filter(|(key, _)| key != "changed"))
        }
        _ => outcome.set("result", json!({"results": results})),
    }
    outcome
}
