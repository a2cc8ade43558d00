//! Writes a task's objects: every check first, and then the writes, each after what it needs.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::checks::problems;
use super::order::{CRD, explains, lacks_a_home, stage};
use super::plan::{Plan, Style};
use crate::Note;
use crate::cluster::api::{Answer, Cluster, Fault, Resource, overlapped};
use crate::cluster::manifest::Manifest;
use crate::cluster::object::{Identity, group_and_kind, is_built_in, text};
use crate::cluster::readiness::judge;
use crate::cluster::waiting::{Purpose, Selection, Target, await_targets};

pub struct Batch<'a> {
    pub cluster: &'a Cluster<'a>,
    pub style: &'a Style,
    /// False for `state: patched`, which passes over what does not exist.
    pub is_whole: bool,
}

#[derive(Debug, Clone)]
pub struct Written {
    /// Null if there was nothing to patch.
    pub object: Value,
    pub changed: bool,
    pub method: &'static str,
}

impl Batch<'_> {
    /// Fills in `written`, by the manifests' order, as far as it gets.
    pub async fn write(&self, manifests: &mut [Manifest], written: &mut [Option<Written>]) -> Answer<()> {
        loop {
            let resources = self.place(manifests, written).await?;
            let mut seen = HashSet::new();
            // An object that is listed twice takes its turns.
            let due =
                |index: &usize| written[*index].is_none() && seen.insert(Identity::of(&manifests[*index].object).key());
            let (round, mut repeats): (Vec<usize>, Vec<usize>) = (0..manifests.len()).partition(due);
            repeats.retain(|index| written[*index].is_none());
            if round.is_empty() {
                return Ok(());
            }
            let mut plans = self.check(manifests, &resources, &round).await?;
            let (mut needed, mut bad) = (HashSet::new(), Vec::new());
            // Before its turn, only a repeat's form can be judged.
            let early = self.check(manifests, &resources, &repeats).await?;
            plans.extend(early.into_iter().filter(|(_, plan)| plan.as_ref().is_err_and(Fault::is_malformed)));
            for (index, manifest) in manifests.iter().enumerate().filter(|(index, _)| written[*index].is_none()) {
                let own = if self.cluster.context.strict { problems(&manifest.object) } else { Vec::new() };
                bad.extend(own.iter().map(|problem| manifest.blame(problem)));
                let Some(Err(fault)) = plans.get(&index).filter(|_| own.is_empty()) else { continue };
                let is_new =
                    |other: &usize| plans[other].as_ref().is_ok_and(|plan| plan.is_change) || plans[other].is_err();
                let causes = round
                    .iter()
                    .filter(|other| **other != index && explains(&manifests[**other].object, &manifest.object, fault));
                let causes: Vec<usize> = causes.copied().filter(is_new).collect();
                if self.cluster.context.check_mode && (!causes.is_empty() || lacks_a_home(fault)) {
                    self.cluster
                        .note(Note::Unverified(manifest.blame(format_args!("no dry run is possible yet: {fault}"))));
                    let (before, after) = (Value::Null, manifest.object.clone());
                    plans.insert(
                        index,
                        Ok(Plan {
                            before,
                            after,
                            method: "create",
                            is_change: true,
                            calls: Vec::new(),
                            notes: Vec::new(),
                        }),
                    );
                } else if causes.is_empty() {
                    bad.push(manifest.blame(fault));
                } else {
                    needed.extend(causes);
                }
            }
            let mut ready: Vec<(usize, Plan)> = Vec::new();
            for index in round.iter().filter(|index| needed.is_empty() || needed.contains(*index)) {
                ready.extend(plans.remove(index).and_then(Result::ok).map(|plan| (*index, plan)));
            }
            if bad.is_empty() && ready.is_empty() {
                bad.push("these objects each need another of them to exist first".to_owned());
            }
            ready.sort_by_key(|(index, _)| stage(&manifests[*index].object));
            for together in ready.chunk_by(|a, b| stage(&manifests[a.0].object) == stage(&manifests[b.0].object)) {
                if bad.is_empty() {
                    bad = self.write_stage(together, manifests, &resources, written).await?;
                }
            }
            if !bad.is_empty() {
                return Err(Fault::failed(report(bad, written, self.cluster.context.check_mode)));
            }
        }
    }

    async fn place(
        &self,
        manifests: &mut [Manifest],
        written: &[Option<Written>],
    ) -> Answer<Vec<Answer<Arc<Resource>>>> {
        let (mut resources, mut unknown) = (Vec::new(), HashMap::<_, Fault>::new());
        for (Manifest { object, .. }, written) in manifests.iter_mut().zip(written) {
            let kind = (object["apiVersion"].to_string(), object["kind"].to_string());
            // A review is a question to the server, which stores nothing and needs no name.
            let is_review = text(&object["kind"]).ends_with("Review") && is_built_in(group_and_kind(object).0);
            let lacks = [("kind", &object["kind"]), ("metadata.name", &object["metadata"]["name"])]
                .into_iter()
                .find(|(_, it)| text(it).is_empty() && !is_review);
            resources.push(match (lacks, unknown.get(&kind)) {
                (Some((field, _)), _) if written.is_none() => {
                    Err(Fault::failed(format!("{field}: must be given, as text")))
                }
                (_, Some(fault)) => Err(fault.clone()),
                _ => match self.cluster.place(object).await {
                    Err(fault @ Fault::UnknownKind { .. }) => Err(unknown.entry(kind).or_insert(fault).clone()),
                    placed => Ok(placed?),
                },
            });
        }
        Ok(resources)
    }

    async fn check(
        &self,
        manifests: &[Manifest],
        resources: &[Answer<Arc<Resource>>],
        round: &[usize],
    ) -> Answer<HashMap<usize, Answer<Plan>>> {
        let readable = round
            .iter()
            .filter_map(|index| Some((resources[*index].as_ref().ok()?, Identity::of(&manifests[*index].object))));
        let readable: Vec<_> = readable.filter(|(resource, _)| resource.allows("get")).collect();
        let selections = Selection::covering(readable.iter().map(|(resource, object)| (*resource, object)));
        let mut live = HashMap::new();
        for (selection, answer) in
            selections.iter().zip(overlapped(selections.iter().map(|it| it.read(self.cluster))).await)
        {
            match answer {
                Ok(objects) => live.extend(objects.into_iter().map(|it| (Identity::of(&it).key(), Ok(it)))),
                Err(fault @ Fault::Refused { .. }) => {
                    live.extend(selection.names.iter().map(|it| (selection.identity(it).key(), Err(fault.clone()))))
                }
                Err(fault) => return Err(fault),
            }
        }
        let plans = round.iter().map(async |index| {
            let object = &manifests[*index].object;
            let live = live.get(&Identity::of(object).key()).cloned().unwrap_or(Ok(Value::Null));
            (*index, async { self.plan(resources[*index].as_ref().map_err(Fault::clone)?, object, live?).await }.await)
        });
        Ok(overlapped(plans).await.into_iter().collect())
    }

    /// Returns a line for each write that failed.
    async fn write_stage(
        &self,
        plans: &[(usize, Plan)],
        manifests: &[Manifest],
        resources: &[Answer<Arc<Resource>>],
        written: &mut [Option<Written>],
    ) -> Answer<Vec<String>> {
        let writes = plans.iter().map(async |(index, plan)| match &resources[*index] {
            Ok(resource) if !self.cluster.context.check_mode => {
                self.carry_out(resource, &manifests[*index].object, plan).await
            }
            _ => self.conclude(plan, plan.after.clone()),
        });
        let (mut bad, mut definitions) = (Vec::new(), Vec::new());
        for ((index, _), answer) in plans.iter().zip(overlapped(writes).await) {
            match answer {
                Ok(done) if done.changed && done.object["kind"] == CRD && !self.cluster.context.check_mode => {
                    definitions
                        .push(Target { object: Identity::of(&written[*index].insert(done).object), token: None });
                }
                Ok(done) => written[*index] = Some(done),
                Err(fault) => bad.push(manifests[*index].blame(fault)),
            }
        }
        if !definitions.is_empty() {
            let waited =
                await_targets(self.cluster, definitions.iter(), Purpose::Readiness, Duration::from_secs(60), judge)
                    .await?;
            for definition in waited.objects.iter().filter(|_| waited.failure.is_none()) {
                self.cluster.await_discovery(definition).await?;
            }
            bad.extend(waited.failure);
        }
        Ok(bad)
    }
}

fn report(mut lines: Vec<String>, written: &[Option<Written>], is_check: bool) -> String {
    let changed = written.iter().flatten().filter(|it| it.changed && !is_check);
    let names: Vec<String> = changed.map(|it| Identity::of(&it.object).to_string()).collect();
    if !names.is_empty() {
        lines.push(format!("already written: {}", names.join(", ")));
    } else if written.len() > 1 {
        lines.push("nothing was written".to_owned());
    }
    lines.join("\n")
}
