use std::time::Duration;

use serde_json::{Value, json};

use super::query::{Query, presented};
use crate::cluster::FieldPath;
use crate::cluster::api::{Access, Answer, Cluster, Fault};
use crate::cluster::waiting::{Purpose, Wait, Waiting};
use crate::{Context, Module, Note, Outcome, Result, parameters};

parameters! {
    /// Reads Kubernetes objects, and with `wait: true` waits for them to be there and ready.
    ///
    /// Returns `resources` and `api_found`.
    pub struct Info {
        /// Paths of fields to leave out of the result.
        hidden_fields: Vec<FieldPath> = [],
    }
    with { query: Query, waiting: Waiting, access: Access }
}

impl Module for Info {
    const NAMES: &'static [&'static str] = &["kubernetes.core.k8s_info", "community.kubernetes.k8s_info"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let cluster = Cluster::open(&self.access, context)?;
        cluster.run(async {
            let nothing =
                |fault: &Fault| Outcome::unchanged().with("resources", json!([])).with("msg", fault.to_string());
            match self.read(&cluster).await {
                Err(fault @ Fault::UnknownKind { .. }) if !self.waits(context) || !context.strict => {
                    Ok(nothing(&fault).with("api_found", false))
                }
                Err(fault) if !context.strict && matches!(fault.code(), 400 | 403) => {
                    cluster.note(Note::Tolerated(fault.to_string()));
                    Ok(nothing(&fault).with("api_found", true))
                }
                answer => answer,
            }
        })
    }
}

impl Info {
    /// In check mode, what would be waited for was never written.
    fn waits(&self, context: &Context<'_>) -> bool {
        self.waiting.wait == Some(true) && !context.check_mode
    }

    async fn read(&self, cluster: &Cluster<'_>) -> Answer<Outcome> {
        let (how, strict) = (self.waiting.settling(), cluster.context.strict);
        let (objects, mut failure) = if self.waits(cluster.context) {
            let (selection, timeout) = self.query.awaited_selection(cluster, how.timeout()).await?;
            let judge = |object: &Value| Ok(how.judge(object, None, strict));
            let wait = Wait {
                selections: &[selection],
                purpose: Purpose::Readiness,
                judge: &judge,
                timeout,
                stable_for: Duration::ZERO,
            };
            let waited = wait.run(cluster).await?;
            (waited.objects, waited.failure)
        } else {
            (self.query.selection(cluster).await?.read(cluster).await?, None)
        };
        if let Some(failure) = failure.take_if(|_| !strict && objects.is_empty()) {
            cluster.note(Note::Tolerated(failure));
        }
        let resources: Value =
            objects.into_iter().map(|object| presented(cluster, object, &self.hidden_fields)).collect();
        Ok(failure.map(Outcome::failed).unwrap_or_default().with("resources", resources).with("api_found", true))
    }
}
