//! Status conditions: the standard three, and the one that a task waits for.

use serde_json::Value;

use super::Verdict::{self, Failed, Ready, Unknown, Waiting};
use super::{is_behind, is_helm_release, judge, no_status, staleness};
use crate::cluster::nested_parameters;
use crate::cluster::object::{items, text};
use crate::parameter::python_text;
use crate::parameters;

const REFUSALS: [&str; 4] = ["Prohibited", "Rejected", "Denied", "Forbidden"];

parameters! {
    /// A condition to wait for.
    pub struct Wanted {
        /// Its type. Without one, the kind's own rule is used.
        r#type: Option<String>,
        /// Its status.
        status: Option<Value>,
        /// Its reason.
        reason: Option<String>,
    }
}
nested_parameters!(Wanted);

impl Wanted {
    fn status(&self) -> String {
        self.status.clone().map_or_else(|| "True".to_owned(), python_text)
    }

    fn is_met_by(&self, found: &Value) -> bool {
        status(found).eq_ignore_ascii_case(&self.status())
            && self.reason.as_ref().is_none_or(|it| found["reason"] == **it)
    }

    /// Believes the condition as it stands, as kubernetes.core does.
    pub fn judge_loosely(&self, object: &Value) -> Verdict {
        let kind = self.r#type.as_deref().unwrap_or_default();
        match condition(object, kind) {
            Some(found) if self.is_met_by(found) => Ready,
            Some(found) => Waiting(format!("it wants {kind}={}, and has {}", self.status(), describe(found))),
            None => Waiting(format!("it has no {kind} condition")),
        }
    }

    pub fn judge(&self, object: &Value, token: Option<&str>) -> Verdict {
        let (kind, own) = (self.r#type.as_deref().unwrap_or_default(), judge(object, token));
        let wants_health = self.status().eq_ignore_ascii_case("True")
            && !matches!(kind, "Failed" | "FailureTarget" | "Stalled" | "Degraded");
        if matches!(own, Verdict::Held(_)) && is_helm_release(object) && wants_health {
            return own;
        }
        if let Some(why) = staleness(object, token) {
            return Waiting(why);
        }
        let found = condition(object, kind);
        if let Some(verdict) = found.and_then(|found| self.veto(object, found)) {
            return verdict;
        }
        let is_asked_for = self.reason.is_some() && found.is_some_and(|found| self.is_met_by(found));
        match (self.judge_loosely(object), own) {
            (Ready, own @ (Failed(_) | Waiting(_))) if kind == "Ready" && wants_health && !is_asked_for => own,
            (Waiting(_), own @ (Failed(_) | Verdict::Ailing(_))) if wants_health => own,
            (verdict, _) => verdict,
        }
    }

    fn veto(&self, object: &Value, found: &Value) -> Option<Verdict> {
        let is_asked_for = self.reason.as_ref().is_some_and(|reason| found["reason"] == **reason);
        outdated(object, found).or_else(|| refusal(found).filter(|_| !is_asked_for))
    }
}

pub fn condition<'a>(object: &'a Value, kind: &str) -> Option<&'a Value> {
    items(&object["status"]["conditions"]).iter().rfind(|condition| condition["type"] == kind)
}

/// The condition, if it is true and not about an earlier generation.
pub fn holding<'a>(object: &'a Value, kind: &str) -> Option<&'a Value> {
    condition(object, kind).filter(|found| is_true(found) && outdated(object, found).is_none())
}

fn status(condition: &Value) -> String {
    python_text(condition["status"].clone())
}

pub fn is_true(condition: &Value) -> bool {
    status(condition) == "True"
}

/// Such as `Ready=False (UpgradeFailed): the message`.
pub fn describe(condition: &Value) -> String {
    let mut line = format!("{}={}", text(&condition["type"]), status(condition));
    for (before, field, after) in [(" (", "reason", ")"), (": ", "message", "")] {
        if !text(&condition[field]).is_empty() {
            line.extend([before, text(&condition[field]), after]);
        }
    }
    line
}

pub fn outdated(object: &Value, found: &Value) -> Option<Verdict> {
    let why = || Waiting(format!("its {} condition is about an earlier generation", text(&found["type"])));
    is_behind(object, &found["observedGeneration"]).then(why)
}

fn refusal(found: &Value) -> Option<Verdict> {
    let is_refusal = REFUSALS.iter().any(|word| text(&found["reason"]).contains(word));
    is_refusal.then(|| Failed(format!("the request was refused: {}", describe(found))))
}

/// Ready once the condition is true.
pub fn awaits(object: &Value, kind: &str) -> Verdict {
    let Some(found) = condition(object, kind) else { return Waiting(format!("it has no {kind} condition")) };
    let plain = || if is_true(found) { Ready } else { Waiting(describe(found)) };
    outdated(object, found).or_else(|| refusal(found)).unwrap_or_else(plain)
}

/// The rule for any kind with Ready, Stalled or Reconciling conditions.
pub fn standard(object: &Value) -> Verdict {
    let (stalled, reconciling) = (condition(object, "Stalled"), condition(object, "Reconciling"));
    if let Some(stalled) = holding(object, "Stalled") {
        Failed(describe(stalled))
    } else if let Some(busy) = reconciling.filter(|found| is_true(found)) {
        Waiting(describe(busy))
    } else if condition(object, "Ready").is_some() {
        awaits(object, "Ready")
    } else if let Some(found) = stalled.or(reconciling) {
        outdated(object, found).unwrap_or(Ready)
    } else if object["status"].is_null() {
        no_status()
    } else {
        Unknown("its status has no Ready, Stalled or Reconciling condition".to_owned())
    }
}
