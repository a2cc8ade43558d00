use k8s_openapi::api::core::v1::Pod;
use kube::api::{Api, AttachParams};
use serde_json::json;
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::cluster::api::{Access, Answer, Call, Cluster, Fault};
use crate::cluster::object::{items, text};
use crate::host::Exit;
use crate::limits::OUTPUT_BYTES;
use crate::{Context, Error, Module, Note, Outcome, Result, parameters, split_words};

parameters! {
    /// Runs a command in a pod. A non-zero exit fails the task.
    ///
    /// Returns `rc`, `return_code`, `stdout` and `stderr`.
    pub struct Exec {
        /// The pod's namespace.
        namespace: String,
        /// The pod.
        pod: String,
        /// The container. The default is the pod's default container, or else its first.
        container: Option<String>,
        /// The command line. It is split into words, and no shell runs it.
        command: String,
    }
    with { access: Access }
}

impl Module for Exec {
    const NAMES: &'static [&'static str] = &["kubernetes.core.k8s_exec", "community.kubernetes.k8s_exec"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let argv = split_words(&self.command)?;
        if argv.is_empty() {
            return Err(Error::usage("no command given"));
        } else if context.check_mode {
            return Ok(Outcome::skipped("a command is not run in check mode"));
        }
        let cluster = Cluster::open(&self.access, context)?;
        cluster.run(async {
            let exit = self.execute(&cluster, &argv).await?;
            let mut outcome = crate::commands::report(exit, false, context).with("cmd", json!(argv));
            outcome.set("return_code", outcome.rc());
            if outcome.failed && !context.strict {
                cluster.note(Note::Tolerated(format!(
                    "the command in pod {} exited {}",
                    self.pod,
                    json!(outcome.rc())
                )));
                outcome.failed = false;
            }
            Ok(outcome)
        })
    }

    fn is_risky_to_repeat(&self) -> bool {
        true
    }
}

impl Exec {
    /// It is never retried, as the command may have started.
    async fn execute(&self, cluster: &Cluster<'_>, argv: &[String]) -> Answer<Exit> {
        let pod = cluster
            .send(&Call::get(cluster.resource("v1", "Pod").await?.path(Some(&self.namespace), &self.pod)))
            .await?;
        let default = pod["metadata"]["annotations"]["kubectl.kubernetes.io/default-container"].as_str();
        let container = self.container.as_deref().or(default).unwrap_or(text(&pod["spec"]["containers"][0]["name"]));
        let pods = Api::<Pod>::namespaced(cluster.stream_client()?, &self.namespace);
        let failed = |cause: &dyn std::fmt::Display| {
            Fault::failed(format!("cannot run the command in pod {}: {cause}", self.pod))
        };
        let parameters = AttachParams::default().container(container);
        let start = tokio::time::timeout(std::time::Duration::from_secs(60), pods.exec(&self.pod, argv, &parameters));
        let mut process = start.await.map_err(|late| failed(&late))?.map_err(|cause| match cause {
            kube::Error::Api(status) => failed(&status.message),
            other => failed(&other),
        })?;
        let (stdout, stderr) =
            tokio::try_join!(collect(process.stdout()), collect(process.stderr())).map_err(|it| failed(&it))?;
        let status = json!(futures_util::future::OptionFuture::from(process.take_status()).await.flatten());
        let code = items(&status["details"]["causes"]).iter().find(|cause| cause["reason"] == "ExitCode");
        let rc = match code.and_then(|code| text(&code["message"]).parse().ok()) {
            Some(rc) => rc,
            None if status["status"] == "Success" => 0,
            None => {
                return Err(failed(
                    &status["message"].as_str().unwrap_or("the connection ended, so its outcome is unknown"),
                ));
            }
        };
        Ok(Exit { rc, stdout, stderr, ..Exit::default() })
    }
}

async fn collect(stream: Option<impl AsyncRead + Unpin>) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(stream) = stream
        && stream.take(OUTPUT_BYTES as u64 + 1).read_to_end(&mut bytes).await? > OUTPUT_BYTES
    {
        return Err(std::io::Error::other(format!("it printed more than {} MiB", OUTPUT_BYTES >> 20)));
    }
    Ok(bytes)
}
