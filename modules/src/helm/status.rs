//! What Helm knows of a release.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::tool::{Helm, Line, parse};
use super::values::secrets;
use crate::cluster::{Identity, diff, flatten, items, text};
use crate::kubernetes::secret_values;
use crate::{Context, Diff, Result};

/// A revision, as Helm prints it in JSON.
#[derive(Debug, Clone)]
pub struct Revision(pub Value);

impl Revision {
    /// The latest, whatever its state.
    pub fn of(name: &str, helm: &Helm<'_>) -> Result<Option<Self>> {
        let reply = helm.run(&Line::on(&["status", "--output=json"], &[name]), None)?;
        if reply.rc != 0 && reply.stderr.contains("release: not found") {
            return Ok(None);
        }
        let mut revision = parse(&reply.succeeded()?)?;
        // `status` leaves out the chart.
        let history = helm.json(Line::on(&["history", "--max=1"], &[name]))?;
        if let (Some(fields), Some(latest)) = (revision.as_object_mut(), items(&history).last()) {
            fields.insert("listing".to_owned(), latest.clone());
        }
        Ok(Some(Self(revision)))
    }

    pub fn state(&self) -> &str {
        text(&self.0["info"]["status"])
    }

    /// Such as `web-1.0.0`.
    pub fn chart(&self) -> String {
        let metadata = &self.0["chart"]["metadata"];
        let own = || format!("{}-{}", text(&metadata["name"]), text(&metadata["version"]));
        self.0["listing"]["chart"].as_str().map_or_else(own, str::to_owned)
    }

    pub fn values(&self) -> Value {
        self.0.get("config").filter(|values| values.is_object()).cloned().unwrap_or_else(|| json!({}))
    }

    pub fn hooks(&self) -> String {
        items(&self.0["hooks"]).iter().map(|hook| format!("---\n{}\n", text(&hook["manifest"]))).collect()
    }

    /// Helm accepts repeated keys, so a document that cannot be read here is passed to `unread`.
    pub fn objects(&self, context: &Context<'_>, unread: impl FnMut(String)) -> Vec<Value> {
        objects(text(&self.0["manifest"]), context, unread)
    }

    pub fn secrets(&self, context: &Context<'_>) -> Vec<String> {
        let objects = [self.objects(context, drop), objects(&self.hooks(), context, drop)].concat();
        objects.iter().flat_map(secret_values).chain(secrets(&self.0["config"])).collect()
    }

    /// The `status` that the modules return.
    pub fn summary(&self) -> Value {
        let app_version = self.0["listing"].get("app_version").unwrap_or(&self.0["chart"]["metadata"]["appVersion"]);
        json!({
            "name": self.0["name"],
            "namespace": self.0["namespace"],
            "revision": self.0["version"].to_string(),
            "updated": self.0["info"]["last_deployed"],
            "status": self.state(),
            "chart": self.chart(),
            "app_version": text(app_version),
            "values": self.values(),
            "release_values": self.values(),
        })
    }
}

pub fn objects(manifest: &str, context: &Context<'_>, mut unread: impl FnMut(String)) -> Vec<Value> {
    let documents = manifest.split("\n---\n").flat_map(|document| {
        let origin = document.lines().find_map(|line| line.strip_prefix("# Source: ")).unwrap_or("the chart");
        context.controller.parse_yaml(document, origin).map_err(|_| unread(origin.to_owned())).unwrap_or_default()
    });
    documents.flat_map(|document| flatten(document.value)).filter(Value::is_object).collect()
}

pub fn diffs(current: Option<&Revision>, wanted: &Revision, context: &Context<'_>) -> Result<Vec<Diff>> {
    let old = current.filter(|it| it.state() != "uninstalled").map(|it| it.objects(context, drop)).unwrap_or_default();
    let mut old: IndexMap<String, Value> =
        old.into_iter().map(|object| (Identity::of(&object).key(), object)).collect();
    let kept = wanted
        .objects(context, drop)
        .into_iter()
        .map(|new| (old.swap_remove(&Identity::of(&new).key()).unwrap_or_default(), new));
    let mut pairs: Vec<(Value, Value)> = kept.collect();
    pairs.extend(old.into_values().map(|old| (old, Value::Null)));
    pairs.iter().filter(|(old, new)| old != new).map(|(old, new)| diff(old, new, context)).collect()
}
