use super::status::{Revision, objects};
use super::tool::{Connection, Helm, Line};
use super::values::secrets;
use crate::cluster::text;
use crate::{Context, Module, Outcome, Result, parameters};

parameters! {
    /// Describes a Helm release.
    ///
    /// Returns `status`, if there is such a release.
    pub struct Info {
        /// The release's name.
        release_name | name: String,
        /// Its namespace.
        release_namespace | namespace: String,
        /// The states in which it counts as there, such as `pending` or `all`. The default is `deployed` and `failed`.
        release_state: Vec<String> = [],
        /// Whether the values include the chart's own.
        get_all_values: bool = false,
    }
    with { connection: Connection }
}

impl Module for Info {
    const NAMES: &'static [&'static str] = &["kubernetes.core.helm_info", "community.kubernetes.helm_info"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let helm = Helm::new(&self.connection, Some(&self.release_namespace), context)?;
        let counts = |revision: &Revision| match &self.release_state[..] {
            [] => matches!(revision.state(), "deployed" | "failed"),
            states => states.iter().any(|state| state == "all" || revision.state().starts_with(state)),
        };
        let Some(revision) = Revision::of(&self.release_name, &helm)?.filter(counts) else {
            return Ok(Outcome::unchanged());
        };
        let mut status = revision.summary();
        if self.get_all_values {
            status["values"] = helm.json(Line::on(&["get", "values", "--all"], &[&self.release_name]))?;
            status["release_values"] = status["values"].clone();
        }
        status["manifest"] = revision.objects(context, drop).into();
        status["hooks"] = objects(&revision.hooks(), context, drop).into();
        status["notes"] = text(&revision.0["info"]["notes"]).into();
        let secrets = [revision.secrets(context), secrets(&status["values"])].concat();
        Ok(Outcome { secrets, ..Outcome::unchanged() }.with("status", status))
    }
}
