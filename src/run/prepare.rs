//! Renders what a step is to do.

use super::hosts::Host;
use super::step::{Prepared, Step};
use crate::inventory::is_localhost;
use crate::playbook::{Action, Rendered, Setting};
use crate::plugins;
use crate::problem::{Problem, Result};
use std::sync::Arc;

impl Step<'_> {
    pub fn prepare(&mut self) -> Result<Prepared> {
        let (job, scope) = (self.job, &self.scope);
        let (action, module) = match &job.task.action {
            Action::Named(name) => {
                let name: String = scope.read("action", Some(name))?.unwrap_or_default();
                (Action::find(&name, &job.task.place)?, name)
            }
            _ => (job.task.resolved_action()?, job.task.module.clone()),
        };
        let arguments = job.task.arguments.render(&scope.shared(), self.default_arguments(&action, &module)?)?;
        self.keep_secrets_of(&action, &arguments);
        arguments.refuse_unknown(&action)?;
        self.result.delegate = scope.setting::<String>(Setting::DelegateTo)?;
        if self.result.delegate.as_ref().is_some_and(|name| name.trim().is_empty()) {
            return Err(Problem::new("`delegate_to` is empty").hint("use `omit` to run on the host itself"));
        }
        let delegate = self.result.delegate.as_deref().map(|name| self.delegate(name));
        self.result.delegate.take_if(|name| **name == *job.host.name);
        let fact_hosts = match &delegate {
            Some(delegate) if scope.flag(Setting::DelegateFacts)? => vec![Arc::clone(delegate)],
            _ => job.hosts().cloned().collect(),
        };
        let mut environment = Rendered::default();
        for map in job.frame.environment.iter().filter(|_| !action.only_renders()) {
            match map.render(&scope.shared()) {
                // A play's environment often needs the facts that this task is about to gather.
                Err(problem) if problem.undefined.is_some() && module.ends_with("setup") => {}
                map => environment.add_map(map?.filter(|map| map.as_str() != Some("")), "`environment`")?,
            }
        }
        let environment = self.environment_as_text(environment);
        Ok(Prepared {
            on: delegate.map_or_else(|| Arc::clone(scope), |host| Arc::new(scope.on(host))),
            check_mode: scope.setting(Setting::CheckMode)?.unwrap_or(job.run.options().check_mode),
            notify: self.notifications()?,
            action,
            arguments,
            environment,
            fact_hosts,
        })
    }

    fn notifications(&self) -> Result<Vec<String>> {
        let names =
            self.job.frame.notify.as_ref().map(|names| names.render(&self.scope.shared())).transpose()?.flatten();
        let mut notifications = Vec::new();
        crate::secrets::for_each_text(&names.unwrap_or_default(), &mut |name| notifications.push(name.to_owned()));
        Ok(notifications)
    }

    /// A name for this machine means the inventory's own entry for it, if there is one.
    fn delegate(&self, name: &str) -> Arc<Host> {
        let hosts = &self.job.run.hosts;
        let listed = |inventory: &crate::inventory::Inventory| {
            let aliases = ["localhost", "127.0.0.1", "::1"].into_iter().filter(|_| is_localhost(name));
            [name].into_iter().chain(aliases).find(|name| inventory.hosts.contains_key(*name))
        };
        hosts.get(hosts.inventory(listed).unwrap_or(name))
    }

    fn default_arguments(&self, action: &Action, module: &str) -> Result<Rendered> {
        let (signature, mut defaults) = (action.signature(), Rendered::default());
        let foreign = if let Action::Foreign(module) = action { Some(module.name.as_str()) } else { None };
        let is_in = |group: &str| {
            if foreign.is_some_and(|module| plugins::is_in_group(module, group)) {
                return true;
            }
            let collection =
                signature.and_then(|signature| signature.names.first()?.rsplit_once('.')).or(module.rsplit_once('.'));
            let (collection, name) = collection.unwrap_or(("", module));
            let kind = group.rsplit('.').next().unwrap_or(group);
            name.starts_with(kind)
                && (collection.contains("kubernetes") || kind == "k8s" || group.starts_with(collection))
        };
        let all = &self.job.frame.module_defaults;
        let of_groups = all.iter().filter(|(name, _)| name.strip_prefix("group/").is_some_and(is_in));
        let own = all.iter().filter(|(name, _)| {
            name == module
                || foreign.is_some_and(|full| full.rsplit('.').next() == Some(name) || plugins::leads_to(name, full))
                || signature.is_some_and(|signature| signature.answers_to(name))
        });
        for (_, arguments) in of_groups.chain(own) {
            defaults.add_map(arguments.render(&self.scope.shared())?, "`module_defaults`")?;
        }
        Ok(defaults)
    }
}
