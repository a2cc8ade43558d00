//! The parameters that pick objects to read.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::cluster::FieldPath;
use crate::cluster::api::{Answer, Cluster, Fault};
use crate::cluster::waiting::Selection;
use crate::{Error, Note, Progress, Result, parameters};

parameters! {
    /// Which objects to read.
    pub struct Query {
        /// The API group and version, such as `apps/v1`.
        api_version | api | version: String = "v1",
        /// The kind, or its plural or short name.
        kind: String,
        /// One object's name.
        name: Option<String>,
        /// The namespace. Without one, all are searched.
        namespace: Option<String>,
        /// Selectors that the labels must all meet.
        label_selectors: Vec<String> = [],
        /// Selectors that the fields must all meet.
        field_selectors: Vec<String> = [],
    }
}

impl Query {
    pub async fn selection(&self, cluster: &Cluster<'_>) -> Answer<Selection> {
        Ok(Selection {
            names: self.name.iter().filter(|name| !name.is_empty()).cloned().collect(),
            labels: self.label_selectors.join(","),
            fields: self.field_selectors.join(","),
            ..Selection::all(cluster.resource(&self.api_version, &self.kind).await?, self.namespace.as_deref())
        })
    }

    /// Waits for the kind itself, which an operator may be about to define. Also returns the time that is left.
    pub async fn awaited_selection(&self, cluster: &Cluster<'_>, timeout: Duration) -> Answer<(Selection, Duration)> {
        let (start, mut left) = (Instant::now(), timeout);
        loop {
            match self.selection(cluster).await {
                Err(fault @ Fault::UnknownKind { .. }) if !left.is_zero() => {
                    (cluster.context.watch.progress)(Progress::Waiting(&fault.to_string()));
                    tokio::time::sleep(left.min(Duration::from_millis(500))).await;
                    left = timeout.saturating_sub(start.elapsed());
                }
                answer => return Ok((answer?, left)),
            }
        }
    }
}

/// An object as a task returns it.
pub fn presented(cluster: &Cluster<'_>, mut object: Value, hidden: &[FieldPath]) -> Value {
    cluster.conceal(&object);
    hidden.iter().for_each(|path| path.remove(&mut object));
    object
}

/// To the server, a blank selector matches everything. Before a write, it is more likely an empty variable.
pub fn refuse_blank(selectors: &[String]) -> Result<()> {
    if selectors.iter().any(|selector| selector.trim().is_empty()) {
        return Err(Error::usage("parameter `label_selectors`: an empty selector would match every object"));
    }
    Ok(())
}

/// In check mode, an earlier task may have been going to make the object that this one changes.
pub fn assume_change(cluster: &Cluster<'_>, missing: impl std::fmt::Display) {
    cluster.note(Note::Unverified(format!("no dry run is possible yet: {missing}")));
    cluster.report(|findings| findings.changed = true);
}
