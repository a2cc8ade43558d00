//! Modules that talk to a Kubernetes API server.
//!
//! Their work is `async` only so that requests overlap: it runs on the task's own thread, inside [`Cluster::run`].

mod api;
mod field_path;
mod manifest;
mod object;
mod parameter_types;
mod readiness;
mod tasks;
mod waiting;
mod write;

pub(crate) use api::{Access, Cluster, Fault};
pub(crate) use field_path::FieldPath;
pub(crate) use manifest::flatten;
pub(crate) use object::{Identity, diff, items, text};
pub(crate) use parameter_types::{Ignored, nested, nested_parameters};
pub use tasks::MODULES;
pub(crate) use waiting::{Settling, explain_unready, missing, settle};
