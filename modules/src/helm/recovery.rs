//! A release that is stuck in a `pending-` state.

use jiff::Timestamp;

use super::status::Revision;
use super::tool::{Helm, Line};
use crate::cluster::{items, text};
use crate::{Outcome, Result};

/// Returns the task's outcome, unless the way is now clear for an upgrade.
pub fn recover(name: &str, stuck: &Revision, may_recover: bool, helm: &Helm<'_>) -> Result<Option<Outcome>> {
    let namespace = text(&stuck.0["namespace"]);
    let history = helm.json(Line::on(&["history"], &[name]))?;
    let good = items(&history).iter().rfind(|it| matches!(text(&it["status"]), "deployed" | "superseded"));
    let revision = good.map(|it| it["revision"].to_string());
    let (verb, subjects) = revision.as_ref().map_or(("uninstall", vec![name]), |it| ("rollback", vec![name, it]));
    if !may_recover {
        let since = text(&stuck.0["info"]["last_deployed"]).parse().unwrap_or_else(|_| Timestamp::now());
        let age = jiff::SignedDuration::from_secs(Timestamp::now().duration_since(since).as_secs());
        return Ok(Some(Outcome::failed(format!(
            "release {name} has been {} for {age:#}. If no other Helm is at work on it, run \
                 `helm {verb} {} --namespace {namespace}` or set `recover_pending: true`",
            stuck.state(),
            subjects.join(" "),
        ))));
    } else if helm.context.check_mode {
        return Ok(Some(Outcome::changed(true)));
    }
    helm.output(&Line::on(&[verb], &subjects)).map(|_| None)
}
