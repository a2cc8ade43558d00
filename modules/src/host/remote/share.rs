//! One login for many `ssh` processes, in this run and the next, through OpenSSH's own `ControlMaster`.

use std::fmt::Write;
use std::fs::{self, DirBuilder, File};
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use crate::host::{Algorithm, Ssh};
use crate::paths;

/// How long a login outlives its last use, unless the user's arguments say otherwise. Ansible's is the same.
const PERSIST_SECONDS: u32 = 60;
const LOG_LIFE: Duration = Duration::from_secs(24 * 3600);
const LOG_TAIL_BYTES: u64 = 4096;

#[derive(Clone)]
pub struct Share {
    socket: PathBuf,
    log: PathBuf,
    /// Whether the user's own settings name the socket, and say who may make the login.
    is_users_own: bool,
    /// `None` if those settings say so too.
    persist_seconds: Option<u32>,
}

impl Share {
    /// `settings` is what `ssh -G` printed. `None` if the user wants no login kept, or there is no safe place for a socket.
    pub fn of(ssh: &Ssh, settings: &str) -> Option<Self> {
        static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(private_folder);
        let persists = values(settings, "controlpersist").any(|value| value != "no");
        if !persists && ssh.arguments.iter().any(|word| word.to_lowercase().contains("controlpersist")) {
            return None;
        }
        let name = Algorithm::Sha256.digest(identity(ssh, settings).as_bytes()).ok()?;
        let socket = FOLDER.as_ref()?.join(name.get(..32)?);
        let log = socket.with_extension("log");
        // A login that does not persist is held by the first session, and every other would end with that one.
        Some(match values(settings, "controlpath").next() {
            Some(path) => {
                let socket = crate::start_folder().join(path);
                Self { socket, log, is_users_own: true, persist_seconds: (!persists).then_some(1) }
            }
            None => {
                let persist_seconds = Some(if ssh.password.is_some() { 1 } else { PERSIST_SECONDS });
                Self { socket, log, is_users_own: false, persist_seconds }
            }
        })
    }

    pub fn is_logged_in(&self) -> bool {
        self.socket.exists()
    }

    /// For an `ssh` that uses the login if there is one.
    pub fn joining_words(&self) -> Vec<String> {
        Vec::from_iter((!self.is_users_own).then(|| format!("-oControlPath={}", self.socket.display())))
    }

    /// For an `ssh` that also makes the login. That one goes into the background, and can then report only to a file.
    pub fn leading_words(&self) -> Vec<String> {
        let mut words = self.joining_words();
        words.extend((!self.is_users_own).then(|| "-oControlMaster=auto".to_owned()));
        words.extend(self.persist_seconds.map(|seconds| format!("-oControlPersist={seconds}")));
        words.extend(["-E".to_owned(), self.log.display().to_string()]);
        words
    }

    /// What ssh reports from now on.
    pub fn log(&self) -> Log {
        Log(self.log.clone(), self.log.metadata().map_or(0, |found| found.len()))
    }
}

/// A file, and where its new lines start.
pub struct Log(PathBuf, u64);

impl Log {
    pub fn tail(&self) -> String {
        let mut bytes = Vec::new();
        _ = File::open(&self.0).and_then(|mut file| {
            file.seek(SeekFrom::Start(self.1.max(file.metadata()?.len().saturating_sub(LOG_TAIL_BYTES))))?;
            file.read_to_end(&mut bytes)
        });
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

fn values<'a>(settings: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    settings.lines().filter_map(move |line| line.strip_prefix(name)?.strip_prefix(' '))
}

/// All that could make a new login reach another machine, or be refused. The same address is not enough.
fn identity(ssh: &Ssh, settings: &str) -> String {
    static THIS_RUN: LazyLock<String> = LazyLock::new(paths::random_name);
    let (folder, network) = (crate::start_folder(), fs::read_link("/proc/self/ns/net").ok());
    let mut identity = format!("{:?}", (&ssh.name, &ssh.executable, &ssh.arguments, settings, &folder, network));
    let known_hosts = values(settings, "userknownhostsfile").flat_map(str::split_whitespace);
    for file in known_hosts.chain(values(settings, "identityfile")) {
        let in_home = file.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        let path = in_home.unwrap_or_else(|| folder.join(file));
        let version = path.metadata().ok().filter(|found| found.is_file()).map(|found| found.modified().ok());
        _ = write!(identity, "{version:?}");
    }
    let runs_a_program =
        ssh.executable.is_some() || settings.contains("\nproxycommand ") || settings.contains("\nproxyjump ");
    let matters = |name: &std::ffi::OsString| name == "SSH_AUTH_SOCK" || runs_a_program && name != "_";
    _ = write!(identity, "{:?}", std::env::vars_os().filter(|(name, _)| matters(name)).collect::<Vec<_>>());
    // The socket's name is in ssh's arguments, so it must not help to guess a password.
    if let Some(password) = &ssh.password {
        _ = write!(identity, "{}{}", *THIS_RUN, password.0);
    }
    identity
}

/// A socket's path must be short, which `$TMPDIR` may not be.
fn private_folder() -> Option<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let folder = PathBuf::from(format!("/tmp/strictplay-ssh-{user}"));
    _ = DirBuilder::new().mode(0o700).create(&folder);
    let found = folder.symlink_metadata().ok()?;
    (found.is_dir() && found.uid() == user && found.mode() & 0o777 == 0o700).then(|| {
        remove_old_logs(&folder);
        folder
    })
}

fn remove_old_logs(folder: &Path) {
    for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        let age = || path.metadata().ok()?.modified().ok()?.elapsed().ok();
        if age().is_some_and(|age| age > LOG_LIFE) && !path.with_extension("").exists() {
            _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_file_is_watched_also_when_it_is_named_from_home() {
        let key = tempfile::NamedTempFile::new().unwrap();
        let settings = format!("identityfile ~/{}{}", "../".repeat(20), key.path().display());
        let before = identity(&Ssh::default(), &settings);
        key.as_file().set_modified(std::time::UNIX_EPOCH).unwrap();
        assert_ne!(identity(&Ssh::default(), &settings), before);
    }
}
