//! Finds the secrets that pass through a step.

use super::step::Step;
use crate::playbook::{Action, Rendered};
use crate::secrets::for_each_text;
use crate::template::{self, Scope};
use crate::vars::is_password_name;

/// Parameters and return values that say where and how, not what. Masking them would garble every later message.
const NOT_SECRET: &[&str] = &[
    "path",
    "dest",
    "src",
    "chdir",
    "creates",
    "removes",
    "state",
    "owner",
    "group",
    "mode",
    "executable",
    "kind",
    "apiVersion",
    "api_version",
    "namespace",
    "start",
    "end",
    "delta",
    "checksum",
    "md5sum",
    "source",
    "encoding",
    "skip_reason",
    "false_condition",
];

impl Step<'_> {
    pub fn keep_secrets_of(&self, action: &Action, arguments: &Rendered) {
        let secrets = &self.job.run.project.files.secrets;
        let parameters = action.closed_signature().map(|signature| (signature.parameters)());
        for (name, value) in &arguments.0 {
            let is_declared = parameters
                .iter()
                .flatten()
                .any(|parameter| parameter.secret && parameter.names().any(|known| known == name));
            let says_where = parameters.is_some() && NOT_SECRET.contains(&name.as_str());
            if is_declared
                || (value.as_str().is_some() && is_password_name(name))
                || (self.result.no_log && !says_where)
            {
                secrets.keep_value(value);
            }
        }
        if self.result.no_log {
            self.keep_variables_in(arguments);
        }
    }

    /// A variable that is only a part of an argument, as in `login {{ token }}`, can be printed alone later.
    fn keep_variables_in(&self, arguments: &Rendered) {
        let mut texts = Vec::new();
        let told = arguments.0.iter().filter(|(name, _)| !NOT_SECRET.contains(&name.as_str()));
        told.for_each(|(_, value)| for_each_text(value, &mut |text| texts.push(text.to_owned())));
        for name in self.job.task.arguments.values().flat_map(template::Data::variables) {
            let value =
                self.scope.tape.peek(|| self.scope.defined(&name)?.data.render(&self.scope.shared()).ok().flatten());
            for_each_text(&value.unwrap_or_default(), &mut |part| {
                if !part.starts_with('/') && texts.iter().any(|text| text.contains(part)) {
                    self.scope.keep_secret(part);
                }
            });
        }
    }

    pub fn environment_as_text(&self, environment: Rendered) -> Vec<(String, String)> {
        let pairs: Vec<(String, String)> =
            environment.0.into_iter().map(|(name, value)| (name, template::to_text(&value))).collect();
        let is_own = |name: &str| {
            self.job.task.node.get("environment").is_some_and(|own| own.as_map().is_none() || own.get(name).is_some())
        };
        let is_secret = |(name, value): &&(String, String)| {
            is_password_name(name) || (self.result.no_log && is_own(name) && !value.starts_with('/'))
        };
        pairs.iter().filter(is_secret).for_each(|(_, value)| self.scope.keep_secret(value));
        pairs
    }

    pub fn keep_secrets_of_result(&self) {
        if !self.result.no_log {
            return;
        }
        let (secrets, outcome) = (&self.job.run.project.files.secrets, &self.result.outcome);
        let told = outcome
            .fields
            .iter()
            .filter(|(name, _)| !NOT_SECRET.contains(&name.as_str()) && !matches!(name.as_str(), "cmd" | "msg"));
        told.for_each(|(_, value)| secrets.keep_value(&template::from_json(value)));
        self.extra.iter().filter(|(name, _)| *name == "ansible_facts").for_each(|(_, value)| secrets.keep_value(value));
        // What is inside a JSON answer or a slurped file is printed without its wrapping.
        let json = outcome.text("stdout").and_then(|text| serde_json::from_str::<serde_json::Value>(text).ok());
        json.iter().for_each(|json| secrets.keep_value(&template::from_json(json)));
        for encoded in ["content", "stdout"].into_iter().filter_map(|name| outcome.text(name)) {
            let decoded = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, encoded.trim())
                .ok()
                .and_then(|bytes| String::from_utf8(bytes).ok());
            decoded.iter().for_each(|text| secrets.keep(text));
        }
    }
}
