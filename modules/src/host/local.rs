use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use super::{Exit, Host, Process};
use crate::{Error, Result, Watch};

/// This machine, as the user who started the run.
pub struct Local;

impl Host for Local {
    fn run(&self, process: &Process<'_>, watch: &Watch<'_>) -> Result<Exit> {
        watch.check()?;
        let (program, arguments) = process.argv.split_first().ok_or_else(|| Error::usage("no command given"))?;
        let failed = |cause| Error::io("run", program, &cause);
        let mut command = Command::new(program);
        command.args(arguments).envs(process.environment.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if let Some(directory) = process.directory {
            command.current_dir(directory);
        }
        let mut child = command.spawn().map_err(failed)?;
        if let Some(mut stdin) = child.stdin.take() {
            stdin.write_all(process.stdin.unwrap_or_default()).map_err(failed)?;
        }
        let output = child.wait_with_output().map_err(failed)?;
        let rc = output.status.code().unwrap_or_else(|| -output.status.signal().unwrap_or_default());
        Ok(Exit { rc, stdout: output.stdout, stderr: output.stderr })
    }

    fn is_alive(&self, handle: &str, _watch: &Watch<'_>) -> Result<bool> {
        Ok(std::path::Path::new("/proc").join(handle).exists())
    }
}
