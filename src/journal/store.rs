//! The state folder: one folder a run, and an index of the runs that are unfinished.

use std::collections::HashSet;
use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::key::Key;
use super::{Journal, Writer};
use crate::digest::Digest;
use crate::files;
use crate::problem::{Problem, Result};

const FINISHED_RUNS_KEPT: usize = 50;

pub struct Store {
    root: PathBuf,
    key_file: PathBuf,
}

/// What relates one run to another. Each part is a digest.
#[derive(Debug, Clone, PartialEq)]
pub struct Identity {
    pub folder: String,
    /// The playbooks and inventories.
    pub subject: String,
    /// The limit, tags and starting task; or `check`, for a run that changes nothing.
    pub selection: String,
}

impl Identity {
    pub const CHECK: &str = "check";

    pub fn of_folder(folder: &Path) -> String {
        Digest::of_bytes(folder.as_os_str().as_encoded_bytes()).to_string()
    }
}

#[derive(Debug, Clone)]
pub struct Unfinished {
    pub run: String,
    pub identity: Identity,
    /// False once it is known to owe no handler, which spares new runs from reading its journal.
    pub may_owe: bool,
}

impl Store {
    pub fn locate() -> Result<Self> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let state_home = variable("XDG_STATE_HOME").or_else(|| Some(std::env::home_dir()?.join(".local/state")));
        let root = variable("STRICTPLAY_STATE_DIR").or_else(|| Some(state_home?.join("strictplay")));
        let root = root
            .ok_or_else(|| Problem::new("there is no home folder for the journal").hint("set STRICTPLAY_STATE_DIR"))?;
        let root = crate::source::absolute(&root);
        let key_file =
            variable("STRICTPLAY_KEY_FILE").map_or_else(|| root.join("key"), |path| crate::source::absolute(&path));
        Ok(Self::at(root, key_file))
    }

    pub fn at(root: PathBuf, key_file: PathBuf) -> Self {
        Self { root, key_file }
    }

    fn folder(&self, run: &str) -> PathBuf {
        self.root.join("runs").join(run)
    }

    fn marker(&self, unfinished: &Unfinished) -> PathBuf {
        let Unfinished { run, identity: Identity { folder, subject, selection }, may_owe } = unfinished;
        let owing = if *may_owe { "may-owe" } else { "clear" };
        self.root.join("unfinished").join(format!("{run}.{folder}.{subject}.{selection}.{owing}"))
    }

    fn unwritable(&self, cause: &std::io::Error) -> Problem {
        Problem::new(format!("cannot keep a journal in {}: {cause}", self.root.display()))
            .hint("set STRICTPLAY_STATE_DIR to a folder that you can write to")
    }

    /// Starts the journal of a new run, and returns its name. Names sort by time.
    pub fn create(&self) -> Result<(String, Writer)> {
        let mut private = DirBuilder::new();
        private.mode(0o700);
        for part in ["runs", "unfinished"] {
            DirBuilder::new()
                .mode(0o700)
                .recursive(true)
                .create(self.root.join(part))
                .map_err(|cause| self.unwritable(&cause))?;
        }
        let key = Key::read_or_make(&self.key_file)?;
        loop {
            let now = jiff::Timestamp::now();
            let run = format!("{}-{:03}", now.strftime("%Y%m%d-%H%M%S"), now.subsec_millisecond());
            match private.create(self.folder(&run)) {
                Ok(()) => return Writer::create(&self.folder(&run).join("journal"), &key).map(|writer| (run, writer)),
                Err(cause) if cause.kind() == std::io::ErrorKind::AlreadyExists => {}
                Err(cause) => return Err(self.unwritable(&cause)),
            }
        }
    }

    pub fn open(&self, run: &str, to_append: bool) -> Result<Journal> {
        Journal::open(&self.folder(run).join("journal"), &|| Key::read(&self.key_file), to_append)
    }

    pub fn is_running(&self, run: &str) -> bool {
        File::open(self.folder(run).join("journal")).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    fn names(&self, part: &str) -> Vec<String> {
        let paths = files::list_folder(&self.root.join(part)).unwrap_or_default();
        paths.iter().map(|path| files::file_name(path).to_owned()).collect()
    }

    /// The oldest comes first.
    pub fn runs(&self) -> Vec<String> {
        self.names("runs")
    }

    /// The run that has this name, or whose name starts or ends so.
    pub fn find(&self, given: &str) -> Result<String> {
        let runs: Vec<String> =
            self.runs().into_iter().filter(|run| run.starts_with(given) || run.ends_with(given)).collect();
        let problem = match &runs[..] {
            [run] => return Ok(run.clone()),
            [] => Problem::new(format!("there is no run `{given}` in {}", self.root.display())),
            _ => Problem::new(format!("`{given}` could be any of {} runs", runs.len())),
        };
        Err(problem.hint("`strictplay runs` lists them"))
    }

    /// The oldest comes first.
    pub fn unfinished(&self) -> Vec<Unfinished> {
        let parse = |name: &String| {
            let [run, folder, subject, selection, owing] =
                name.split('.').map(str::to_owned).collect::<Vec<_>>().try_into().ok()?;
            Some(Unfinished { run, identity: Identity { folder, subject, selection }, may_owe: owing != "clear" })
        };
        self.names("unfinished")
            .iter()
            .filter_map(parse)
            .filter(|unfinished| self.folder(&unfinished.run).exists())
            .collect()
    }

    pub fn mark_unfinished(&self, unfinished: &Unfinished) -> Result<()> {
        let created = File::options().append(true).create(true).mode(0o600).open(self.marker(unfinished));
        created.map_err(|cause| self.unwritable(&cause))?;
        _ = fs::remove_file(self.marker(&Unfinished { may_owe: !unfinished.may_owe, ..unfinished.clone() }));
        Ok(())
    }

    pub fn mark_finished(&self, unfinished: &Unfinished) {
        for may_owe in [true, false] {
            _ = fs::remove_file(self.marker(&Unfinished { may_owe, ..unfinished.clone() }));
        }
    }

    /// Removes the oldest finished runs. An unfinished run is never removed.
    pub fn prune(&self) {
        let mut runs = self.runs();
        if runs.len() > FINISHED_RUNS_KEPT {
            let unfinished: HashSet<String> =
                self.names("unfinished").iter().filter_map(|name| Some(name.split_once('.')?.0.to_owned())).collect();
            runs.retain(|run| !unfinished.contains(run));
            for run in runs.iter().rev().skip(FINISHED_RUNS_KEPT).filter(|run| !self.is_running(run)) {
                _ = fs::remove_dir_all(self.folder(run));
            }
        }
    }
}
