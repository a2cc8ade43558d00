use serde_json::{Value, json};

use super::command_line::CommandLine;
use super::secrets::{secret_values, with_decoded};
use crate::commands::{report, split_command};
use crate::host::{Exit, Process};
use crate::parameter::python_text;
use crate::{Context, Diff, Error, Module, Outcome, RenderOptions, Result, parameters};

parameters! {
    /// One call of a cluster's command-line tool.
    pub struct Call {
        /// The arguments, as a line or a list. With a manifest, the default is `apply`.
        cmd | args | argv: Option<Value>,
        /// The kubeconfig file, on the host.
        kubeconfig: Option<String>,
        /// The kubeconfig's context to use.
        context: Option<String>,
        /// The namespace.
        namespace: Option<String>,
        /// A manifest, as text, a map or a list of maps. It is passed as `-f -`.
        definition | manifest: Option<Value>,
        /// A manifest in a file on the controller, looked for in `files`.
        src: Option<String>,
        /// A manifest in a template, looked for in `templates`.
        template: Option<String>,
        /// Text for the tool to read.
        stdin: Option<String>,
        /// The folder to run the tool in.
        chdir: Option<String>,
        /// The path of the tool, if it is not on `PATH`.
        executable: Option<String>,
    }
}

parameters! {
    /// Runs `kubectl`, and reads from its output whether anything changed.
    ///
    /// Returns `cmd`, `rc`, `stdout` and `stderr`. Output that is JSON is also parsed into `result` and `json`.
    pub struct Kubectl {}
    with { call: Call }
}

parameters! {
    /// Runs OpenShift's `oc`, as the `kubectl` module runs `kubectl`.
    pub struct Oc {}
    with { call: Call }
}

impl Module for Kubectl {
    const NAMES: &'static [&'static str] = &["strictplay.builtin.kubectl"];
    const FREE_FORM: Option<&'static str> = Some("cmd");

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        self.call.run("kubectl", context)
    }

    fn is_risky_to_repeat(&self) -> bool {
        self.call.is_risky_to_repeat()
    }
}

impl Module for Oc {
    const NAMES: &'static [&'static str] = &["strictplay.builtin.oc"];
    const FREE_FORM: Option<&'static str> = Some("cmd");

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        self.call.run("oc", context)
    }

    fn is_risky_to_repeat(&self) -> bool {
        self.call.is_risky_to_repeat()
    }
}

impl Call {
    fn is_risky_to_repeat(&self) -> bool {
        self.given_line(false).is_ok_and(|line| !line.only_reads() && !matches!(line.verb(), "" | "apply"))
    }

    fn run(&self, tool: &str, context: &Context<'_>) -> Result<Outcome> {
        let input = self.input(context)?;
        let line = self.full_line(input.is_some(), context)?;
        let program = context.expand(self.executable.as_deref().unwrap_or(tool))?;
        let directory = self.chdir.as_deref().map(|directory| context.expand(directory)).transpose()?;
        let start = |line: &CommandLine, watch| {
            let argv = [std::slice::from_ref(&program), &line.0].concat();
            let (directory, stdin) = (directory.as_deref(), input.as_deref().map(str::as_bytes));
            context.host.run(&Process { argv: &argv, environment: context.environment, directory, stdin }, watch)
        };
        let quiet = context.watch.silent();
        // These forms of `apply` print the same whether or not they change anything.
        let is_mute = line.has(&["--server-side", "-o", "--output"])
            || input.as_ref().is_some_and(|text| text.contains("stringData"));
        let is_previewed = line.verb() == "apply" && !line.only_reads() && (context.diff || is_mute);
        let preview = is_previewed.then(|| start(&line.as_diff(), &quiet)).transpose()?;
        let mut actual = line.clone();
        if context.check_mode && !line.only_reads() {
            if !line.can_rehearse() {
                return Ok(Outcome::skipped(format!("`{tool} {}` has no dry run for check mode", line.verb())));
            }
            actual.add("--dry-run=server");
        }
        // What may hold a Secret is not shown live, as it is not yet known what to mask.
        let shows_secrets = line.0.iter().any(|word| word.to_lowercase().contains("secret"));
        let is_sensitive = shows_secrets || input.as_ref().is_some_and(|text| text.contains("Secret"));
        let mut outcome = report(start(&actual, if is_sensitive { &quiet } else { &context.watch })?, true, context);
        let stdout = outcome.text("stdout").unwrap_or_default().to_owned();
        outcome.changed = match &preview {
            Some(Exit { rc: rc @ (0 | 1), .. }) if is_mute => *rc == 1,
            _ => line.reports_change(&stdout),
        };
        outcome.diffs.extend(preview.filter(|_| context.diff).iter().flat_map(|preview| diffs(&preview.stdout)));
        outcome.secrets = secrets(&line, input.as_deref(), &stdout, context);
        if let Some(parsed) =
            serde_json::from_str::<Value>(&stdout).ok().filter(|json| json.is_object() || json.is_array())
        {
            outcome = outcome.with("json", parsed.clone()).with("result", parsed);
        }
        actual.0.insert(0, program);
        Ok(outcome.with("cmd", actual.0))
    }

