//! Runs `helm`. Credentials reach it through its environment.

use serde_json::Value;

use crate::cluster::Access;
use crate::host::{Exit, Process};
use crate::parameter::Secret;
use crate::{Context, Error, Outcome, Result, parameters, paths, quote};

parameters! {
    /// Which Helm to run, and how it reaches the cluster.
    #[derive(Default)]
    pub struct Connection {
        /// The path of `helm`, if it is not on `PATH`.
        binary_path: Option<String>,
        /// A kubeconfig file on the host, or its content as a map.
        kubeconfig | kubeconfig_path: Option<Value>,
        /// The kubeconfig's context to use.
        context | kube_context: Option<String>,
        /// The API server's URL.
        host: Option<String>,
        /// A bearer token.
        api_key: Option<Secret>,
        /// The file of the certificate authority that signed the server's certificate.
        ca_cert | ssl_ca_cert: Option<String>,
        /// Whether to check the server's certificate.
        validate_certs | verify_ssl: Option<bool>,
    }
}

/// The words after `helm`.
#[derive(Debug, Clone)]
pub struct Line(Vec<String>);

impl Line {
    pub fn new(words: &[&str]) -> Self {
        Self(words.iter().map(|word| (*word).to_owned()).collect())
    }

    /// A command on a release, chart or repository, whose names are never taken for flags.
    pub fn on(command: &[&str], subjects: &[&str]) -> Self {
        Self::new(&[command, &["--"], subjects].concat())
    }

    pub fn flag(mut self, name: &str, is_set: bool) -> Self {
        let end = self.0.iter().position(|word| word == "--").unwrap_or(self.0.len());
        self.0.splice(end..end, is_set.then(|| format!("--{name}")));
        self
    }

    pub fn option(self, name: &str, values: impl IntoIterator<Item = impl std::fmt::Display>) -> Self {
        values
            .into_iter()
            .fold(self, |line, value| line.flag(&format!("{name}={value}"), !value.to_string().is_empty()))
    }
}

pub struct Helm<'a> {
    pub context: &'a Context<'a>,
    pub access: Access,
    program: String,
    environment: Vec<(String, String)>,
    /// A kubeconfig that was given as a map.
    temporary: Option<String>,
}

impl<'a> Helm<'a> {
    pub fn new(connection: &Connection, namespace: Option<&str>, context: &'a Context<'a>) -> Result<Self> {
        let Connection { binary_path, kubeconfig, context: kube_context, host, api_key, ca_cert, validate_certs } =
            connection;
        let mut access = Access {
            kubeconfig: kubeconfig.clone(),
            context: kube_context.clone(),
            host: host.clone(),
            api_key: api_key.clone(),
            ca_cert: ca_cert.clone(),
            validate_certs: *validate_certs,
            ..Access::default()
        }
        .completed(context)?;
        // What steers Helm must steer the verification of its objects too.
        access.context = access.context.or(context.variable("HELM_KUBECONTEXT")?);
        access.host = access.host.or(context.variable("HELM_KUBEAPISERVER")?);
        access.api_key = access.api_key.or(context.variable("HELM_KUBETOKEN")?.map(Secret));
        access.ca_cert = access.ca_cert.or(context.variable("HELM_KUBECAFILE")?);
        let program = context.expand(binary_path.as_deref().unwrap_or("helm"))?;
        let mut helm = Self { context, access, program, environment: context.environment.to_vec(), temporary: None };
        let kubeconfig = match &helm.access.kubeconfig {
            Some(Value::String(path)) => Some(context.expand(path)?),
            Some(content) => {
                let path = paths::join(&context.temporary_folder()?, &format!("strictplay-{}", paths::random_name()));
                context.write(helm.temporary.insert(path), content.to_string().as_bytes(), &[])?;
                helm.temporary.clone()
            }
            None => None,
        };
        let variables = [
            ("KUBECONFIG", kubeconfig),
            ("HELM_NAMESPACE", namespace.map(str::to_owned)),
            ("HELM_KUBECONTEXT", helm.access.context.clone()),
            ("HELM_KUBEAPISERVER", helm.access.host.clone()),
            ("HELM_KUBETOKEN", helm.access.api_key.clone().map(|key| key.0)),
            ("HELM_KUBECAFILE", helm.access.ca_cert.as_deref().map(|path| context.expand(path)).transpose()?),
            ("HELM_KUBEINSECURE_SKIP_TLS_VERIFY", helm.access.validate_certs.map(|checks| (!checks).to_string())),
        ];
        helm.environment.extend(variables.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))));
        Ok(helm)
    }

    /// What Helm prints may hold Secrets, so it is never shown live.
    pub fn run(&self, line: &Line, stdin: Option<&str>) -> Result<Reply> {
        let argv = [std::slice::from_ref(&self.program), &line.0].concat();
        let process =
            Process { argv: &argv, environment: &self.environment, directory: None, stdin: stdin.map(str::as_bytes) };
        let Exit { rc, stdout, stderr, .. } = self.context.host.run(&process, &self.context.watch.silent())?;
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok(Reply { command: argv.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" "), rc, stdout, stderr })
    }

    /// For a command that must succeed.
    pub fn output(&self, line: &Line) -> Result<String> {
        self.run(line, None)?.succeeded()
    }

    pub fn json(&self, line: Line) -> Result<Value> {
        parse(&self.output(&line.option("output", ["json"]))?)
    }

    pub fn is_version_3(&self) -> Result<bool> {
        Ok(self.output(&Line::new(&["version", "--short"]))?.trim_start_matches('v').starts_with("3."))
    }
}

impl Drop for Helm<'_> {
    fn drop(&mut self) {
        self.temporary.iter().for_each(|path| self.context.discard(path));
    }
}

/// Helm may print what it downloads before its JSON.
pub fn parse(stdout: &str) -> Result<Value> {
    let last = stdout.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("null");
    serde_json::from_str(last).map_err(|cause| Error::failed(format!("helm did not print JSON: {cause}")))
}

#[derive(Debug, Default)]
pub struct Reply {
    pub command: String,
    pub rc: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Reply {
    pub fn succeeded(self) -> Result<String> {
        if self.rc == 0 {
            Ok(self.stdout)
        } else {
            Err(Error::failed(format!("`{}` exited {}: {}", self.command, self.rc, self.stderr.trim())))
        }
    }

    /// Failed if Helm did, and otherwise changed as given.
    pub fn outcome(self, changed: bool) -> Outcome {
        let outcome =
            if self.rc == 0 { Outcome::changed(changed) } else { Outcome::failed(format!("helm exited {}", self.rc)) };
        outcome
            .with("command", self.command)
            .with("rc", self.rc)
            .with("stdout", self.stdout)
            .with("stderr", self.stderr)
    }
}
