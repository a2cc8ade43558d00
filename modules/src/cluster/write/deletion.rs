use std::time::Duration;

use hyper::Method;
use serde_json::{Value, json};

use crate::Fields;
use crate::cluster::api::{Answer, Call, Cluster, Resource};
use crate::cluster::nested_parameters;
use crate::cluster::object::{Identity, items, slot, text};
use crate::cluster::readiness::Verdict;
use crate::cluster::waiting::{Purpose, Target, await_targets};
use crate::{choices, parameters};

choices! {
    pub enum Propagation { Foreground = "Foreground", Background = "Background", Orphan = "Orphan" }
}

pub use options::DeleteOptions;

#[expect(non_snake_case, reason = "the API's own names")]
mod options {
    use super::{Fields, Propagation, parameters};

    parameters! {
        /// How to delete.
        #[derive(Default)]
        pub struct DeleteOptions {
            /// What happens to the objects that it owns.
            propagationPolicy: Option<Propagation>,
            /// How long it has to stop.
            gracePeriodSeconds: Option<u64>,
            /// The `resourceVersion` or `uid` that it must have.
            preconditions: Option<Fields>,
        }
    }
}
nested_parameters!(DeleteOptions);

/// Deletes the very object that was read. Returns the server's answer, or `None` if it was gone.
pub async fn delete(
    cluster: &Cluster<'_>,
    resource: &Resource,
    live: &Value,
    options: &DeleteOptions,
) -> Answer<Option<Value>> {
    // The server's own default for a Job leaves its pods behind.
    let default = cluster.context.strict.then_some(Propagation::Background);
    let mut body = json!({
        "propagationPolicy": options.propagationPolicy.or(default).map(Propagation::as_str),
        "gracePeriodSeconds": options.gracePeriodSeconds,
        "preconditions": options.preconditions,
        "dryRun": if cluster.context.check_mode { json!(["All"]) } else { json!([]) },
    });
    if options.preconditions.is_none() {
        slot(&mut body["preconditions"], "uid").clone_from(&live["metadata"]["uid"]);
    }
    cluster.conceal(live);
    match cluster.send(&Call::with_body(Method::DELETE, resource.path_of(&Identity::of(live)), &body)).await {
        Err(fault) if fault.code() == 404 || (fault.is_race() && options.preconditions.is_none()) => Ok(None),
        answer => {
            let answer = answer?;
            cluster.record_change(live, &Value::Null)?;
            Ok(Some(answer))
        }
    }
}

/// Returns why not, if the objects are not gone in time. A new object of the same name does not count.
pub async fn await_deletion(cluster: &Cluster<'_>, objects: &[Value], timeout: Duration) -> Answer<Option<String>> {
    let targets: Vec<Target> = objects.iter().map(|it| Target { object: Identity::of(it), token: None }).collect();
    let uids: std::collections::HashSet<&Value> = objects.iter().map(|it| &it["metadata"]["uid"]).collect();
    let judge = |object: &Value, _: Option<&str>| match items(&object["metadata"]["finalizers"]) {
        _ if !uids.contains(&object["metadata"]["uid"]) => Verdict::Ready,
        [] => Verdict::Waiting("it still exists".to_owned()),
        finalizers => {
            Verdict::Waiting(format!("it is held by {}", finalizers.iter().map(text).collect::<Vec<_>>().join(", ")))
        }
    };
    Ok(await_targets(cluster, targets.iter(), Purpose::Deletion, timeout, judge).await?.failure)
}
