use std::time::Duration;

use serde_json::Value;

use super::query::{Query, presented};
use crate::cluster::api::{Access, Answer, Cluster, Fault};
use crate::cluster::object::{items, text};
use crate::cluster::readiness::{Verdict, Wanted, staleness};
use crate::cluster::waiting::{Purpose, Settling, Wait};
use crate::{Context, Error, Fields, Module, Outcome, Result, choices, parameters};

choices! {
    pub enum State { Ready = "ready", Present = "present", Absent = "absent" }
}

parameters! {
    /// Waits until Kubernetes objects are ready, by their kind's rule or by yours. Finding none is a failure.
    ///
    /// Returns `resources`, `result` (the first of them) and `duration`.
    pub struct WaitFor {
        /// What to wait for: that the objects are ready, that they exist, or that they are gone.
        state: State = "ready",
        /// A condition tree over `object` and `conditions` (by type), in place of the kind's own rule.
        ready_when: Option<Value>,
        /// A condition tree that ends the wait at once, as a failure.
        abort_when: Option<Value>,
        /// The `type`, `status` and `reason` of a condition to wait for, in place of the kind's own rule.
        wait_condition | condition: Option<Wanted>,
        /// How many seconds the objects must stay ready.
        stable_for: f64 = 0,
        /// The most seconds to wait.
        wait_timeout | timeout: u64 = 120,
    }
    with { query: Query, access: Access }
}

impl Module for WaitFor {
    const NAMES: &'static [&'static str] = &["strictplay.builtin.k8s_wait"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let stable_for =
            Duration::try_from_secs_f64(self.stable_for).ok().filter(|it| it.as_secs() <= self.wait_timeout);
        let stable_for = stable_for.ok_or_else(|| Error::usage("`stable_for` must be between 0 and `wait_timeout`"))?;
        if [self.ready_when.is_some(), self.wait_condition.is_some(), self.state != State::Ready]
            .iter()
            .filter(|it| **it)
            .count()
            > 1
        {
            return Err(Error::usage("give only one of `ready_when`, `wait_condition` and `state`"));
        }
        if context.check_mode {
            return Ok(Outcome::skipped("nothing is waited for in check mode"));
        }
        let cluster = Cluster::open(&self.access, context)?;
        cluster.run(self.wait(&cluster, stable_for))
    }
}

impl WaitFor {
    async fn wait(&self, cluster: &Cluster<'_>, stable_for: Duration) -> Answer<Outcome> {
        let timeout = Duration::from_secs(self.wait_timeout);
        let (selections, timeout) = match self.state {
            State::Absent => match self.query.selection(cluster).await {
                Err(Fault::UnknownKind { api_version, .. }) if api_version.contains('.') => (Vec::new(), timeout),
                selection => (vec![selection?], timeout),
            },
            _ => self.query.awaited_selection(cluster, timeout).await.map(|(it, left)| (vec![it], left))?,
        };
        let purpose = match self.state {
            State::Absent => Purpose::Deletion,
            _ if self.ready_when.is_some() => Purpose::Custom,
            _ => Purpose::Readiness,
        };
        let judge = |object: &Value| {
            cluster.conceal(object);
            self.judge(object, cluster.context)
        };
        let waited = Wait { selections: &selections, purpose, judge: &judge, timeout, stable_for }.run(cluster).await?;
        let resources: Vec<Value> = waited.objects.into_iter().map(|object| presented(cluster, object, &[])).collect();
        let outcome = waited.failure.map(Outcome::failed).unwrap_or_default().with("duration", waited.seconds);
        Ok(outcome.with("result", resources.first().cloned()).with("resources", resources))
    }

    fn judge(&self, object: &Value, context: &Context<'_>) -> Result<Verdict> {
        let test = |parameter| {
            let by_type =
                items(&object["status"]["conditions"]).iter().map(|it| (text(&it["type"]).to_owned(), it.clone()));
            let variables = [("object".to_owned(), object.clone()), ("conditions".to_owned(), by_type.collect())];
            // A lookup in the condition may run a cluster module of its own.
            tokio::task::block_in_place(|| context.controller.test(parameter, &Fields::from_iter(variables)))
        };
        let stale = staleness(object, None);
        if stale.is_none()
            && self.abort_when.is_some()
            && let (true, tree) = test("abort_when")?
        {
            return Ok(Verdict::Failed(format!("`abort_when` is true:\n{tree}")));
        }
        Ok(match (self.state, stale) {
            (State::Present, _) => Verdict::Ready,
            (State::Absent, _) => Verdict::Waiting("it still exists".to_owned()),
            _ if self.ready_when.is_none() => {
                let condition = self.wait_condition.as_ref().filter(|wanted| wanted.r#type.is_some());
                Settling { condition, ..Settling::default() }.judge(object, None, true)
            }
            (_, Some(why)) => Verdict::Waiting(why),
            (_, None) => match test("ready_when")? {
                (true, _) => Verdict::Ready,
                (false, tree) => Verdict::Waiting(format!("`ready_when` is false:\n{tree}")),
            },
        })
    }
}
