use serde_json::Value;

use super::chart::{Chart, digest};
use super::recovery::recover;
use super::status::{Revision, diffs};
use super::tool::{Connection, Helm, Line, Reply, parse};
use super::values::{Values, secrets};
use crate::cluster::{Cluster, Fault, Identity, Ignored, Settling, explain_unready, missing, settle, text};
use crate::{Context, Module, Note, Outcome, Progress, Result, choices, parameters};

choices! {
    pub enum State { Present = "present", Absent = "absent" }
}

parameters! {
    /// Installs, upgrades or removes a Helm release. It is unchanged only if deployed with the same chart and values.
    ///
    /// Returns `status`, `command`, `stdout` and `stderr`.
    pub struct Release {
        /// The release's name.
        release_name | name: String,
        /// Its namespace.
        release_namespace | namespace: String,
        /// Whether it should be there.
        release_state | state: State = "present",
        /// Whether to create the namespace.
        create_namespace: bool = false,
        /// True waits in the task, and false never. With neither, its objects must be ready by the end of the run.
        wait: Option<bool>,
        /// How long Helm and the wait may take, such as `5m`.
        timeout: Option<String>,
        /// An older name for `timeout`.
        wait_timeout: Option<String>,
        /// Whether to roll back a release that fails.
        atomic: bool = false,
        /// Whether to upgrade even if nothing differs, replacing the objects.
        force: bool = false,
        /// Whether to undo a revision that is stuck in a `pending-` state. Be sure that no other Helm is at work on it.
        recover_pending: bool = false,
        /// Whether to build on the last revision's values.
        reuse_values: bool = false,
        /// Whether to start from the chart's own values. The default is true, unless values are reused.
        reset_values: Option<bool>,
        /// Whether to put the last revision's values over the new chart's.
        reset_then_reuse_values: bool = false,
        /// Whether removing the release also removes its history.
        purge: bool = true,
        /// Has no effect, as a removed release's name can always be used again.
        replace: Ignored<bool>,
        /// Whether to leave out the chart's CRDs.
        skip_crds: bool = false,
        /// Whether to skip checking the values against the chart's schema.
        skip_schema_validation: bool = false,
        /// Whether to take over objects that Helm did not make.
        take_ownership: bool = false,
        /// How many revisions to keep.
        history_max: Option<u64>,
        /// A program (Helm 3) or plugin (Helm 4) that edits the rendered manifests.
        post_renderer: Option<String>,
        /// For Helm 4: whether to apply on the server, as `auto`, `true` or `false`.
        server_side: Option<String>,
        /// For Helm 4: whether to take over fields that others own.
        force_conflicts: bool = false,
    }
    with { chart: Chart, values: Values, connection: Connection }
}

impl Module for Release {
    const NAMES: &'static [&'static str] = &["kubernetes.core.helm", "community.kubernetes.helm"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let helm = Helm::new(&self.connection, Some(&self.release_namespace), context)?;
        self.chart.refresh_repositories(&helm)?;
        let current = Revision::of(&self.release_name, &helm)?;
        let mut hidden: Vec<String> = current.iter().flat_map(|revision| revision.secrets(context)).collect();
        let mut outcome = match self.release_state {
            State::Absent => self.uninstall(&helm, current)?,
            State::Present => self.install(&helm, current, &mut hidden)?,
        };
        outcome.secrets.append(&mut hidden);
        Ok(outcome)
    }

    fn is_risky_to_repeat(&self) -> bool {
        self.release_state == State::Absent
    }
}

impl Release {
    /// A bare number is seconds.
    fn timeout(&self) -> Option<String> {
        let given = self.timeout.as_ref().or(self.wait_timeout.as_ref())?;
        Some(if given.parse::<u64>().is_ok() { format!("{given}s") } else { given.clone() })
    }

    fn uninstall(&self, helm: &Helm<'_>, current: Option<Revision>) -> Result<Outcome> {
        let exists = current.is_some_and(|revision| self.purge || revision.state() != "uninstalled");
        let line = Line::on(&["uninstall"], &[&self.release_name])
            .flag("keep-history", !self.purge)
            .flag("no-hooks", self.chart.disable_hook);
        let line = line.flag("wait", self.wait == Some(true)).option("timeout", self.timeout());
        Ok(if exists && !helm.context.check_mode { helm.run(&line, None)? } else { Reply::default() }.outcome(exists))
    }

