//! The HTTP clients for one server and user.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::Uri;
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use jiff::Timestamp;
use kube::client::ConfigExt;
use kube::config::Kubeconfig;
use serde_json::{Value, json};
use tower::{BoxError, ServiceBuilder, ServiceExt};

use super::dial::Dialer;
use super::{Profile, plugin};
use crate::cluster::object::text;
use crate::{Context, Error, Result};

pub struct Link {
    /// Requests share one HTTP/2 connection.
    pub requests: kube::Client,
    /// Watches and commands get an HTTP/1 connection each, so that they never use up that one's streams.
    pub streams: kube::Client,
    pub secrets: Vec<String>,
    expires: Option<Timestamp>,
}

impl Link {
    /// Connects to nothing yet. It must be called inside the runtime.
    pub fn new(profile: &Profile, context: &Context<'_>) -> Result<Self> {
        let (user, expires) = plugin::log_in(profile, context)?;
        let secrets = ["token", "password", "client-key-data"].iter().filter_map(|field| user[field].as_str());
        let build = |multiplexes| {
            client(profile, &user, Dialer(context.host.clone()), multiplexes)
                .map_err(|cause| Error::failed(format!("cannot use the settings for {}: {cause}", profile.server())))
        };
        let secrets = secrets.map(str::to_owned).collect();
        Ok(Self { requests: build(true)?, streams: build(false)?, secrets, expires })
    }

    pub fn has_expired(&self) -> bool {
        self.expires.is_some_and(|expires| expires <= Timestamp::now())
    }
}

fn client(profile: &Profile, user: &Value, dialer: Dialer, multiplexes: bool) -> Result<kube::Client, BoxError> {
    let kubeconfig: Kubeconfig = serde_json::from_value(json!({
        "clusters": [{"name": "it", "cluster": profile.cluster}],
        "users": [{"name": "it", "user": user}],
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "current-context": "it",
    }))?;
    let config = kube::Config::try_from(kubeconfig)?;
    let mut tls = HttpsConnectorBuilder::new().with_tls_config(config.rustls_client_config()?).https_or_http();
    if let Some(name) = &config.tls_server_name {
        tls = tls.with_server_name_resolver(FixedServerNameResolver::new(name.clone().try_into()?));
    }
    let tunnel = tunnel(profile, &config.cluster_url, &dialer)?;
    let transport = tower::service_fn(move |uri: Uri| {
        let (tunnel, dialer) = (tunnel.clone(), dialer.clone());
        async move {
            match tunnel {
                Some(tunnel) => tunnel.oneshot(uri).await.map_err(BoxError::from),
                None => dialer.oneshot(uri).await.map_err(BoxError::from),
            }
        }
    });
    let connector = match multiplexes {
        true => tls.enable_all_versions().wrap_connector(transport),
        false => tls.enable_http1().wrap_connector(transport),
    };
    let http = Client::builder(TokioExecutor::new())
        .timer(TokioTimer::new())
        .http2_keep_alive_interval(Duration::from_secs(10))
        .build::<_, kube::client::Body>(connector);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(http);
    Ok(kube::Client::new(service, config.default_namespace))
}

fn tunnel(profile: &Profile, server: &Uri, dialer: &Dialer) -> Result<Option<Tunnel<Dialer>>, BoxError> {
    let rules =
        Matcher::builder().all(text(&profile.cluster["proxy-url"])).no(profile.no_proxy.clone().unwrap_or_default());
    let Some(proxy) = rules.build_strict()?.intercept(server) else { return Ok(None) };
    if proxy.uri().scheme_str() != Some("http") {
        return Err("only an http:// proxy is supported".into());
    }
    let given = profile.proxy_login.as_ref().map(|login| format!("Basic {}", BASE64_STANDARD.encode(login)).parse());
    let tunnel = Tunnel::new(proxy.uri().clone(), dialer.clone());
    Ok(Some(match given.transpose()?.or_else(|| proxy.basic_auth().cloned()) {
        Some(login) => tunnel.with_auth(login),
        None => tunnel,
    }))
}
