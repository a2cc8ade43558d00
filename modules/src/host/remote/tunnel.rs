//! TCP connections that start on a host. Each is an `ssh -W`, and they share one login.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::session::{Event, Session};
use super::ssh::{self, unreachable};
use crate::host::pipes::Pipes;
use crate::host::{Connection, Ssh};
use crate::{Error, Result, Watch, paths};

/// An `ssh` that carries the connections of others. It is no session of tasks, as it reports on them to its stderr.
pub struct Master {
    /// It lasts as long as any of its connections.
    session: Arc<Mutex<Session>>,
    /// The option that names its socket.
    control_path: String,
    _folder: TempDir,
}

impl Master {
    pub fn start(ssh: &Ssh, watch: &Watch<'_>) -> Result<Self> {
        // A socket's path must be short, which `$TMPDIR` may not be.
        let folder = tempfile::Builder::new().prefix("strictplay-").permissions(ssh::private()).tempdir_in("/tmp");
        let folder = folder.map_err(|cause| Error::io("create", "a folder for ssh's socket in /tmp", &cause))?;
        let control_path = format!("ControlPath={}/ssh", folder.path().display());
        let options = [&control_path, "ControlMaster=yes", "ControlPersist=no", "LogLevel=INFO"];
        let session = ssh::log_in(ssh, &options, &paths::random_name(), watch)?;
        Ok(Self { session: Arc::new(Mutex::new(session)), control_path, _folder: folder })
    }

    /// What it has said since the last call, or `None` once it has ended.
    pub fn news(&self) -> Option<String> {
        let mut session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        let mut news = String::new();
        loop {
            match session.poll(Duration::ZERO) {
                None => return Some(news),
                Some(Event::Closed) => return None,
                Some(Event::Output { stderr: true, bytes }) => news += &String::from_utf8_lossy(&bytes),
                Some(_) => {}
            }
        }
    }

    pub fn connect(&self, ssh: &Ssh, address: &str, port: u16, watch: &Watch<'_>) -> Result<Connection> {
        let destination = format!("[{}]:{port}", address.trim_matches(['[', ']']));
        let refused = |log: &str| {
            let log = self.news().unwrap_or_default() + log;
            let find = |text| log.lines().find(|line| line.contains(text));
            match find("open failed").or_else(|| find("forwarding request failed")) {
                Some(line) => Error::failed(format!("cannot connect to {address}:{port} from {}: {line}", ssh.name)),
                None => {
                    let is_news = |line: &&str| !line.starts_with("debug") && !line.starts_with("OpenSSH_");
                    unreachable(&log.lines().filter(is_news).collect::<Vec<_>>().join("\n"))
                }
            }
        };
        ssh::with_attempts(ssh, &[&self.control_path, "ControlMaster=no"], watch, |mut command, limit| {
            // Only its log tells when the far end has accepted.
            command.args(["-vv", "-W", &destination, "--", &ssh.address]);
            let (socket, child) = spawn(command).map_err(failed)?;
            let mut tunnel = Tunnel { child, _master: Arc::clone(&self.session) };
            let mut pipes = Pipes::of(&mut tunnel.child).map_err(failed)?;
            let mut log = String::new();
            while !log.contains(": open confirm ") && !log.contains("mux_client_request_stdio_fwd: master session id") {
                watch.check()?;
                if pipes.outputs[1].is_none() || Instant::now() > limit {
                    return Err(refused(&log));
                }
                if pipes.wait(false, None, Watch::TICK).map_err(failed)?.outputs[1] {
                    log += &String::from_utf8_lossy(pipes.read(1).map_err(failed)?);
                }
            }
            if let Some(rest) = pipes.outputs[1].take() {
                let discard = || io::copy(&mut File::from(rest), &mut io::sink());
                std::thread::Builder::new().spawn(discard).map_err(failed)?;
            }
            Ok(Connection::new(socket, tunnel))
        })
    }
}

/// Starts `command` with a socket for its stdin and stdout, and returns the other end.
fn spawn(mut command: Command) -> io::Result<(UnixStream, Child)> {
    let (ours, theirs) = UnixStream::pair()?;
    command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs));
    Ok((ours, command.stderr(Stdio::piped()).process_group(0).spawn()?))
}

fn failed(cause: io::Error) -> Error {
    unreachable(&format!("cannot run ssh: {cause}"))
}

struct Tunnel {
    child: Child,
    _master: Arc<Mutex<Session>>,
}

impl Drop for Tunnel {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