    fn install(&self, helm: &Helm<'_>, mut current: Option<Revision>, hidden: &mut Vec<String>) -> Result<Outcome> {
        let context = helm.context;
        let reference = self.chart.reference(context)?;
        let (line, values) = self.values.add_to(self.upgrade_line(&reference), context)?;
        hidden.extend(secrets(&values));
        if let Some(stuck) = current.take_if(|revision| revision.state().starts_with("pending")) {
            if let Some(outcome) = recover(&self.release_name, &stuck, self.recover_pending, helm)? {
                return Ok(outcome);
            }
            current = Revision::of(&self.release_name, helm)?;
        }
        let values = values.to_string();
        // A dry run takes as long as an install. A first one has nothing to be compared with, and leaves its own record.
        let is_first = current.is_none() && !context.check_mode && !context.diff && !self.atomic;
        let dry_run = line.clone().option("dry-run", ["server"]).option("output", ["json"]);
        let rehearsal = if is_first { Reply::default() } else { helm.run(&dry_run, Some(&values))? };
        // A dry run does not install the chart's CRDs, so it cannot know their kinds.
        let needs_own_crds = rehearsal.rc != 0 && rehearsal.stderr.contains("ensure CRDs are installed first");
        if rehearsal.rc != 0 && !needs_own_crds {
            return Ok(Reply { stdout: String::new(), ..rehearsal }.outcome(false));
        } else if needs_own_crds && context.check_mode {
            let notes = vec![Note::Unverified(format!("release {}: {}", self.release_name, rehearsal.stderr.trim()))];
            return Ok(Outcome { notes, ..Outcome::changed(true) });
        }
        let wanted = Revision(if needs_own_crds { Value::Null } else { parse(&rehearsal.stdout)? });
        hidden.extend(wanted.secrets(context));
        let description = digest(&reference, context)?.map(|digest| format!("Chart content {digest}"));
        let is_same = |current: &Revision| {
            // Templates may draw random values, so a rendering that differs proves nothing by itself.
            let has_same_files =
                description.as_ref().is_none_or(|description| current.0["info"]["description"] == **description);
            let renders_same = current.0["manifest"] == wanted.0["manifest"] && current.hooks() == wanted.hooks();
            let has_same_input = current.chart() == wanted.chart() && current.values() == wanted.values();
            current.state() == "deployed" && has_same_input && (has_same_files || renders_same) && !self.force
        };
        let is_change = !current.as_ref().is_some_and(is_same);
        let diffs = if is_change && context.diff && !needs_own_crds {
            diffs(current.as_ref(), &wanted, context)?
        } else {
            Vec::new()
        };
        let mut outcome = if is_change && !context.check_mode {
            (context.watch.progress)(Progress::Waiting(&format!("helm to deploy {}", self.release_name)));
            let reply =
                helm.run(&self.with_real_flags(line.option("description", &description), helm)?, Some(&values))?;
            current = match reply.rc {
                0 => Revision::of(&self.release_name, helm)?,
                _ if wanted.0.is_null() => Revision::of(&self.release_name, helm).ok().flatten(),
                _ => None,
            };
            reply.outcome(true)
        } else {
            current = current.filter(|_| !is_change);
            Reply::default().outcome(is_change)
        };
        let revision = current.as_ref().unwrap_or(&wanted);
        hidden.extend(revision.secrets(context));
        if !outcome.failed {
            outcome.set("status", revision.summary());
        }
        outcome.diffs = diffs;
        if context.check_mode { Ok(outcome) } else { self.verify(helm, revision, outcome) }
    }

