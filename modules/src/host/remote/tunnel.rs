//! A TCP connection that starts on a host, through `ssh -W`.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use super::share::Log;
use super::ssh::{Client, unreachable};
use crate::host::Connection;
use crate::host::pipes::Pipes;
use crate::{Error, Result, Watch};

pub fn connect(client: &Client, address: &str, port: u16, watch: &Watch<'_>) -> Result<Connection> {
    let destination = format!("[{}]:{port}", address.trim_matches(['[', ']']));
    let refused =
        |line: &str| Error::failed(format!("cannot connect to {address}:{port} from {}: {line}", client.ssh.name));
    client.with_attempts(watch, |mut command, share| {
        command.args(share.iter().flat_map(|share| share.joining_words()));
        // Only its own log tells when the far end has accepted, and only the shared one why it has not.
        if client.ssh.arguments.iter().any(|word| word.starts_with("-E")) {
            command.args(["-E", "/dev/stderr"]);
        }
        command.args(["-vv", "-W", &destination, "--", &client.ssh.address]);
        let (shared_log, limit) = (share.map(|share| share.log()), client.login_limit());
        let (socket, mut tunnel) = spawn(command).map_err(failed)?;
        let mut pipes = Pipes::of(&mut tunnel.0).map_err(failed)?;
        let mut log = String::new();
        while !log.contains(": open confirm ") && !log.contains("mux_client_request_stdio_fwd: master session id") {
            watch.check()?;
            if pipes.outputs[1].is_none() || Instant::now() > limit {
                let log = shared_log.as_ref().map(Log::tail).unwrap_or_default() + &log;
                let is_news = |line: &&str| !line.starts_with("debug") && !line.starts_with("OpenSSH_");
                let lines: Vec<&str> = log.lines().filter(is_news).collect();
                let is_refusal =
                    |line: &&&str| line.contains("open failed") || line.contains("forwarding request failed");
                return Err(lines
                    .iter()
                    .find(is_refusal)
                    .map_or_else(|| unreachable(&lines.join("\n")), |line| refused(line)));
            }
            if pipes.wait(false, None, Watch::TICK).map_err(failed)?.outputs[1] {
                log += &String::from_utf8_lossy(pipes.read(1).map_err(failed)?);
            }
        }
        if let Some(rest) = pipes.outputs[1].take() {
            std::thread::Builder::new().spawn(|| io::copy(&mut File::from(rest), &mut io::sink())).map_err(failed)?;
        }
        Ok(Connection::new(socket, tunnel))
    })
}

/// Starts `command` with a socket for its stdin and stdout, and returns the other end.
fn spawn(mut command: Command) -> io::Result<(UnixStream, Tunnel)> {
    let (ours, theirs) = UnixStream::pair()?;
    command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs));
    Ok((ours, Tunnel(command.stderr(Stdio::piped()).process_group(0).spawn()?)))
}

fn failed(cause: io::Error) -> Error {
    unreachable(&format!("cannot run ssh: {cause}"))
}

struct Tunnel(Child);

impl Drop for Tunnel {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
