use serde_json::{Value, json};

use crate::cluster::api::{Access, Answer, Call, Cluster, Fault};
use crate::cluster::manifest::Naming;
use crate::cluster::object::{Identity, items, pod_selector, text};
use crate::cluster::waiting::Selection;
use crate::{Context, Error, Module, Outcome, Result, parameters};

parameters! {
    /// Reads a pod's log. For a workload or a selector, that of the first pod.
    ///
    /// Returns `log` and `log_lines`.
    pub struct Log {
        /// Picks the pod by label, in place of a name.
        label_selectors: Vec<String> = [],
        /// The container, if the pod has several.
        container: Option<String>,
        /// Whether to read every container's log.
        all_containers: bool = false,
        /// Only what was logged in the last so many seconds.
        since_seconds: Option<u64>,
        /// Only so many lines from the end.
        tail_lines: Option<u64>,
        /// Whether to read the log of the container's previous run.
        previous: bool = false,
    }
    with { naming: Naming, access: Access }
}

impl Module for Log {
    const NAMES: &'static [&'static str] = &["kubernetes.core.k8s_log", "community.kubernetes.k8s_log"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        if self.naming.name.is_none() && self.label_selectors.is_empty() {
            return Err(Error::usage("give `name` or `label_selectors`"));
        }
        let cluster = Cluster::open(&self.access, context)?;
        cluster.run(async {
            let pod = self.pod(&cluster).await?;
            let path = cluster.resource("v1", "Pod").await?.path_of(&Identity::of(&pod));
            let containers = match &self.container {
                None if self.all_containers => {
                    items(&pod["spec"]["containers"]).iter().map(|it| text(&it["name"])).collect()
                }
                container => vec![container.as_deref().unwrap_or_default()],
            };
            let number = |number: Option<u64>| number.map(|number| number.to_string()).unwrap_or_default();
            let mut log = String::new();
            for container in containers {
                let call = Call::get(format!("{path}/log"))
                    .query("container", container)
                    .query("previous", &self.previous.to_string());
                let call = call
                    .query("sinceSeconds", &number(self.since_seconds))
                    .query("tailLines", &number(self.tail_lines));
                log += &String::from_utf8_lossy(&cluster.send_for_bytes(&call).await?);
            }
            Ok(Outcome::unchanged().with("log_lines", log.split('\n').collect::<Value>()).with("log", log))
        })
    }
}

impl Log {
    async fn pod(&self, cluster: &Cluster<'_>) -> Answer<Value> {
        let Naming { api_version, kind, name, namespace } = &self.naming;
        let mut labels = self.label_selectors.clone();
        if name.is_some() {
            let kind = kind.as_deref().unwrap_or("Pod");
            let mut named =
                json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}});
            let resource = cluster.place(&mut named).await?;
            let object = cluster.send(&Call::get(resource.path_of(&Identity::of(&named)))).await?;
            if resource.kind == "Pod" {
                return Ok(object);
            }
            labels.push(
                pod_selector(&object).ok_or_else(|| Fault::failed(format!("{} has no pods", Identity::of(&object))))?,
            );
        }
        let namespace = namespace.as_deref().unwrap_or(cluster.default_namespace());
        let selection = Selection {
            labels: labels.join(","),
            ..Selection::all(cluster.resource("v1", "Pod").await?, Some(namespace))
        };
        selection
            .read(cluster)
            .await?
            .into_iter()
            .next()
            .ok_or_else(|| Fault::failed(format!("there is no {selection}")))
    }
}
