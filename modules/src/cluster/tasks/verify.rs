use std::time::{Duration, Instant};

use indexmap::IndexMap;
use serde_json::Value;

use crate::cluster::api::{Access, Cluster, Profile};
use crate::cluster::readiness::{Verdict, judge};
use crate::cluster::waiting::{Pending, Purpose, VERIFIER, await_targets};
use crate::parameter::Parameters;
use crate::{Context, Error, Module, Outcome, Result, parameters};

const SECONDS: u64 = 600;

parameters! {
    /// Waits at the end of a run for the objects that it wrote. The run itself calls this.
    pub struct Verify {
        /// The objects, each with the way to its cluster.
        items: Vec<Value>,
    }
}

impl Module for Verify {
    const NAMES: &'static [&'static str] = &[VERIFIER];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let mut clusters = IndexMap::<Profile, Vec<Pending>>::new();
        for item in self.items {
            let pending: Pending =
                serde_json::from_value(item).map_err(|cause| Error::usage(format!("parameter `items`: {cause}")))?;
            clusters.entry(pending.profile.clone()).or_default().push(pending);
        }
        let (start, mut all) = (Instant::now(), Outcome::unchanged());
        for (profile, pending) in clusters {
            let seconds = pending.iter().map(|it| it.seconds.unwrap_or(SECONDS)).max().unwrap_or(SECONDS);
            let timeout = Duration::from_secs(seconds.saturating_sub(start.elapsed().as_secs()));
            let mut outcome = verify(&Cluster::at(profile.clone(), context)?, &pending, timeout)?;
            // The credentials of a run that is resumed may have been renewed since.
            if outcome.fields.get("status").is_some_and(|status| status == 401)
                && let Ok(cluster) = Cluster::open(&Access::take(&mut pending[0].access.clone())?, context)
                && cluster.profile.server() == profile.server()
            {
                outcome = verify(&cluster, &pending, timeout)?;
            }
            outcome.notes.append(&mut all.notes);
            outcome.secrets.append(&mut all.secrets);
            all = outcome;
            if all.failed {
                break;
            }
        }
        Ok(all)
    }
}

fn verify(cluster: &Cluster<'_>, pending: &[Pending], timeout: Duration) -> Result<Outcome> {
    let judge = |object: &Value, token: Option<&str>| {
        if object["metadata"]["deletionTimestamp"].is_null() { judge(object, token) } else { Verdict::Ready }
    };
    cluster.run(async {
        let targets = pending.iter().map(|it| &it.target);
        let waited = await_targets(cluster, targets, Purpose::Verification, timeout, judge).await?;
        Ok(waited.failure.map(Outcome::failed).unwrap_or_default())
    })
}
