//! Plans and writes one object, starting again when someone else writes it first.

use std::time::Duration;

use serde_json::Value;

use super::batch::{Batch, Written};
use super::plan::{Plan, Planner};
use crate::Note;
use crate::cluster::api::{Answer, Resource};
use crate::cluster::object::Identity;

/// How often a write is planned again after someone else wrote the object first.
const RACES: u32 = 10;

impl Batch<'_> {
    /// Plans again if the object moved on between the read and the dry run, which would look like a change.
    pub(super) async fn plan(&self, resource: &Resource, manifest: &Value, mut live: Value) -> Answer<Plan> {
        let planner = Planner { cluster: self.cluster, style: self.style, resource, is_whole: self.is_whole };
        let version = |object: &Value| object["metadata"]["resourceVersion"].clone();
        let mut races = 0;
        loop {
            self.cluster.conceal(&live);
            if live.is_null() && !self.is_whole {
                let notes =
                    vec![Note::Warning(format!("{} was not patched, as it does not exist", Identity::of(manifest)))];
                return Ok(Plan {
                    before: Value::Null,
                    after: live,
                    method: "update",
                    is_change: false,
                    calls: Vec::new(),
                    notes,
                });
            }
            let plan = planner.plan(manifest, live).await;
            let is_outdated = match &plan {
                Ok(plan) => plan.is_change && !plan.before.is_null() && version(&plan.before) != version(&plan.after),
                Err(fault) => fault.is_race(),
            };
            if !is_outdated || races == RACES {
                return plan;
            }
            races += 1;
            live = self.read_again(resource, manifest, races).await?;
        }
    }

    async fn read_again(&self, resource: &Resource, manifest: &Value, races: u32) -> Answer<Value> {
        tokio::time::sleep(Duration::from_millis(10) * (races - 1).pow(2)).await;
        Ok(self.cluster.get(resource.path_of(&Identity::of(manifest))).await?.unwrap_or_default())
    }

    pub(super) async fn carry_out(&self, resource: &Resource, manifest: &Value, first: &Plan) -> Answer<Written> {
        let (mut replanned, mut races) = (None, 0);
        loop {
            let plan = replanned.as_ref().unwrap_or(first);
            let mut stored = Ok(plan.before.clone());
            for call in &plan.calls {
                if stored.is_ok() {
                    stored = self.cluster.send(call).await;
                }
            }
            match stored {
                Err(fault) if fault.is_race() && !resource.allows("get") => {
                    return Ok(Written { object: manifest.clone(), changed: false, method: plan.method });
                }
                Err(fault) if (fault.is_race() || (fault.code() == 404 && !plan.before.is_null())) && races < RACES => {
                    races += 1
                }
                stored => return self.conclude(plan, stored?),
            }
            replanned = Some(self.plan(resource, manifest, self.read_again(resource, manifest, races).await?).await?);
        }
    }

    pub(super) fn conclude(&self, plan: &Plan, object: Value) -> Answer<Written> {
        self.cluster.conceal(&object);
        plan.notes.iter().for_each(|note| self.cluster.note(note.clone()));
        if plan.is_change {
            self.cluster.record_change(&plan.before, &object)?;
        }
        Ok(Written { object, changed: plan.is_change, method: plan.method })
    }
}
