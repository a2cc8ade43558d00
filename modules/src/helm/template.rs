use super::chart::Chart;
use super::status::objects;
use super::tool::{Connection, Helm, Line};
use super::values::{Values, secrets};
use crate::kubernetes::secret_values;
use crate::{Context, Module, Outcome, Result, parameters};

parameters! {
    /// Renders a Helm chart, without a cluster.
    ///
    /// Returns `stdout`, `stderr` and `command`.
    pub struct Template {
        /// The path of `helm`, if it is not on `PATH`.
        binary_path: Option<String>,
        /// The release's name.
        release_name | name: String = "release-name",
        /// The release's namespace.
        release_namespace: Option<String>,
        /// Whether to include the chart's CRDs.
        include_crds: bool = false,
        /// Renders only these templates.
        show_only: Vec<String> = [],
        /// A folder on the host to write the files to, in place of `stdout`.
        output_dir: Option<String>,
    }
    with { chart: Chart, values: Values }
}

impl Module for Template {
    const NAMES: &'static [&'static str] = &["kubernetes.core.helm_template", "community.kubernetes.helm_template"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let connection = Connection { binary_path: self.binary_path, ..Connection::default() };
        let helm = Helm::new(&connection, self.release_namespace.as_deref(), context)?;
        self.chart.refresh_repositories(&helm)?;
        let folder = self.output_dir.as_deref().map(|folder| context.expand(folder)).transpose()?;
        let line = (self.chart.add_to(Line::on(&["template"], &[&self.release_name, &self.chart.reference(context)?])))
            .flag("include-crds", self.include_crds)
            .option("show-only", &self.show_only)
            .option("output-dir", folder.as_ref().filter(|_| !context.check_mode));
        let (line, values) = self.values.add_to(line, context)?;
        let reply = helm.run(&line, Some(&values.to_string()))?;
        let secrets =
            objects(&reply.stdout, context, drop).iter().flat_map(secret_values).chain(secrets(&values)).collect();
        Ok(Outcome { secrets, ..reply.outcome(folder.is_some()) })
    }
}
