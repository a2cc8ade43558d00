//! Modules in any language, which are copied to the host for each task.

use serde_json::Value;
use strictplay_modules::host::{Change, Exit, Process};
use strictplay_modules::{Context, Error, Fields, Result, quote, split_words};

use super::Task;
use crate::plugins::{Module, Style};
use crate::{files, template};

pub fn run(module: &Module, arguments: &Fields, task: &Task<'_>, context: &Context<'_>) -> Result<Exit> {
    let mut code = std::fs::read(&module.path).map_err(|cause| Error::io("read", module.path.display(), &cause))?;
    let text = match module.style {
        Style::Words => arguments.iter().map(|(name, value)| word(name, value)).collect(),
        _ => Value::from(arguments.clone()).to_string(),
    };
    if module.style == Style::Embedded {
        code = String::from_utf8_lossy(&code).replace(Module::ARGUMENTS_MARKER, &text).into_bytes();
    }
    let mut argv = interpreter(&code, task)?;
    // The task's PATH is for the module, and may not lead to mktemp.
    let environment: Vec<_> = context.environment.iter().filter(|(name, _)| name != "PATH").cloned().collect();
    let made = Context { environment: &environment, ..*context }.run(&["mktemp", "-d"], None)?;
    if made.rc != 0 {
        return Err(Error::failed(format!(
            "cannot make a folder for the module: {}",
            String::from_utf8_lossy(&made.stderr)
        )));
    }
    let folder = String::from_utf8_lossy(made.stdout.trim_ascii()).into_owned();
    let (program, input) =
        (format!("{folder}/module_{}", files::file_name(&module.path)), format!("{folder}/arguments"));
    argv.extend([program.clone(), input.clone()]);
    let run = || {
        context.write(&program, &code, &[Change::SetMode { path: &program, mode: 0o700 }])?;
        context.write(&input, text.as_bytes(), &[])?;
        super::interpreter::run_unseen(
            &Process { argv: &argv, environment: context.environment, ..Process::default() },
            context,
        )
    };
    let exit = run();
    context.discard(&folder);
    exit
}

/// `name=value` as a shell would read it.
fn word(name: &str, value: &Value) -> String {
    let text = if value.is_null() { "None".to_owned() } else { template::to_text(&template::from_json(value)) };
    format!("{}={} ", quote(name), quote(&text))
}

/// The words of a script's `#!` line, or of the variable that replaces it.
fn interpreter(code: &[u8], task: &Task<'_>) -> Result<Vec<String>> {
    let Some(line) = code.strip_prefix(b"#!").and_then(|rest| rest.split(|byte| *byte == b'\n').next()) else {
        return Ok(Vec::new());
    };
    let mut words: Vec<String> = String::from_utf8_lossy(line).split_whitespace().map(str::to_owned).collect();
    let name = words.first().and_then(|program| program.rsplit('/').next()).unwrap_or_default();
    let replacement = match name {
        "python" | "python3" => (task.interpreter)("python")?.or(Some("python3".to_owned())),
        name => (task.interpreter)(name)?,
    };
    if let Some(replacement) = replacement.filter(|_| !words.is_empty()) {
        words.splice(..1, split_words(&replacement)?);
    }
    Ok(words)
}
