//! Steps whose module was written for Ansible.

use strictplay_modules::{Context, Error, Outcome, Result, background, quote};

use super::step::{Prepared, Step};
use crate::playbook::{Action, Setting};
use crate::plugins::host::{self, Task};
use crate::plugins::{Module, installation};
use crate::template::Scope;

impl Prepared {
    /// Whether the module is not built in, or is given a parameter that only Ansible's own has.
    pub fn is_foreign(&self) -> bool {
        match &self.action {
            Action::Module(own) => self.arguments.0.keys().any(|name| host::can_stand_in(&own.signature, name)),
            action => matches!(action, Action::Foreign(_)),
        }
    }
}

impl Step<'_> {
    /// With `job_seconds`, the outcome is that of a background job.
    pub fn call_foreign(
        &self,
        prepared: &Prepared,
        job_seconds: Option<f64>,
        context: &Context<'_>,
    ) -> Result<Outcome> {
        let interpreter = |language: &str| {
            let name = format!("ansible_{language}_interpreter");
            let given: Option<String> = prepared.on.read(&name, prepared.on.variable(&name).as_ref())?;
            let configured = self.job.run.project.config.text("interpreter_python").filter(|_| language == "python");
            Ok(given.or(configured.map(str::to_owned)).filter(|line| !line.is_empty() && !line.starts_with("auto")))
        };
        let task =
            Task { no_log: self.result.no_log, verbosity: self.job.run.options().verbosity, interpreter: &interpreter };
        let run = |context: &Context<'_>| match &prepared.action {
            Action::Module(definition) => host::stand_in(definition, prepared.arguments.to_fields(), &task, context),
            Action::Foreign(module) if module.name == host::SYNCHRONIZE => {
                self.synchronize(module, prepared, &task, context)
            }
            Action::Foreign(module) => host::run(module, prepared.arguments.to_fields(), &task, context),
            _ => Err(Error::usage(format!("`{}` cannot be called here", self.job.task.module))),
        };
        match job_seconds.filter(|_| !context.check_mode) {
            Some(seconds) => background::run_as_job(run, seconds, context),
            None => run(context),
        }
    }

    /// rsync runs on the delegate, or else on this machine, and the task's own host is its far end.
    fn synchronize(
        &self,
        module: &Module,
        prepared: &Prepared,
        task: &Task<'_>,
        context: &Context<'_>,
    ) -> Result<Outcome> {
        let (mut arguments, far) = (prepared.arguments.to_fields(), self.scope.target()?);
        if self.scope.setting::<String>(Setting::DelegateTo)?.is_some() {
            if self.result.delegate.is_some() {
                host::aim_rsync(&mut arguments, &far, None)?;
            }
            return host::run(module, arguments, task, context);
        }
        host::aim_rsync(&mut arguments, &far, Some(context.controller))?;
        if far.ssh.is_none() {
            return host::run(module, arguments, task, context);
        }
        let own_python =
            |language: &str| Ok((language == "python").then(|| quote(installation::python()).into_owned()));
        let task = Task { interpreter: &own_python, ..*task };
        host::run(
            module,
            arguments,
            &task,
            &Context { host: &self.job.run.connection(&Default::default())?, ..*context },
        )
    }
}
