//! Lets a command module do all that it usually does, except start its process.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::host::{Account, Change, Connection, Exit, Metadata, NewFile, Probe, Process};
use crate::{Context, Definition, Fields, Host, Outcome, Progress, Result, Watch};

/// The process that a module would have run.
pub struct Launch {
    pub argv: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub directory: Option<String>,
    pub stdin: Option<Vec<u8>>,
    /// What the module would have removed once the process had ended.
    pub leftover: String,
}

/// There is no launch if the module found that it had nothing to run.
pub fn rehearse(
    definition: &Definition,
    arguments: Fields,
    context: &Context<'_>,
) -> (Result<Outcome>, Option<Launch>) {
    let stage =
        Arc::new(Stage { host: Arc::clone(context.host), heard: AtomicBool::new(false), launch: Mutex::default() });
    let host: Arc<dyn Host> = stage.clone();
    let progress = |_: Progress<'_>| stage.heard.store(true, Ordering::Relaxed);
    let result = (definition.run)(
        arguments,
        &Context { host: &host, watch: Watch { progress: &progress, ..context.watch }, ..*context },
    );
    (result, stage.launch().take())
}

struct Stage {
    host: Arc<dyn Host>,
    heard: AtomicBool,
    launch: Mutex<Option<Launch>>,
}

impl Stage {
    fn launch(&self) -> MutexGuard<'_, Option<Launch>> {
        self.launch.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Host for Stage {
    fn run(&self, process: &Process<'_>, watch: &Watch<'_>) -> Result<Exit> {
        // Only the task's own process has a listener. A helper runs as usual.
        (watch.progress)(Progress::Waiting(""));
        if !self.heard.swap(false, Ordering::Relaxed) {
            return self.host.run(process, watch);
        }
        *self.launch() = Some(Launch {
            argv: process.argv.to_vec(),
            environment: process.environment.to_vec(),
            directory: process.directory.map(str::to_owned),
            stdin: process.stdin.map(<[u8]>::to_vec),
            leftover: String::new(),
        });
        Ok(Exit { deferred: true, ..Exit::default() })
    }

    fn apply(&self, changes: &[Change<'_>], watch: &Watch<'_>) -> Result<()> {
        if let (Some(launch), [Change::Remove { path }]) = (&mut *self.launch(), changes) {
            (*path).clone_into(&mut launch.leftover);
            return Ok(());
        }
        self.host.apply(changes, watch)
    }

    fn find_process(&self, handle: &str, watch: &Watch<'_>) -> Result<Option<i32>> {
        self.host.find_process(handle, watch)
    }

    fn account(&self, watch: &Watch<'_>) -> Result<Arc<Account>> {
        self.host.account(watch)
    }

    fn stat(&self, path: &str, probe: Probe, watch: &Watch<'_>) -> Result<Option<Metadata>> {
        self.host.stat(path, probe, watch)
    }

    fn list(&self, path: &str, watch: &Watch<'_>) -> Result<Vec<(String, Metadata)>> {
        self.host.list(path, watch)
    }

    fn read(&self, path: &str, sink: &mut dyn Write, watch: &Watch<'_>) -> Result<()> {
        self.host.read(path, sink, watch)
    }

    fn create(&self, file: NewFile<'_>, then: &[Change<'_>], watch: &Watch<'_>) -> Result<()> {
        self.host.create(file, then, watch)
    }

    fn connect(&self, address: &str, port: u16, watch: &Watch<'_>) -> Result<Connection> {
        self.host.connect(address, port, watch)
    }
}
