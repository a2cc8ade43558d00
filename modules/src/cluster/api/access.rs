use serde_json::{Value, json};

use crate::parameter::{Parameters, Secret};
use crate::{Context, Fields, Result, parameters};

parameters! {
    /// How to reach a cluster. Each of these can also be set by a variable such as `K8S_AUTH_HOST`.
    #[derive(Clone, Default)]
    pub struct Access {
        /// A kubeconfig file on the host, several joined by `:`, or its content as a map.
        kubeconfig: Option<Value>,
        /// The kubeconfig's context to use.
        context: Option<String>,
        /// The API server's URL.
        host: Option<String>,
        /// A bearer token.
        api_key: Option<Secret>,
        /// A user for basic authentication.
        username: Option<String>,
        /// That user's password.
        password: Option<Secret>,
        /// A client certificate's file.
        client_cert | cert_file: Option<String>,
        /// The file of that certificate's key.
        client_key | key_file: Option<String>,
        /// The file of the certificate authority that signed the server's certificate.
        ca_cert | ssl_ca_cert: Option<String>,
        /// Whether to check the server's certificate.
        validate_certs | verify_ssl: Option<bool>,
        /// The URL of an HTTP proxy.
        proxy: Option<String>,
        /// Hosts, domains and networks to reach without the proxy, joined by commas.
        no_proxy: Option<String>,
        /// For the proxy: `proxy_basic_auth` or `basic_auth`, as `user:password`.
        proxy_headers: Option<Fields>,
        /// Has no effect: a kubeconfig is never written to.
        persist_config: Option<bool>,
        /// A user to act as.
        impersonate_user: Option<String>,
        /// Groups to act as.
        impersonate_groups: Option<Vec<String>>,
    }
}

impl Access {
    /// As the arguments that [`Parameters::take`] reads.
    pub fn arguments(&self) -> Fields {
        let revealed = |secret: &Option<Secret>| secret.as_ref().map(|secret| secret.0.clone());
        let all = json!({
            "kubeconfig": self.kubeconfig, "context": self.context, "host": self.host,
            "api_key": revealed(&self.api_key), "username": self.username, "password": revealed(&self.password),
            "client_cert": self.client_cert, "client_key": self.client_key, "ca_cert": self.ca_cert,
            "validate_certs": self.validate_certs, "persist_config": self.persist_config,
            "proxy": self.proxy, "no_proxy": self.no_proxy, "proxy_headers": self.proxy_headers,
            "impersonate_user": self.impersonate_user, "impersonate_groups": self.impersonate_groups,
        });
        let mut arguments = all.as_object().cloned().unwrap_or_default();
        arguments.retain(|_, value| !value.is_null() && value != "");
        arguments
    }

    /// With what the task left out taken from its environment.
    pub fn completed(&self, context: &Context<'_>) -> Result<Self> {
        let mut arguments = self.arguments();
        for parameter in Self::declared() {
            for name in parameter.names() {
                let variable = context.variable(&format!("K8S_AUTH_{}", name.to_uppercase()))?;
                if let Some(value) = variable.filter(|value| !value.is_empty()) {
                    arguments.entry(parameter.name).or_insert(value.into());
                }
            }
        }
        Self::take(&mut arguments)
    }
}
