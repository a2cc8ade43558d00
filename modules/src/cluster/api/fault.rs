use std::time::Duration;

use serde_json::Value;

use crate::Error;
use crate::cluster::object::{items, text};

pub type Answer<T> = Result<T, Fault>;

/// Why work on a cluster did not succeed.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Fault {
    #[error("{message}")]
    Refused { code: u16, reason: String, message: String, retry_after: Option<Duration> },
    /// No answer came. The request may have been carried out.
    #[error("{0}")]
    Lost(String),
    #[error("the cluster has no kind {kind} in {api_version}")]
    UnknownKind { api_version: String, kind: String },
    #[error(transparent)]
    Other(#[from] Error),
}

impl Fault {
    pub fn failed(message: impl Into<String>) -> Self {
        Self::Other(Error::failed(message))
    }

    /// From a response's body, which is usually a `Status`.
    pub fn refusal(code: u16, body: &[u8], retry_after: Option<Duration>) -> Self {
        let status: Value = serde_json::from_slice(body).unwrap_or_default();
        let mut message = match status["message"].as_str() {
            Some(message) => without_echo(message).to_owned(),
            None => format!("HTTP {code}: {:.300}", String::from_utf8_lossy(body).trim()),
        };
        for cause in items(&status["details"]["causes"]).iter().filter(|cause| cause["reason"] == "DisruptionBudget") {
            message = format!("{message} {}", text(&cause["message"]));
        }
        if code == 401 {
            message = format!("the cluster did not accept the credentials: {message}");
        } else if message.starts_with("Apply failed with") {
            message += "; `force_conflicts: true` takes such fields over";
        }
        Self::Refused { code, reason: text(&status["reason"]).to_owned(), message, retry_after }
    }

    /// The HTTP status, or 0.
    pub fn code(&self) -> u16 {
        if let Self::Refused { code, .. } = self { *code } else { 0 }
    }

    pub fn says(&self, words: &str) -> bool {
        matches!(self, Self::Refused { message, .. } if message.contains(words))
    }

    /// Whether the same request may well succeed later.
    pub fn is_transient(&self) -> bool {
        match self.code() {
            // Server-side apply reports a malformed object as the server's own error.
            500 if self.says("failed to create typed") || self.says("cannot unmarshal") => false,
            500 if self.says("resourceVersion should not be set") => false,
            429 => !self.says("disruption budget"),
            500 | 502..=504 => true,
            // A new namespace gets this account a moment later.
            403 => self.says("serviceaccount \"default\" not found"),
            _ => matches!(self, Self::Lost(_)),
        }
    }

    /// Whether the object has a field that its kind lacks, or one of the wrong type.
    pub fn is_malformed(&self) -> bool {
        ["strict decoding error", "cannot unmarshal", "field not declared"].iter().any(|words| self.says(words))
    }

    /// Whether someone else wrote the object first. A conflict over a field's owner is not that.
    pub fn is_race(&self) -> bool {
        self.code() == 409 && !self.says("Apply failed with")
    }
}

/// The refusal of a patch quotes the whole patched object before its cause.
fn without_echo(message: &str) -> &str {
    let echo = message.split_once("patch: Invalid value: ").map(|(_, echo)| echo);
    let cause = echo.and_then(|echo| echo.rsplit_once("}\": ").or_else(|| echo.rsplit_once("]\": ")));
    cause.map_or(message, |(_, cause)| cause)
}
