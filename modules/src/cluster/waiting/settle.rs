//! What follows a write: the Flux handshake, then a wait now, at the end of the run, or never.

use std::collections::HashMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::wait::{Purpose, Wait, Waited};
use super::{Selection, handshake};
use crate::cluster::Ignored;
use crate::cluster::api::{Answer, Cluster, Fault, Profile};
use crate::cluster::object::{Identity, group_and_kind, group_of};
use crate::cluster::readiness::{Verdict, Wanted, has_rule, is_helm_release, judge};
use crate::{Fields, FollowUp, parameters};

pub const VERIFIER: &str = "strictplay.builtin.k8s_verify";
const WAIT_SECONDS: u64 = 120;

parameters! {
    /// Whether and how to wait.
    pub struct Waiting {
        /// True waits in the task, and false never. With neither, what is written must be ready by the end of the run.
        wait: Option<bool>,
        /// The most seconds to wait: 120 in the task and 600 at the end of the run.
        wait_timeout: Option<u64>,
        /// Has no effect, as waits use watches.
        wait_sleep: Ignored<u64>,
        /// The `type`, `status` and `reason` of a condition to wait for, in place of the kind's own rule.
        wait_condition: Option<Wanted>,
    }
}

impl Waiting {
    pub fn settling(&self) -> Settling<'_> {
        let condition = self.wait_condition.as_ref().filter(|wanted| wanted.r#type.is_some());
        Settling { wait: self.wait, seconds: self.wait_timeout, condition }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Settling<'a> {
    pub wait: Option<bool>,
    pub seconds: Option<u64>,
    pub condition: Option<&'a Wanted>,
}

impl Settling<'_> {
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.seconds.unwrap_or(WAIT_SECONDS))
    }

    /// When not `strict`, only what kubernetes.core waits for is waited for, and nothing ends the wait early.
    pub fn judge(&self, object: &Value, token: Option<&str>, strict: bool) -> Verdict {
        let is_known =
            matches!(group_and_kind(object), ("", "Pod") | ("apps", "Deployment" | "DaemonSet" | "StatefulSet"));
        match (self.condition, strict || is_helm_release(object)) {
            (Some(wanted), true) => wanted.judge(object, token),
            (Some(wanted), false) => wanted.judge_loosely(object),
            (None, true) => judge(object, token),
            (None, false) => match judge(object, token) {
                Verdict::Failed(why) | Verdict::Ailing(why) | Verdict::Waiting(why) if is_known => {
                    Verdict::Waiting(why)
                }
                _ => Verdict::Ready,
            },
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Target {
    pub object: Identity,
    /// The reconcile request that a HelmRelease must answer.
    pub token: Option<String>,
}

/// An object to verify at the end of the run. It holds its credentials, as their files may be gone by then.
#[derive(Debug, Serialize, Deserialize)]
pub struct Pending {
    pub target: Target,
    pub profile: Profile,
    pub access: Fields,
    pub seconds: Option<u64>,
}

/// Sees to objects that a task has applied, changed or not. Returns the wait, if the task made one.
pub async fn settle(cluster: &Cluster<'_>, written: &[Identity], how: Settling<'_>) -> Answer<Option<Waited>> {
    let context = cluster.context;
    if context.check_mode {
        return Ok(None);
    }
    let is_judged = |it: &&Identity| how.condition.is_some() || has_rule(group_of(&it.api_version), &it.kind);
    let own = written.iter().filter(is_judged).map(|it| (it.key(), Target { object: it.clone(), token: None }));
    let mut targets: indexmap::IndexMap<String, Target> = own.collect();
    let own_count = targets.len();
    targets.extend(handshake::request(cluster, written).await?.into_iter().map(|it| (it.object.key(), it)));
    let is_deferred = how.wait.is_none() && context.strict && !context.errors_ignored;
    // A task that does not wait has no say over a release that it only feeds.
    let decided = if is_deferred || how.wait == Some(true) { targets.len() } else { own_count };
    for (key, target) in targets.iter().take(decided) {
        let pending = || Pending {
            target: target.clone(),
            profile: cluster.profile.clone(),
            access: cluster.access.arguments(),
            seconds: how.seconds,
        };
        let follow_up = FollowUp {
            key: format!("object/{}/{}/{key}", context.host.machine(), cluster.profile.server()),
            module: VERIFIER.to_owned(),
            item: is_deferred.then(pending).and_then(|pending| serde_json::to_value(pending).ok()),
        };
        cluster.report(|findings| findings.follow_ups.push(follow_up));
    }
    if how.wait != Some(true) {
        return Ok(None);
    }
    let judge = |object: &Value, token: Option<&str>| {
        let is_own = targets.get_index_of(&Identity::of(object).key()).is_some_and(|index| index < own_count);
        Settling { condition: how.condition.filter(|_| is_own), ..how }.judge(object, token, context.strict)
    };
    await_targets(cluster, targets.values(), Purpose::Readiness, how.timeout(), judge).await.map(Some)
}

pub async fn await_targets<'a>(
    cluster: &Cluster<'_>,
    targets: impl Iterator<Item = &'a Target>,
    purpose: Purpose,
    timeout: Duration,
    judge: impl Fn(&Value, Option<&str>) -> Verdict,
) -> Answer<Waited> {
    let (mut placed, mut tokens) = (Vec::new(), HashMap::new());
    for Target { object, token } in targets {
        match cluster.resource(&object.api_version, &object.kind).await {
            Ok(resource) if resource.allows("get") => placed.push((resource, object)),
            Err(Fault::UnknownKind { .. }) if purpose != Purpose::Readiness => {}
            other => drop(other?),
        }
        tokens.extend(token.as_deref().map(|token| (object.key(), token)));
    }
    let selections = Selection::covering(placed.iter().map(|(resource, object)| (resource, *object)));
    let judge = |object: &Value| Ok(judge(object, tokens.get(&Identity::of(object).key()).copied()));
    Wait { selections: &selections, purpose, judge: &judge, timeout, stable_for: Duration::ZERO }.run(cluster).await
}
