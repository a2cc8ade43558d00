//! Requests, with bounded retries.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use hyper::{Method, Request, Response, header};
use kube::client::Body;
use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::link::Link;
use super::{Answer, Cluster, Fault, plugin};
use crate::Progress;

/// Longer than the server lets a write and its webhooks take.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(40);
const BODY_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a request is retried.
const PATIENCE: Duration = Duration::from_secs(45);
/// The same for a server that has not yet answered in this run, whose address may just be wrong.
const FIRST_PATIENCE: Duration = Duration::from_secs(8);
const CONCURRENT_REQUESTS: usize = 24;

/// The results of `work`, in order, with a bounded number under way at once.
pub async fn overlapped<T>(work: impl IntoIterator<Item = impl Future<Output = T>>) -> Vec<T> {
    stream::iter(work).buffered(CONCURRENT_REQUESTS).collect().await
}

#[derive(Debug, Clone)]
pub struct Call {
    method: Method,
    target: String,
    content_type: &'static str,
    body: Vec<u8>,
}

impl Call {
    pub const APPLY: &'static str = "application/apply-patch+yaml";
    pub const MERGE: &'static str = "application/merge-patch+json";
    pub const STRATEGIC_MERGE: &'static str = "application/strategic-merge-patch+json";
    pub const JSON_PATCH: &'static str = "application/json-patch+json";

    pub fn get(path: impl Into<String>) -> Self {
        Self { method: Method::GET, target: path.into(), content_type: "application/json", body: Vec::new() }
    }

    pub fn with_body(method: Method, path: impl Into<String>, body: &Value) -> Self {
        Self { method, body: body.to_string().into_bytes(), ..Self::get(path) }
    }

    pub fn patch(path: impl Into<String>, content_type: &'static str, body: &Value) -> Self {
        Self { content_type, ..Self::with_body(Method::PATCH, path, body) }
    }

    /// Adds to the query, unless the value is empty.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        if !value.is_empty() {
            self.target.push(if self.target.contains('?') { '&' } else { '?' });
            self.target.extend([name, "="].into_iter().chain(form_urlencoded::byte_serialize(value.as_bytes())));
        }
        self
    }

    pub fn dry_run(self, is_dry: bool) -> Self {
        self.query("dryRun", if is_dry { "All" } else { "" })
    }
}

impl Cluster<'_> {
    pub async fn send(&self, call: &Call) -> Answer<Value> {
        let body = self.send_for_bytes(call).await?;
        serde_json::from_slice(&body)
            .map_err(|cause| Fault::failed(format!("the answer of {} is not JSON: {cause}", self.profile.server())))
    }

    /// `None` if it is not found.
    pub async fn get(&self, path: impl Into<String>) -> Answer<Option<Value>> {
        match self.send(&Call::get(path)).await {
            Err(fault) if fault.code() == 404 => Ok(None),
            answer => answer.map(Some),
        }
    }

    pub async fn send_for_bytes(&self, call: &Call) -> Answer<Vec<u8>> {
        let (start, mut pause, mut shown) = (Instant::now(), Duration::from_millis(50), String::new());
        loop {
            let fault = match self.send_once(call).await {
                Err(fault) if fault.is_transient() => fault,
                answer => return answer,
            };
            let delay = if let Fault::Refused { retry_after: Some(asked), .. } = fault { asked } else { pause };
            let patience = if self.server.has_answered.load(Ordering::Relaxed) { PATIENCE } else { FIRST_PATIENCE };
            if start.elapsed().saturating_add(delay) > patience {
                return Err(fault);
            }
            let state = format!("trying again: {fault}");
            if state != shown {
                (self.context.watch.progress)(Progress::Waiting(&state));
                shown = state;
            }
            sleep(delay).await;
            pause = (pause * 2).min(Duration::from_secs(1));
        }
    }

    pub async fn send_once(&self, call: &Call) -> Answer<Vec<u8>> {
        self.read(self.begin(call, false).await?).await
    }

    /// The body of a successful answer, still to be read.
    pub async fn begin(&self, call: &Call, is_stream: bool) -> Answer<Body> {
        let link = self.link()?;
        let mut response = self.exchange(&link, call, is_stream).await?;
        if response.status() == 401 && plugin::is_renewable(&self.profile) {
            self.discard(&link);
            response = self.exchange(&*self.link()?, call, is_stream).await?;
        }
        self.server.has_answered.store(true, Ordering::Relaxed);
        let (head, body) = response.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        let retry_after = head.headers.get(header::RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse().ok());
        Err(Fault::refusal(head.status.as_u16(), &self.read(body).await?, retry_after.map(Duration::from_secs)))
    }

    async fn exchange(&self, link: &Link, call: &Call, is_stream: bool) -> Answer<Response<Body>> {
        let request = Request::builder()
            .method(&call.method)
            .uri(&call.target)
            .header(header::CONTENT_TYPE, call.content_type)
            .header(header::USER_AGENT, concat!("strictplay/", env!("CARGO_PKG_VERSION")))
            .body(Body::from(call.body.clone()))
            .map_err(|cause| Fault::failed(format!("cannot ask for {}: {cause}", call.target)))?;
        let client = if is_stream { &link.streams } else { &link.requests };
        timeout(ANSWER_TIMEOUT, client.send(request))
            .await
            .map_err(|late| self.lost(&late))?
            .map_err(|it| self.lost(&it))
    }

    async fn read(&self, body: Body) -> Answer<Vec<u8>> {
        let bytes = timeout(BODY_TIMEOUT, body.collect_bytes()).await.map_err(|late| self.lost(&late))?;
        Ok(bytes.map_err(|cause| self.lost(&cause))?.into())
    }

    pub fn lost(&self, error: &dyn std::error::Error) -> Fault {
        let cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string();
        let message = format!("no answer from the API server at {}: {cause}", self.profile.server());
        if cause.contains("certificate") { Fault::failed(message) } else { Fault::Lost(message) }
    }
}
