//! What a person would look up about an object that is not ready.

use std::time::Duration;

use serde_json::Value;
use tokio::time::timeout;

use super::pods::current_pods;
use super::selection::Selection;
use crate::Note;
use crate::cluster::api::{Answer, Call, Cluster, Fault, overlapped};
use crate::cluster::object::{Identity, group_and_kind, items, name, text};
use crate::cluster::readiness::{Verdict, container_states, describe, has_rule, judge};

const PODS: usize = 2;
const EVENTS: usize = 4;
const LOG_LINES: &str = "10";
/// For each look-up, so that a dead node does not hold up the report.
const PATIENCE: Duration = Duration::from_secs(3);

async fn briefly<T>(work: impl Future<Output = Answer<T>>) -> Answer<T> {
    timeout(PATIENCE, work).await.unwrap_or_else(|_| Err(Fault::failed("no answer came in time")))
}

/// Its conditions and warning events, and for its pods the same with container states and last log lines.
pub async fn diagnose(cluster: &Cluster<'_>, object: &Value) -> Vec<String> {
    let conditions = items(&object["status"]["conditions"]).iter();
    let mut lines: Vec<String> = conditions.map(|condition| format!("condition {}", describe(condition))).collect();
    lines.extend(warnings(cluster, object).await);
    if group_and_kind(object) == ("", "Pod") {
        lines.extend(containers(cluster, object).await);
    }
    let mut pods = briefly(current_pods(cluster, object)).await.unwrap_or_else(|fault| {
        cluster.note(Note::Unverified(format!("the pods of {}: {fault}", Identity::of(object))));
        Vec::new()
    });
    pods.retain(|pod| judge(pod, None) != Verdict::Ready);
    pods.sort_by_key(|pod| container_states(pod).is_empty());
    for pod in pods.iter().take(PODS) {
        let [phase, reason, message] = ["phase", "reason", "message"].map(|field| text(&pod["status"][field]));
        lines.push(format!("pod {}: {phase} {reason} {message}", name(pod)).trim_end().to_owned());
        let unscheduled = items(&pod["status"]["conditions"]).iter().filter(|it| it["reason"] == "Unschedulable");
        let details =
            [unscheduled.map(describe).collect(), containers(cluster, pod).await, warnings(cluster, pod).await];
        lines.extend(details.concat().iter().map(|line| format!("  {line}")));
    }
    lines
}

/// A report on those of the objects that are not ready now.
pub async fn explain_unready(cluster: &Cluster<'_>, objects: Vec<Value>) -> Vec<String> {
    let reports = objects.into_iter().map(async |mut object| {
        let (group, kind) = group_and_kind(&object);
        has_rule(group, kind).then_some(())?;
        let resource = briefly(cluster.place(&mut object)).await.ok()?;
        let identity = Identity::of(&object);
        let live = briefly(cluster.get(resource.path_of(&identity))).await.ok()??;
        let (Verdict::Waiting(why) | Verdict::Ailing(why) | Verdict::Failed(why)) = judge(&live, None) else {
            return None;
        };
        Some([vec![format!("{identity}: {why}")], diagnose(cluster, &live).await].concat().join("\n  "))
    });
    overlapped(reports).await.into_iter().flatten().collect()
}

async fn warnings(cluster: &Cluster<'_>, object: &Value) -> Vec<String> {
    let identity = Identity::of(object);
    let read = async {
        let all = Selection::all(cluster.resource("v1", "Event").await?, identity.namespace.as_deref());
        let fields =
            format!("type=Warning,involvedObject.kind={},involvedObject.name={}", identity.kind, identity.name);
        Selection { fields, ..all }.read(cluster).await
    };
    let mut events = briefly(read).await.unwrap_or_else(|fault| {
        cluster.note(Note::Unverified(format!("the events of {identity}: {fault}")));
        Vec::new()
    });
    events.retain(|event| event["involvedObject"].get("uid").is_none_or(|uid| *uid == object["metadata"]["uid"]));
    events.sort_by_key(|event| event["lastTimestamp"].as_str().or(event["eventTime"].as_str()).map(str::to_owned));
    let latest = &events[events.len().saturating_sub(EVENTS)..];
    latest.iter().map(|event| format!("event {}: {}", text(&event["reason"]), text(&event["message"]))).collect()
}

async fn containers(cluster: &Cluster<'_>, pod: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for (container, state) in container_states(pod) {
        lines.push(state);
        let is_waiting = container["state"]["waiting"].is_object();
        if is_waiting && !container["lastState"]["terminated"].is_object() {
            continue;
        }
        let read = async {
            let path = cluster.resource("v1", "Pod").await?.path_of(&Identity::of(pod));
            let call = Call::get(format!("{path}/log")).query("container", text(&container["name"]));
            let call = call.query("previous", if is_waiting { "true" } else { "" }).query("tailLines", LOG_LINES);
            cluster.send_once(&call.query("limitBytes", "16384")).await
        };
        match briefly(read).await {
            Ok(log) => lines.extend(String::from_utf8_lossy(&log).lines().map(|line| format!("  log: {line}"))),
            Err(fault) => lines.push(format!("  its log cannot be read: {fault}")),
        }
    }
    lines
}
