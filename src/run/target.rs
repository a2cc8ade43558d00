//! Where a task runs, and as whom, from Ansible's connection variables and keywords.

use std::sync::Arc;

use strictplay_modules::host::{self, Escalation, Ssh, Target};
use strictplay_modules::parameter::{FromArgument, Secret};

use super::Run;
use super::scope::Variables;
use crate::playbook::Setting;
use crate::problem::{Problem, Result};
use crate::template::Scope;

impl Variables {
    /// The first of `names` that is defined. A variable wins over a keyword, and a keyword over the command line.
    fn option<T: FromArgument>(self: &Arc<Self>, names: &[&str], keyword: Option<Setting>) -> Result<Option<T>> {
        let defined = names.iter().find_map(|name| Some((*name, self.defined(name)?)));
        let value = defined.map(|(name, variable)| self.read(name, Some(&variable.data))).transpose()?.flatten();
        match (value, keyword) {
            (None, Some(keyword)) => self.setting(keyword),
            (value, _) => Ok(value),
        }
    }

    fn password(self: &Arc<Self>, names: &[&str], given: Option<&Secret>) -> Result<Option<Secret>> {
        let password: Option<Secret> = self.option(names, None)?.or_else(|| given.cloned());
        Ok(password.inspect(|password| self.keep_secret(&password.0)))
    }

    pub fn target(self: &Arc<Self>) -> Result<Target> {
        let connection: Option<String> = self.option(&["ansible_connection"], Some(Setting::Connection))?;
        let ssh = match connection.as_deref().map(|name| name.trim_start_matches("ansible.builtin.")) {
            Some("local") => None,
            None | Some("ssh" | "smart" | "paramiko" | "paramiko_ssh") => Some(self.ssh()?),
            Some(other) => {
                return Err(
                    Problem::new(format!("the connection `{other}` is not supported")).hint("use `ssh` or `local`")
                );
            }
        };
        let is_same_user = |escalation: &Escalation| match &ssh {
            Some(ssh) => ssh.user.as_ref() == Some(&escalation.user),
            None => escalation.user == "root" && rustix::process::geteuid().is_root(),
        };
        let escalation = self.escalation()?.filter(|escalation| !is_same_user(escalation));
        Ok(Target { ssh, escalation })
    }

    fn ssh(self: &Arc<Self>) -> Result<Ssh> {
        let (options, config) = (self.run.options(), &self.run.project.config);
        let text = |names: &[&str], fallback: Option<&str>| {
            Ok::<_, Problem>(self.option::<String>(names, None)?.or(fallback.map(str::to_owned)))
        };
        let mut arguments = Vec::new();
        for (name, fallback) in [
            ("ansible_ssh_args", config.text("ssh_args")),
            ("ansible_ssh_common_args", options.ssh_common_args.as_deref()),
            ("ansible_ssh_extra_args", options.ssh_extra_args.as_deref()),
        ] {
            arguments.extend(strictplay_modules::split_words(&text(&[name], fallback)?.unwrap_or_default())?);
        }
        let port: Option<u64> = self.option(&["ansible_ssh_port", "ansible_port"], Some(Setting::Port))?;
        Ok(Ssh {
            name: self.host.name.to_string(),
            address: text(&["ansible_ssh_host", "ansible_host"], Some(&self.host.name))?.unwrap_or_default(),
            port: port
                .map(|port| port.try_into().map_err(|_| Problem::new(format!("{port} is not a port"))))
                .transpose()?,
            user: self.option(&["ansible_ssh_user", "ansible_user"], Some(Setting::RemoteUser))?,
            password: self.password(
                &["ansible_ssh_password", "ansible_ssh_pass", "ansible_password"],
                options.password.as_ref(),
            )?,
            private_key_file: text(
                &["ansible_ssh_private_key_file", "ansible_private_key_file"],
                options.private_key_file.as_deref(),
            )?,
            executable: text(&["ansible_ssh_executable"], config.text("ssh_executable"))?,
            timeout_seconds: self
                .option(&["ansible_ssh_timeout", "ansible_timeout"], None)?
                .or(options.connection_timeout),
            host_key_checking: self
                .option(&["ansible_ssh_host_key_checking", "ansible_host_key_checking"], None)?
                .or(options.host_key_checking),
            arguments,
        })
    }

    pub fn escalation(self: &Arc<Self>) -> Result<Option<Escalation>> {
        if !self.option(&["ansible_become"], Some(Setting::Become))?.unwrap_or(false) {
            return Ok(None);
        }
        let passwords = ["ansible_become_password", "ansible_become_pass", "ansible_sudo_pass", "ansible_su_pass"];
        let method: Option<String> = self.option(&["ansible_become_method"], Some(Setting::BecomeMethod))?;
        Ok(Some(Escalation {
            method: method.as_deref().unwrap_or("sudo").trim_start_matches("ansible.builtin.").to_owned(),
            user: self
                .option(&["ansible_become_user"], Some(Setting::BecomeUser))?
                .unwrap_or_else(|| "root".to_owned()),
            password: self.password(&passwords, self.run.options().become_password.as_ref())?,
            executable: self.option(&["ansible_become_exe"], Some(Setting::BecomeExe))?,
            flags: self.option(&["ansible_become_flags"], Some(Setting::BecomeFlags))?,
        }))
    }
}

impl Run {
    pub(super) fn connection(&self, target: &Target) -> Result<Arc<dyn host::Host>> {
        let mut connections = self.connections.lock();
        if !connections.contains_key(target) {
            connections.insert(target.clone(), host::open(target)?);
        }
        Ok(Arc::clone(&connections[target]))
    }

    /// `own` may not be open yet, and still have a login from an earlier run.
    pub(super) fn reset_connections(&self, own: &Target) -> Result<()> {
        self.connection(own)?;
        let is_same_host =
            |target: &Target| target.ssh.as_ref().map(|ssh| &ssh.name) == own.ssh.as_ref().map(|ssh| &ssh.name);
        let connections = self.connections.lock();
        let same: Vec<_> =
            connections.iter().filter(|(target, _)| is_same_host(target)).map(|(_, host)| Arc::clone(host)).collect();
        // A reset runs ssh, which other hosts should not wait for.
        drop(connections);
        same.iter().for_each(|host| host.reset());
        Ok(())
    }

    pub(super) fn close_connections(&self) {
        self.connections.lock().values().for_each(|host| host.close());
    }
}
