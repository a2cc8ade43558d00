use std::time::{Duration, Instant};

use hyper::Method;
use serde_json::{Value, json};

use crate::cluster::api::{Access, Answer, Call, Cluster, Fault, overlapped};
use crate::cluster::nested_parameters;
use crate::cluster::object::{Identity, items, text};
use crate::cluster::waiting::Selection;
use crate::cluster::write::{MERGE_MANAGER, await_deletion};
use crate::{Context, Module, Note, Outcome, Progress, Result, choices, parameters};

const SECONDS: u64 = 600;

choices! {
    pub enum State { Cordon = "cordon", Drain = "drain", Uncordon = "uncordon" }
}

parameters! {
    /// How to remove a node's pods.
    pub struct Options {
        /// How many seconds each pod has to stop.
        terminate_grace_period: Option<u64>,
        /// Whether to remove pods that no controller will replace.
        force: bool = false,
        /// Whether to pass over a DaemonSet's pods.
        ignore_daemonsets: bool = false,
        /// Whether to remove pods whose `emptyDir` data will be lost.
        delete_emptydir_data: bool = false,
        /// Whether to delete pods, without regard to disruption budgets.
        disable_eviction: bool = false,
        /// The most seconds to wait for the pods to go. 0 is no limit.
        wait_timeout: Option<u64>,
        /// The seconds between attempts at an eviction that a budget refuses.
        wait_sleep: u64 = 5,
    }
}
nested_parameters!(Options);

parameters! {
    /// Cordons, drains or uncordons a node. A drain ends once the pods are gone, after 600 seconds at most.
    ///
    /// Returns `result`, a sentence.
    pub struct Drain {
        /// What to do.
        state: State = "drain",
        /// The node.
        name: String,
        /// Removes only the pods whose labels match.
        pod_selectors | label_selectors: Vec<String> = [],
        /// `force`, `ignore_daemonsets`, `delete_emptydir_data`, `disable_eviction`, `terminate_grace_period`,
        /// `wait_timeout` and `wait_sleep`.
        delete_options: Options = {},
    }
    with { access: Access }
}

impl Module for Drain {
    const NAMES: &'static [&'static str] = &["kubernetes.core.k8s_drain", "community.kubernetes.k8s_drain"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let cluster = Cluster::open(&self.access, context)?;
        cluster.run(async {
            let path = cluster.resource("v1", "Node").await?.path(None, &self.name);
            let node = cluster.send(&Call::get(&path)).await?;
            if self.state == State::Drain {
                self.pods(&cluster, false).await?;
            }
            let cordons = self.state != State::Uncordon;
            if (node["spec"]["unschedulable"] == true) != cordons {
                let call = Call::patch(path, Call::MERGE, &json!({"spec": {"unschedulable": cordons}}));
                let after =
                    cluster.send(&call.query("fieldManager", MERGE_MANAGER).dry_run(context.check_mode)).await?;
                cluster.record_change(&node, &after)?;
            }
            let mut result = format!("node {} is {}", self.name, if cordons { "unschedulable" } else { "schedulable" });
            if self.state == State::Drain {
                result += &format!(", and {} pods were removed", self.drain(&cluster).await?);
            }
            Ok(Outcome::unchanged().with("result", result))
        })
    }

    fn is_risky_to_repeat(&self) -> bool {
        self.state == State::Drain
    }
}

