use std::time::{Duration, Instant};

use super::tools;
use crate::network::until_reachable;
use crate::{Context, Error, Module, Outcome, Result, parameters, paths, quote};

parameters! {
    /// Restarts a remote host, and waits until it is back.
    ///
    /// Returns `rebooted` and `elapsed`.
    pub struct Reboot {
        /// The seconds to wait for the new boot, and again for `test_command`.
        reboot_timeout: u64 = 600,
        /// The seconds that one attempt to log in may take.
        connect_timeout: u64 = 10,
        /// The seconds of warning that users get. `shutdown` counts whole minutes.
        pre_reboot_delay: i64 = 0,
        /// The seconds to wait before the first attempt.
        post_reboot_delay: i64 = 0,
        /// The message for users.
        msg: String = "Reboot initiated by Ansible",
        /// A command to use in place of `shutdown`.
        reboot_command: Option<String>,
        /// Where to look for that program.
        search_paths: Vec<String> = ["/sbin", "/bin", "/usr/sbin", "/usr/bin", "/usr/local/sbin"],
        /// A command that prints something else after each boot.
        boot_time_command: String = "cat /proc/sys/kernel/random/boot_id",
        /// A command that succeeds once the host is ready.
        test_command: String = "whoami",
    }
}

impl Module for Reboot {
    const NAMES: &'static [&'static str] = &["ansible.builtin.reboot"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        if context.host.machine().is_empty() {
            return Err(Error::failed("`reboot` with a local connection would restart the controller"));
        }
        let rebooted = Outcome::changed(true).with("rebooted", true);
        if context.check_mode {
            return Ok(rebooted.with("elapsed", 0));
        }
        let shell = |script: &str, context: &Context<'_>| tools::output(&["/bin/sh", "-c", script], context);
        let (command, boot) = (self.command(context)?, shell(&self.boot_time_command, context)?);
        let start = Instant::now();
        // The host may go down before it can answer, and take the command with it.
        match tools::perform(&["/bin/sh", "-c", &command], context) {
            Ok(refusal) if refusal.rc().is_some_and(|rc| (1..128).contains(&rc)) => {
                return Ok(refusal.with("rebooted", false));
            }
            Ok(_) | Err(Error::Unreachable(_)) => {}
            Err(other) => return Err(other),
        }
        context.watch.sleep(Duration::from_secs(self.post_reboot_delay.try_into().unwrap_or(0)))?;
        let (timeout, patience) = (self.reboot_timeout, self.connect_timeout);
        until_reachable("the host to restart", timeout, patience, 1, context, |context| {
            match shell(&self.boot_time_command, context)? {
                now if now == boot || now.is_empty() => Err(Error::failed("it has not booted again")),
                _ => Ok(()),
            }
        })?;
        until_reachable("`test_command`", timeout, patience, 1, context, |context| {
            shell(&self.test_command, context).map(drop)
        })?;
        Ok(rebooted.with("elapsed", start.elapsed().as_secs()))
    }

    fn is_risky_to_repeat(&self) -> bool {
        true
    }
}

impl Reboot {
    fn command(&self, context: &Context<'_>) -> Result<String> {
        let shutdown = format!("shutdown -r +{} {}", self.pre_reboot_delay.max(0) / 60, quote(&self.msg));
        let candidates =
            self.reboot_command.as_deref().map_or_else(|| vec![&*shutdown, "reboot"], |given| vec![given.trim()]);
        for command in &candidates {
            let (program, arguments) = command.split_once(' ').unwrap_or((command, ""));
            for folder in &self.search_paths {
                let path = paths::join(folder, program);
                if context.stat(&path, true)?.is_some() {
                    return Ok(format!("{} {arguments}", quote(&path)));
                }
            }
        }
        Err(Error::failed(format!("the program for `{}` is not in {}", candidates[0], self.search_paths.join(", "))))
    }
}
