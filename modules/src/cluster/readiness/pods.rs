use serde_json::Value;

use super::Verdict::{self, Ailing, Failed, Ready, Waiting};
use super::conditions::{condition, describe, is_true};
use crate::cluster::object::{entries, items, text};

/// A container that has crashed this often is ailing. Fewer crashes are usual while what it needs starts.
const AILING_RESTARTS: i64 = 3;
const FAILED_RESTARTS: i64 = 5;

pub fn pod(object: &Value) -> Verdict {
    let status = &object["status"];
    let unmet = |kind| condition(object, kind).filter(|found| !is_true(found)).map(describe);
    match text(&status["phase"]) {
        "Succeeded" => Ready,
        "Failed" => {
            let own = ["reason", "message"].into_iter().filter_map(|field| status[field].as_str().map(str::to_owned));
            let causes = own.chain(container_states(object).into_iter().map(|(_, state)| state));
            Failed(std::iter::once("it failed".to_owned()).chain(causes).collect::<Vec<_>>().join("; "))
        }
        _ if condition(object, "Ready").is_some_and(is_true) => Ready,
        phase => trouble(object).unwrap_or_else(|| {
            Waiting(unmet("PodScheduled").or_else(|| unmet("Ready")).unwrap_or_else(|| format!("its phase is {phase}")))
        }),
    }
}

fn containers(pod: &Value) -> impl Iterator<Item = &Value> {
    items(&pod["status"]["initContainerStatuses"]).iter().chain(items(&pod["status"]["containerStatuses"]))
}

/// A crash loop, or an image that cannot be pulled.
pub fn trouble(pod: &Value) -> Option<Verdict> {
    containers(pod).find_map(|container| {
        let restarts = container["restartCount"].as_i64().unwrap_or_default();
        match text(&container["state"]["waiting"]["reason"]) {
            "InvalidImageName" | "ErrImageNeverPull" => Some(Failed(state(container))),
            "CrashLoopBackOff" if restarts >= FAILED_RESTARTS => Some(Failed(state(container))),
            "CrashLoopBackOff" if restarts >= AILING_RESTARTS => Some(Ailing(state(container))),
            "ErrImagePull" | "ImagePullBackOff" => Some(Ailing(state(container))),
            _ => None,
        }
    })
}

/// The status of each container that is neither ready nor done, and a line about it.
pub fn container_states(pod: &Value) -> Vec<(&Value, String)> {
    let is_well = |container: &Value| container["ready"] == true || container["state"]["terminated"]["exitCode"] == 0;
    containers(pod).filter(|container| !is_well(container)).map(|container| (container, state(container))).collect()
}

fn state(container: &Value) -> String {
    let words = |state: &Value| {
        let (name, details) = entries(state).next()?;
        let code = details["exitCode"].as_i64().map(|code| format!("exit code {code}"));
        let parts = [details["reason"].as_str(), code.as_deref(), details["message"].as_str().map(str::trim)];
        Some(std::iter::once(name.as_str()).chain(parts.into_iter().flatten()).collect::<Vec<_>>().join(", "))
    };
    let mut line =
        format!("container {}: {}", text(&container["name"]), words(&container["state"]).unwrap_or_default());
    if let Some(last) = words(&container["lastState"]) {
        line += &format!(" (restarted {} times; last {last})", container["restartCount"]);
    }
    line
}
