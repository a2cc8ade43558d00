//! The one Python interpreter on this machine that runs filter, test and lookup plugins.
//!
//! Each side writes a line of JSON and reads one. A plugin may ask for a variable before it answers, and that
//! variable may call a plugin, so calls nest.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use parking_lot::ReentrantMutex;
use serde_json::{Value, json};

use super::{installation, search};
use crate::problem::{Problem, Result};
use crate::template::with_long_numbers_quoted;

struct Interpreter {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

static INTERPRETER: ReentrantMutex<RefCell<Option<Interpreter>>> = ReentrantMutex::new(RefCell::new(None));

/// Calls a plugin. `answer` gives the reply to each question that it asks: a variable's name, or null for all names.
pub fn call(
    kind: &str,
    name: &str,
    arguments: Value,
    options: Value,
    answer: &dyn Fn(&Value) -> Value,
) -> Result<Value> {
    installation::require(&format!("the {kind} `{name}`"))?;
    let interpreter = INTERPRETER.lock();
    let mut message = json!({
        "kind": kind, "name": name, "arguments": arguments, "options": options, "folders": search::folders(kind),
    });
    loop {
        let mut reply = exchange(&mut interpreter.borrow_mut(), &message)?;
        match (reply.get("question"), reply.get("error")) {
            (Some(question), _) => message = json!({ "answer": answer(question) }),
            (_, Some(error)) => {
                let mut problem = Problem::new(error.as_str().unwrap_or_default());
                problem.undefined = reply["undefined"].as_str().map(str::to_owned);
                return Err(problem);
            }
            _ => return Ok(reply["result"].take()),
        }
    }
}

fn exchange(slot: &mut Option<Interpreter>, message: &Value) -> Result<Value> {
    let broken = |cause| Problem::new(format!("the Python interpreter for plugins failed: {cause}"));
    let mut running = slot.take().map_or_else(start, Ok).map_err(broken)?;
    let mut talk = || {
        let mut line = String::new();
        running.input.write_all(format!("{message}\n").as_bytes())?;
        running.output.read_line(&mut line)?;
        serde_json::from_str(&with_long_numbers_quoted(&line))
            .map_err(|_| std::io::Error::other("it ended without an answer"))
    };
    let reply = talk();
    if reply.is_ok() {
        *slot = Some(running);
    } else {
        _ = running.child.kill();
        _ = running.child.wait();
    }
    reply.map_err(broken)
}

/// It ends when this process does, as its input is then closed.
fn start() -> std::io::Result<Interpreter> {
    let mut command = installation::script(include_str!("serve.py"));
    command.env(
        "ANSIBLE_COLLECTIONS_PATH",
        std::env::join_paths(search::collection_roots()).map_err(std::io::Error::other)?,
    );
    command.envs(search::config().file.iter().map(|file| ("ANSIBLE_CONFIG", file)));
    // What a plugin prints could hold secrets, and would not be masked.
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let (input, output) = child.stdin.take().zip(child.stdout.take()).ok_or(std::io::ErrorKind::BrokenPipe)?;
    Ok(Interpreter { child, input, output: BufReader::new(output) })
}
