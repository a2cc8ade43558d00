use serde_json::{Value, json};

use crate::cluster::Ignored;
use crate::cluster::api::{Access, Call, Cluster, Resource, overlapped};
use crate::cluster::object::items;
use crate::{Context, Fields, Module, Outcome, Result, parameters};

parameters! {
    /// Describes a cluster.
    ///
    /// Returns `version`, `connection` and `apis`, which holds each kind by API version.
    pub struct ClusterInfo {
        /// Has no effect, as the server is always asked.
        invalidate_cache: Ignored<bool>,
    }
    with { access: Access }
}

impl Module for ClusterInfo {
    const NAMES: &'static [&'static str] =
        &["kubernetes.core.k8s_cluster_info", "community.kubernetes.k8s_cluster_info"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let cluster = Cluster::open(&self.access, context)?;
        cluster.run(async {
            let (server, versions) = (cluster.send(&Call::get("/version")).await?, cluster.api_versions().await?);
            let groups = overlapped(versions.iter().map(|(version, _)| cluster.discover_if_up(version))).await;
            let apis = versions.iter().zip(groups).map(|((version, is_preferred), resources)| {
                (version.clone(), resources.iter().map(|it| (it.kind.clone(), describe(it, *is_preferred))).collect())
            });
            let connection = json!({
                "host": cluster.profile.server(),
                "username": cluster.profile.user["username"],
                "password": cluster.profile.user["password"],
                "proxy": self.access.proxy,
                "cert_file": self.access.client_cert,
                "ssl_ca_cert": self.access.ca_cert,
                "verify_ssl": cluster.profile.cluster["insecure-skip-tls-verify"] != true,
            });
            let version = json!({"server": {"kubernetes": server}, "client": env!("CARGO_PKG_VERSION")});
            Ok(Outcome::unchanged()
                .with("apis", apis.collect::<Fields>())
                .with("connection", connection)
                .with("version", version))
        })
    }
}

fn describe(resource: &Resource, is_preferred: bool) -> Value {
    json!({
        "name": resource.plural,
        "singular_name": resource.listing["singularName"],
        "short_names": items(&resource.listing["shortNames"]),
        "categories": items(&resource.listing["categories"]),
        "namespaced": resource.is_namespaced,
        "preferred": is_preferred,
    })
}
