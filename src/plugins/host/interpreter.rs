//! The warm Python interpreters on hosts. `fork_server.py` is their code, and `client.sh` hands one a task.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use strictplay_modules::host::{Exit, Process};
use strictplay_modules::{Context, Error, Fields, Progress, Result, Watch, split_words};

use super::Task;
use super::imports::{Bundle, Bundles};
use crate::plugins::Module;

/// The client's status when the interpreter has ended, and so never saw the task.
const GONE: i32 = 75;

/// Runs the first Python that works, as `python3` itself may be too old.
const DISCOVERY: &str = r#"for python in /usr/bin/python3 python3 python3.14 python3.13 python3.12 python3.11 python3.10 python3.9 python3.8; do
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 8))' </dev/null 2>/dev/null && exec "$python" "$@"
done
echo 'there is no Python 3.8 or later' >&2; exit 127"#;

const BOOTSTRAP: &str = "import sys; sys.path[:] = filter(None, sys.path); import json; exec(json.loads(input()))";

/// A connection and its generation, an interpreter's words, and the variables that are read only when it starts.
type Key = ((usize, u64), Vec<String>, Vec<(String, String)>);

#[derive(Default)]
struct Interpreters(Mutex<HashMap<Key, Arc<Mutex<Option<Interpreter>>>>>);

struct Interpreter {
    folder: String,
    /// The code that it has been sent.
    has: Bundle,
}

#[derive(Deserialize)]
struct Answer {
    rc: i32,
    stdout: String,
    stderr: String,
}

pub fn run(
    module: &Module,
    import_name: &str,
    arguments: Fields,
    task: &Task<'_>,
    context: &Context<'_>,
) -> Result<Exit> {
    let bundle = context.shared.get::<Bundles>().of(&module.path, import_name)?;
    let python = match (task.interpreter)("python")? {
        Some(line) => split_words(&line)?,
        None => ["sh", "-c", DISCOVERY, "sh"].map(str::to_owned).into(),
    };
    let is_read_at_start = |(name, _): &&(String, String)| {
        ["PYTHON", "LD_", "LC_", "LANG", "TZ"].iter().any(|start| name.starts_with(start))
    };
    let key: Key = (
        (Arc::as_ptr(context.host).addr(), context.host.generation()),
        python,
        context.environment.iter().filter(is_read_at_start).cloned().collect(),
    );
    let slot = Arc::clone(context.shared.get::<Interpreters>().0.lock().entry(key.clone()).or_default());
    let environment: HashMap<_, _> = context.environment.iter().cloned().collect();
    let mut request = json!({ "module": import_name, "arguments": arguments, "environment": environment });
    for _ in 0..2 {
        let (folder, missing) = {
            let mut slot = slot.lock();
            let running = slot.take().map_or_else(|| start(&key, &bundle, context), Ok)?;
            let running = slot.insert(running);
            let missing = bundle.iter().filter(|(path, code)| running.has.get(*path) != Some(code));
            (running.folder.clone(), missing.map(|(path, code)| (path.clone(), Arc::clone(code))).collect::<Bundle>())
        };
        request["files"] = json!(missing);
        let argv = ["/bin/sh", "-c", include_str!("client.sh"), "strictplay-module", &folder].map(str::to_owned);
        let exit = run_unseen(
            &Process { argv: &argv, stdin: Some(request.to_string().as_bytes()), ..Process::default() },
            context,
        )?;
        let mut slot = slot.lock();
        if exit.rc == GONE {
            slot.take_if(|running| running.folder == folder);
            continue;
        }
        let answer: Answer = serde_json::from_slice(&exit.stdout)
            .map_err(|_| ended("ended during the task, whose outcome is unknown", &exit))?;
        if let Some(running) = slot.as_mut().filter(|running| running.folder == folder) {
            running.has.extend(missing);
        }
        return Ok(Exit {
            rc: answer.rc,
            stdout: answer.stdout.into(),
            stderr: answer.stderr.into(),
            ..Exit::default()
        });
    }
    Err(Error::failed("Python on the host ends as soon as it has started"))
}

fn start((_, python, environment): &Key, bundle: &Bundle, context: &Context<'_>) -> Result<Interpreter> {
    let argv: Vec<String> = python.iter().cloned().chain(["-c", BOOTSTRAP].map(str::to_owned)).collect();
    let owner = context.host.account(&context.watch)?.lifeline;
    let input = format!("{}\n{}\n{owner}\n", json!(include_str!("fork_server.py")), json!(bundle));
    let process = Process { argv: &argv, environment, directory: None, stdin: Some(input.as_bytes()) };
    let exit = context.host.run(&process, &context.watch.silent())?;
    let stdout = String::from_utf8_lossy(&exit.stdout);
    let folder = stdout.lines().last().filter(|_| exit.rc == 0);
    let folder = folder.ok_or_else(|| ended("cannot be started (`ansible_python_interpreter` chooses it)", &exit))?;
    Ok(Interpreter { folder: folder.to_owned(), has: bundle.clone() })
}

fn ended(how: &str, exit: &Exit) -> Error {
    Error::failed(format!("Python on the host {how}: {}", String::from_utf8_lossy(exit.stderr.trim_ascii())))
}

/// Runs the task's own process, whose output is for this program and not for the user.
pub fn run_unseen(process: &Process<'_>, context: &Context<'_>) -> Result<Exit> {
    let progress = |progress: Progress<'_>| {
        if matches!(progress, Progress::Started { .. }) {
            (context.watch.progress)(progress);
        }
    };
    context.host.run(process, &Watch { progress: &progress, ..context.watch })
}