impl Drain {
    /// The pods to remove. Fails if any may not be.
    async fn pods(&self, cluster: &Cluster<'_>, warns: bool) -> Answer<Vec<Value>> {
        let all = Selection::all(cluster.resource("v1", "Pod").await?, None);
        let selection =
            Selection { labels: self.pod_selectors.join(","), fields: format!("spec.nodeName={}", self.name), ..all };
        let (options, mut pods, mut refusals) = (&self.delete_options, Vec::new(), Vec::new());
        for pod in selection.read(cluster).await? {
            let owner = items(&pod["metadata"]["ownerReferences"]).iter().find(|owner| owner["controller"] == true);
            let is_daemon = owner.is_some_and(|owner| owner["kind"] == "DaemonSet");
            let has_data = items(&pod["spec"]["volumes"]).iter().any(|volume| volume["emptyDir"].is_object());
            let mut refuse = |why: &str| refusals.push(format!("{} {why}", Identity::of(&pod)));
            if !pod["metadata"]["annotations"]["kubernetes.io/config.mirror"].is_null()
                || (is_daemon && options.ignore_daemonsets)
            {
                continue;
            } else if matches!(text(&pod["status"]["phase"]), "Succeeded" | "Failed") {
            } else if is_daemon {
                refuse("belongs to a DaemonSet; `ignore_daemonsets` passes over it");
            } else if has_data && !options.delete_emptydir_data {
                refuse("has local data; `delete_emptydir_data` gives that up");
            } else if owner.is_none() && !options.force {
                refuse("has no controller to replace it; `force` removes it anyway");
            } else if owner.is_none() && warns {
                cluster.note(Note::Warning(format!("{} has no controller to replace it", Identity::of(&pod))));
            }
            pods.push(pod);
        }
        if refusals.is_empty() {
            Ok(pods)
        } else {
            Err(Fault::failed(format!("cannot drain node {}:\n{}", self.name, refusals.join("\n"))))
        }
    }

    async fn drain(&self, cluster: &Cluster<'_>) -> Answer<usize> {
        let (start, pods) = (Instant::now(), self.pods(cluster, true).await?);
        let seconds = self.delete_options.wait_timeout.unwrap_or(SECONDS);
        let timeout = if seconds == 0 { Duration::MAX } else { Duration::from_secs(seconds) };
        let left = || timeout.saturating_sub(start.elapsed());
        cluster.report(|findings| findings.changed |= !pods.is_empty());
        if cluster.context.check_mode {
            return Ok(pods.len());
        }
        let mut remaining: Vec<&Value> = pods.iter().collect();
        loop {
            let answers = overlapped(remaining.iter().map(|pod| self.remove(cluster, pod))).await;
            let refused: Vec<_> =
                remaining.into_iter().zip(answers).filter_map(|(pod, it)| Some((pod, it.err()?))).collect();
            let lines = refused
                .iter()
                .map(|(pod, fault)| format!("{}: {fault}", Identity::of(pod)))
                .collect::<Vec<_>>()
                .join("\n");
            if refused.is_empty() {
                break;
            } else if left().is_zero() || refused.iter().any(|(_, fault)| fault.code() != 429) {
                return Err(Fault::failed(format!("node {} is cordoned, but not drained:\n{lines}", self.name)));
            }
            (cluster.context.watch.progress)(Progress::Waiting(&lines));
            tokio::time::sleep(left().min(Duration::from_secs(self.delete_options.wait_sleep.max(1)))).await;
            remaining = refused.into_iter().map(|(pod, _)| pod).collect();
        }
        let waits = cluster.context.strict || self.delete_options.wait_timeout.is_some();
        match if waits { await_deletion(cluster, &pods, left()).await? } else { None } {
            Some(failure) if cluster.context.strict => return Err(Fault::failed(failure)),
            Some(failure) => cluster.note(Note::Tolerated(failure)),
            None => {}
        }
        Ok(pods.len())
    }

    async fn remove(&self, cluster: &Cluster<'_>, pod: &Value) -> Answer<()> {
        let (identity, grace) = (Identity::of(pod), self.delete_options.terminate_grace_period);
        let path = cluster.resource("v1", "Pod").await?.path_of(&identity);
        let options = json!({"gracePeriodSeconds": grace, "preconditions": {"uid": pod["metadata"]["uid"]}});
        let call = if self.delete_options.disable_eviction {
            Call::with_body(Method::DELETE, path, &options)
        } else {
            let metadata = json!({"name": identity.name, "namespace": identity.namespace});
            let eviction =
                json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata, "deleteOptions": options});
            Call::with_body(Method::POST, format!("{path}/eviction"), &eviction)
        };
        match cluster.send(&call).await {
            Err(fault) if fault.code() == 404 || (fault.is_race() && fault.says("UID")) => Ok(()),
            answer => answer.map(drop),
        }
    }
}