    fn given_line(&self, strict: bool) -> Result<CommandLine> {
        Ok(CommandLine(match &self.cmd {
            Some(Value::Array(words)) => words.iter().cloned().map(python_text).collect(),
            Some(Value::String(line)) => split_command(line, strict)?,
            Some(_) => return Err(Error::usage("the arguments must be a line or a list")),
            None => Vec::new(),
        }))
    }

    fn full_line(&self, has_input: bool, context: &Context<'_>) -> Result<CommandLine> {
        let mut line = self.given_line(context.strict)?;
        match line.verb() {
            "" if has_input => line.0.insert(0, "apply".to_owned()),
            "" if line.0.is_empty() => return Err(Error::usage("give the tool's arguments, or a manifest to apply")),
            _ => {}
        }
        let is_manifest = has_input && (self.stdin.is_none() || line.positionals().len() == 1);
        if is_manifest && !line.has(&["-f", "--filename", "-k", "--kustomize"]) {
            line.add("--filename=-");
        } else if has_input
            && self.stdin.is_none()
            && !line.0.iter().any(|word| word == "-" || word.ends_with("=-") || word == "-f-")
        {
            return Err(Error::usage("the arguments name a file, so the manifest would not be read; add `-f -`"));
        }
        let kubeconfig = self.kubeconfig.as_deref().map(|path| context.expand(path)).transpose()?;
        for (flag, value) in [("kubeconfig", &kubeconfig), ("context", &self.context), ("namespace", &self.namespace)] {
            if let Some(value) = value.as_ref().filter(|value| !value.is_empty()) {
                line.add(format!("--{flag}={value}"));
            }
        }
        Ok(line)
    }

    fn input(&self, context: &Context<'_>) -> Result<Option<String>> {
        Ok(Some(match (&self.definition, &self.src, &self.template, &self.stdin) {
            (None, None, None, None) => return Ok(None),
            (Some(Value::Array(items)), None, None, None) => {
                json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
            }
            (Some(Value::String(text)), None, None, None) | (None, None, None, Some(text)) => text.clone(),
            (Some(object), None, None, None) => object.to_string(),
            (None, Some(src), None, None) => {
                let path = context.controller.find_source("files", src)?;
                std::fs::read_to_string(&path).map_err(|cause| Error::io("read", path.display(), &cause))?
            }
            (None, None, Some(template), None) => context.controller.render(template, &RenderOptions::default())?.text,
            _ => return Err(Error::usage("give only one of `definition`, `src`, `template` and `stdin`")),
        }))
    }
}

/// The Secret data in what the tool was given and in what it printed.
fn secrets(line: &CommandLine, input: Option<&str>, stdout: &str, context: &Context<'_>) -> Vec<String> {
    let texts = input.into_iter().chain([stdout]).filter(|text| text.contains("Secret"));
    // The tool itself reports a manifest that is not YAML.
    let documents = texts.filter_map(|text| context.controller.parse_yaml(text, "the manifest").ok()).flatten();
    let mut secrets: Vec<String> = documents.flat_map(|document| secret_values(&document.value)).collect();
    let positionals = line.positionals();
    if positionals.get(1).is_some_and(|kind| matches!(kind.split('/').next(), Some("secret" | "secrets"))) {
        let words = line.0.iter().zip(std::iter::once("").chain(line.0.iter().map(String::as_str)));
        let literals = words.filter_map(|(word, previous)| {
            word.strip_prefix("--from-literal=").or((previous == "--from-literal").then_some(word))
        });
        secrets.extend(literals.filter_map(|pair| Some(pair.split_once('=')?.1.to_owned())));
        if line.verb() == "get" && line.0.iter().any(|word| word.contains(".data")) {
            let values: Vec<String> = serde_json::from_str::<crate::Fields>(stdout)
                .map_or_else(|_| vec![stdout.to_owned()], |data| data.into_values().map(python_text).collect());
            secrets.extend(values.iter().flat_map(|value| with_decoded(value)));
        }
    }
    secrets
}

/// The two sides of each object in a unified diff.
fn diffs(unified: &[u8]) -> Vec<Diff> {
    let mut diffs: Vec<Diff> = Vec::new();
    for line in String::from_utf8_lossy(unified).split_inclusive('\n').filter(|line| !line.starts_with("--- /")) {
        if let Some(path) = line.strip_prefix("+++ /").and_then(|rest| rest.split_whitespace().next()) {
            diffs.push(Diff {
                subject: crate::paths::file_name(path).to_owned(),
                before: String::new(),
                after: String::new(),
            });
        } else if let Some(diff) = diffs.last_mut() {
            diff.before += line.strip_prefix([' ', '-']).unwrap_or_default();
            diff.after += line.strip_prefix([' ', '+']).unwrap_or_default();
        }
    }
    diffs
}
