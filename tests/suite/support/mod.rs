//! Runs the binary in a folder of its own.

mod control_plane;
mod ran;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub use control_plane::ControlPlane;
pub use ran::Ran;

pub const BINARY: &str = env!("CARGO_BIN_EXE_strictplay");
pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

pub struct Test {
    root: tempfile::TempDir,
    environment: Vec<(String, String)>,
}

impl Test {
    pub fn new() -> Self {
        let test = Self { root: tempfile::tempdir().unwrap(), environment: Vec::new() };
        std::fs::create_dir(test.path("")).unwrap();
        test
    }

    /// With these tasks for localhost in `play.yml`, from its fourth line on.
    pub fn tasks(tasks: &str) -> Self {
        let indented: String = unindent(tasks).lines().map(|line| format!("  {line}\n")).collect();
        Self::new().file("play.yml", &format!("- hosts: localhost\n  gather_facts: false\n  tasks:\n{indented}"))
    }

    /// With this as `play.yml`.
    pub fn playbook(text: &str) -> Self {
        Self::new().file("play.yml", text)
    }

    pub fn file(self, path: &str, text: &str) -> Self {
        self.write(path, text);
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Text that starts with a line break loses it and its indentation. Text that starts with `#!` is executable.
    pub fn write(&self, path: &str, text: &str) {
        let (path, text) = (self.path(path), unindent(text));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, &text).unwrap();
        let mode = if text.starts_with("#!") { 0o755 } else { 0o644 };
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(mode)).unwrap();
    }

    #[track_caller]
    pub fn edit(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "{path} does not hold {from}");
        std::fs::write(self.path(path), text.replace(from, to)).unwrap();
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.path().join("work").join(path)
    }

    pub fn state_dir(&self) -> PathBuf {
        self.root.path().join("state")
    }

    pub fn exists(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path(path)).unwrap_or_else(|cause| panic!("cannot read {path}: {cause}"))
    }

    /// The words in the file `log`, with one space between them.
    pub fn log(&self) -> String {
        std::fs::read_to_string(self.path("log")).unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// A bash script in the test's folder, with `strictplay` on its PATH and `$REPOSITORY` set.
    pub fn command(&self, script: &str) -> Command {
        let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("bash");
        command.args(["-c", script]).current_dir(self.path("")).stdin(Stdio::null());
        command.env("PATH", path).env("REPOSITORY", REPOSITORY).env("STRICTPLAY_STATE_DIR", self.state_dir());
        command.env("KUBECONFIG", self.root.path().join("kubeconfig")).envs(self.environment.iter().cloned());
        command
    }

    pub fn sh(&self, script: &str) -> Ran {
        let start = Instant::now();
        let output = self.command(script).output().unwrap();
        Ran::new(script, &output, start.elapsed())
    }

    /// `arguments` are shell words.
    pub fn run(&self, arguments: &str) -> Ran {
        self.sh(&format!("exec strictplay {arguments}"))
    }

    /// Starts the binary, and leaves it running.
    pub fn spawn(&self, arguments: &str) -> Running {
        let child =
            self.command(&format!("exec strictplay {arguments}")).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        Running { child: child.unwrap(), arguments: arguments.to_owned(), start: Instant::now() }
    }

    #[track_caller]
    pub fn wait_for(&self, path: &str) {
        wait_until(path, || self.exists(path));
    }
}

pub struct Running {
    child: Child,
    arguments: String,
    start: Instant,
}

impl Running {
    /// `signal` is a name such as `INT`.
    pub fn signal(&self, signal: &str) {
        let script = format!("kill -s {signal} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }

    pub fn wait(self) -> Ran {
        Ran::new(&self.arguments, &self.child.wait_with_output().unwrap(), self.start.elapsed())
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn unindent(text: &str) -> String {
    let Some(text) = text.strip_prefix('\n') else { return text.to_owned() };
    let indent = text.len() - text.trim_start_matches(' ').len();
    text.trim_end().lines().map(|line| format!("{}\n", line.get(indent..).unwrap_or_default())).collect()
}
