use serde_json::{Value, json};

use super::k8s::outcome;
use super::query::{assume_change, refuse_blank};
use crate::cluster::Ignored;
use crate::cluster::api::{Access, Answer, Call, Cluster, Fault, Resource};
use crate::cluster::manifest::{Naming, Sources};
use crate::cluster::object::{Identity, slot};
use crate::cluster::waiting::{Selection, Settling, settle};
use crate::cluster::write::MERGE_MANAGER;
use crate::{Context, Error, Module, Note, Outcome, Result, parameters};

parameters! {
    /// Sets the number of a workload's replicas, or a Job's parallelism.
    ///
    /// Returns `result` and `duration`, or for several objects, `results`.
    pub struct Scale {
        /// How many there should be.
        replicas: u64,
        /// Scales only if there are this many now.
        current_replicas: Option<u64>,
        /// Scales only if the object has this version.
        resource_version: Option<String>,
        /// Picks the objects by label, in place of a name.
        label_selectors: Vec<String> = [],
        /// Whether to go on past an object that fails. Its failure is listed in the recap.
        continue_on_error: bool = false,
        /// Whether to wait until the replicas are ready.
        wait: bool = true,
        /// The most seconds to wait.
        wait_timeout: u64 = 20,
        /// Has no effect, as waits use watches.
        wait_sleep: Ignored<u64>,
    }
    with { naming: Naming, sources: Sources, access: Access }
}

impl Module for Scale {
    const NAMES: &'static [&'static str] = &["kubernetes.core.k8s_scale", "community.kubernetes.k8s_scale"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        refuse_blank(&self.label_selectors)?;
        let manifests = self.sources.load(&self.naming, context)?;
        let cluster = Cluster::open(&self.access, context)?;
        cluster.run(async {
            let mut results = Vec::new();
            for mut manifest in manifests {
                let resource = cluster.place(&mut manifest.object).await?;
                let Identity { namespace, name, .. } = Identity::of(&manifest.object);
                if name.is_empty() && self.label_selectors.is_empty() {
                    return Err(Error::usage("give `name` or `label_selectors`").into());
                }
                let names = Some(name).filter(|name| !name.is_empty()).into_iter().collect();
                let all = Selection::all(resource.clone(), namespace.as_deref());
                let selection = Selection { names, labels: self.label_selectors.join(","), ..all };
                let objects = selection.read(&cluster).await?;
                if objects.is_empty() && context.check_mode {
                    assume_change(&cluster, format_args!("there is no {selection}"));
                } else if objects.is_empty() {
                    return Err(Fault::failed(format!("there is no {selection}")));
                }
                for live in objects {
                    match self.scale(&cluster, &resource, live).await {
                        Err(fault) if self.continue_on_error => cluster.note(Note::Tolerated(fault.to_string())),
                        result => results.push(result?),
                    }
                }
            }
            self.finish(&cluster, results).await
        })
    }
}

impl Scale {
    async fn scale(&self, cluster: &Cluster<'_>, resource: &Resource, live: Value) -> Answer<Value> {
        let (identity, version) = (Identity::of(&live), &live["metadata"]["resourceVersion"]);
        let (field, subresource) = if resource.kind == "Job" { ("parallelism", "") } else { ("replicas", "/scale") };
        let path = resource.path_of(&identity) + subresource;
        let current = cluster.send(&Call::get(&path)).await?["spec"][field].as_u64().unwrap_or_default();
        if self.resource_version.as_ref().is_some_and(|wanted| version != wanted) {
            return Err(Fault::failed(format!("{identity} was not scaled: its version is {version}")));
        } else if self.current_replicas.is_some_and(|wanted| wanted != current) && current != self.replicas {
            return Err(Fault::failed(format!("{identity} was not scaled: it has {current} replicas")));
        } else if current == self.replicas {
            return Ok(json!({"changed": false, "result": live}));
        }
        let mut patch = json!({"spec": {field: self.replicas}});
        if self.resource_version.is_some() {
            patch["metadata"] = json!({"resourceVersion": version});
        }
        let call = Call::patch(path, Call::MERGE, &patch).query("fieldManager", MERGE_MANAGER);
        cluster.send(&call.dry_run(cluster.context.check_mode)).await?;
        let mut scaled = live.clone();
        *slot(slot(&mut scaled, "spec"), field) = self.replicas.into();
        cluster.record_change(&live, &scaled)?;
        Ok(json!({"changed": true, "result": scaled}))
    }

    async fn finish(&self, cluster: &Cluster<'_>, mut results: Vec<Value>) -> Answer<Outcome> {
        let scaled = results.iter().map(|it| Identity::of(&it["result"])).filter(|it| it.kind != "Job");
        let how = Settling { wait: Some(self.wait), seconds: Some(self.wait_timeout), condition: None };
        let waited = settle(cluster, &scaled.collect::<Vec<_>>(), how).await?;
        for (result, waited) in results.iter_mut().zip(waited.iter().cycle()) {
            if let Some(latest) = waited.objects.iter().find(|it| Identity::of(it) == Identity::of(&result["result"])) {
                result["result"] = latest.clone();
            }
            result["duration"] = waited.seconds.into();
        }
        let several = (results.len() != 1).then(|| results.clone());
        let mut outcome = outcome(results, waited.and_then(|it| it.failure));
        outcome.fields.extend(several.map(|results| ("results".to_owned(), results.into())));
        Ok(outcome)
    }
}
