use super::release::State;
use super::tool::{Connection, Helm, Line, Reply, parse};
use crate::cluster::{items, text};
use crate::parameter::Secret;
use crate::{Context, Error, Module, Outcome, Result, parameters};

parameters! {
    /// Adds or removes a Helm chart repository.
    ///
    /// Returns `command`, `stdout` and `stderr`.
    pub struct Repository {
        /// The repository's name.
        repo_name | name: String,
        /// Its URL.
        repo_url | url: Option<String>,
        /// Whether it should be there.
        repo_state | state: State = "present",
        /// A user to log in as.
        repo_username | username: Option<String>,
        /// That user's password.
        repo_password | password: Option<Secret>,
        /// Whether to send the credentials to other domains too.
        pass_credentials: bool = false,
        /// Whether to replace a repository of this name.
        force_update | force: bool = false,
        /// Whether to skip checking the repository's certificate.
        insecure_skip_tls_verify | skip_tls_certs_check: bool = false,
    }
    with { connection: Connection }
}

impl Module for Repository {
    const NAMES: &'static [&'static str] = &["kubernetes.core.helm_repository", "community.kubernetes.helm_repository"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        if self.repo_username.is_some() != self.repo_password.is_some() {
            return Err(Error::usage("`repo_username` and `repo_password` go together"));
        }
        let (helm, name) = (Helm::new(&self.connection, None, context)?, &self.repo_name);
        let reply = helm.run(&Line::new(&["repo", "list", "--output=json"]), None)?;
        let listed = if reply.stderr.contains("no repositories") { parse("")? } else { parse(&reply.succeeded()?)? };
        let known =
            items(&listed).iter().find(|it| it["name"] == **name).map(|it| text(&it["url"]).trim_end_matches('/'));
        let line = match (self.repo_state, known, &self.repo_url) {
            (State::Absent, None, _) => None,
            (State::Absent, Some(_), _) => Some(Line::on(&["repo", "remove"], &[name])),
            (State::Present, _, None) => return Err(Error::usage("missing required parameter `repo_url`")),
            (State::Present, Some(known), Some(url)) if !self.force_update => {
                if known != url.trim_end_matches('/') {
                    return Ok(Outcome::failed(format!("repository {name} is {known}; `force_update` replaces it")));
                }
                None
            }
            (State::Present, _, Some(url)) => Some(
                Line::on(&["repo", "add"], &[name, url])
                    .option("username", &self.repo_username)
                    .flag("password-stdin", self.repo_password.is_some())
                    .flag("pass-credentials", self.pass_credentials)
                    .flag("force-update", self.force_update)
                    .flag("insecure-skip-tls-verify", self.insecure_skip_tls_verify),
            ),
        };
        Ok(match line {
            Some(line) if !context.check_mode => {
                helm.run(&line, self.repo_password.as_ref().map(|it| &*it.0))?.outcome(true)
            }
            line => Reply::default().outcome(line.is_some()),
        })
    }
}
