use std::io;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a module has no outcome to report.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// The playbook is wrong. `ignore_errors` and `failed_when` do not excuse it.
    #[error("{message}")]
    Usage { message: String, hint: Option<String> },
    /// The work failed.
    #[error("{0}")]
    Failed(String),
    /// The host could not be reached, or the connection was lost.
    #[error("{0}")]
    Unreachable(String),
    #[error("the task ran out of time")]
    TimedOut,
    #[error("the task was interrupted")]
    Interrupted,
}

impl Error {
    pub fn usage(message: impl Into<String>) -> Self {
        Self::Usage { message: message.into(), hint: None }
    }

    pub fn usage_with_hint(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Usage { message: message.into(), hint: Some(hint.into()) }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::Failed(message.into())
    }

    /// A failed system call, as "cannot `action` `subject`: cause".
    pub fn io(action: &str, subject: impl std::fmt::Display, cause: &io::Error) -> Self {
        Self::Failed(format!("cannot {action} {subject}: {cause}"))
    }
}