    fn upgrade_line(&self, reference: &str) -> Line {
        let reuses = self.reuse_values || self.reset_then_reuse_values;
        self.chart
            .add_to(Line::on(&["upgrade", "--install"], &[&self.release_name, reference]))
            .flag("create-namespace", self.create_namespace)
            .flag("reset-values", self.reset_values.unwrap_or(!reuses))
            .flag("reuse-values", self.reuse_values)
            .flag("reset-then-reuse-values", self.reset_then_reuse_values)
            .flag("skip-crds", self.skip_crds)
            .flag("skip-schema-validation", self.skip_schema_validation)
            .flag("take-ownership", self.take_ownership)
            .option("post-renderer", &self.post_renderer)
            .option("timeout", self.timeout())
    }

    fn with_real_flags(&self, line: Line, helm: &Helm<'_>) -> Result<Line> {
        let line = line.flag("wait", self.wait == Some(true)).option("history-max", self.history_max);
        let differs_by_version = self.atomic || self.force || self.force_conflicts || self.server_side.is_some();
        if !differs_by_version || helm.is_version_3()? {
            return Ok(line.flag("atomic", self.atomic).flag("force", self.force));
        }
        // Helm 4 replaces objects only when it does not apply on the server.
        let server_side = self.server_side.as_deref().map(str::to_lowercase).or(self.force.then(|| "false".to_owned()));
        let line = line.flag("rollback-on-failure", self.atomic).flag("force-replace", self.force);
        Ok(line.flag("force-conflicts", self.force_conflicts).option("server-side", server_side))
    }

    /// Has the release's objects judged, or if Helm failed, adds what is wrong with them.
    fn verify(&self, helm: &Helm<'_>, revision: &Revision, mut outcome: Outcome) -> Result<Outcome> {
        let unread = |origin| outcome.notes.push(Note::Unverified(format!("{origin}: its YAML cannot be read")));
        let mut objects = revision.objects(helm.context, unread);
        for metadata in objects.iter_mut().filter_map(|object| object.get_mut("metadata")?.as_object_mut()) {
            if metadata.get("namespace").is_none_or(|namespace| text(namespace).is_empty()) {
                metadata.insert("namespace".to_owned(), self.release_namespace.as_str().into());
            }
        }
        let seconds = self.timeout().and_then(|it| it.parse::<jiff::SignedDuration>().ok()?.as_secs().try_into().ok());
        let how = Settling { wait: self.wait, seconds: seconds.or(self.wait.map(|_| 300)), condition: None };
        let cluster = Cluster::open(&helm.access, helm.context)?;
        cluster.run(async {
            let failure = if outcome.failed {
                let own = outcome.text("msg").unwrap_or_default().to_owned();
                Some([vec![own], explain_unready(&cluster, objects).await].concat().join("\n"))
            } else {
                let mut written = Vec::new();
                for mut object in objects {
                    match cluster.place(&mut object).await {
                        Err(fault @ Fault::UnknownKind { .. }) => cluster.note(Note::Unverified(fault.to_string())),
                        placed => written.push(placed.map(|_| Identity::of(&object))?),
                    }
                }
                let judges = self.wait != Some(false) && helm.context.strict;
                let lost = if judges { self.drop_missing(&cluster, &mut written).await? } else { None };
                match lost {
                    None => settle(&cluster, &written, how).await?.and_then(|waited| waited.failure),
                    lost => lost,
                }
            };
            outcome.failed = failure.is_some();
            outcome.fields.extend(failure.map(|failure| ("msg".to_owned(), failure.into())));
            Ok(outcome)
        })
    }

    /// Helm's record outlives its objects. A Job or Pod may clean up after itself, but a lost workload is a failure.
    async fn drop_missing(&self, cluster: &Cluster<'_>, objects: &mut Vec<Identity>) -> Result<Option<String>, Fault> {
        let (gone, mut lost) = (missing(cluster, objects).await?, Vec::new());
        for object in objects.extract_if(.., |object| gone.contains(&object.key())) {
            let line = format!("{object} is in release {}, but not in the cluster", self.release_name);
            match &*object.kind {
                "Job" | "Pod" => {}
                "Deployment" | "StatefulSet" | "DaemonSet" => lost.push(line),
                _ => cluster.note(Note::Unverified(line)),
            }
        }
        Ok((!lost.is_empty()).then(|| format!("{}\n`force: true` deploys the release again", lost.join("\n"))))
    }
}
