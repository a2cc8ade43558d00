//! Reads what a module printed.

use serde_json::Value;
use strictplay_modules::host::Exit;
use strictplay_modules::parameter::FromArgument;
use strictplay_modules::{Context, Diff, Error, Fields, Note, Outcome, Result};

use crate::template::with_long_numbers_quoted;

/// How ansible-core words an unknown parameter.
const UNKNOWN_PARAMETER: &str = "Unsupported parameters for (";

pub fn outcome(name: &str, exit: &Exit, context: &Context<'_>) -> Result<Outcome> {
    let (stdout, stderr) = (String::from_utf8_lossy(&exit.stdout), String::from_utf8_lossy(&exit.stderr));
    let mut fields = match first_object(&stdout) {
        Some(Ok(fields)) => fields,
        unread => {
            let what = match unread {
                Some(Err(cause)) => format!("a result that is not JSON in UTF-8 ({cause})"),
                _ => "no result".to_owned(),
            };
            let outcome = Outcome::failed(format!("the module `{name}` printed {what}")).with("rc", exit.rc);
            let outcome = outcome.with("module_stdout", &*stdout).with("module_stderr", &*stderr);
            return Ok(outcome.with("stdout", stdout).with("stderr", stderr));
        }
    };
    let mut flag = |name| {
        fields.shift_remove(name).filter(|value| !value.is_null()).map(|value| bool::from_argument(value) != Ok(false))
    };
    let (changed, failed, skipped) = (flag("changed") == Some(true), flag("failed"), flag("skipped") == Some(true));
    let has_bad_rc = fields.get("rc").is_some_and(|rc| !rc.is_null() && rc != 0 && rc != "0");
    let mut outcome = Outcome { changed, skipped, failed: failed.unwrap_or(has_bad_rc), ..Outcome::default() };
    for notice in ["warnings", "deprecations"].iter().filter_map(|name| fields.shift_remove(*name)) {
        outcome.notes.extend(one_or_many(&notice).iter().map(|notice| Note::Warning(message(notice))));
    }
    if let Some(exception) = fields.get_mut("exception") {
        *exception = message(exception).into();
    }
    if let Some(diff) = fields.get("diff").filter(|_| context.diff) {
        outcome.diffs = one_or_many(diff).iter().filter_map(|diff| read_diff(diff, name)).collect();
    }
    fields.retain(|name, _| name != "invocation" && !name.starts_with("_ansible_"));
    outcome.fields = fields;
    if exit.rc != 0 && !outcome.failed {
        let text = format!("the module `{name}` reported no failure, but ended with status {}", exit.rc);
        if context.strict {
            outcome.failed = true;
            outcome = outcome.with("msg", text).with("module_stderr", stderr);
        } else {
            outcome.notes.push(Note::Tolerated(text));
        }
    }
    match outcome.text("msg") {
        Some(text) if outcome.failed && text.starts_with(UNKNOWN_PARAMETER) => Err(Error::usage(text)),
        _ => Ok(outcome),
    }
}

/// The result starts a line. Anything before or after it is noise.
fn first_object(text: &str) -> Option<serde_json::Result<Fields>> {
    let starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1));
    let mut candidates =
        starts.map(|at| text[at..].trim_start_matches([' ', '\t'])).filter(|rest| rest.starts_with('{'));
    serde_json::Deserializer::from_str(&with_long_numbers_quoted(candidates.next()?)).into_iter().next()
}

fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// The text of a warning or an error, which ansible-core wraps in a different way in each version.
fn message(value: &Value) -> String {
    let text = value.pointer("/event/msg").or(value.get("msg")).unwrap_or(value);
    text.as_str().map_or_else(|| text.to_string(), str::to_owned)
}

fn read_diff(diff: &Value, module: &str) -> Option<Diff> {
    let side = |name| match diff.get(name)? {
        Value::String(text) => Some(text.clone()),
        other => serde_json::to_string_pretty(other).ok().map(|text| text + "\n"),
    };
    let subject = diff.get("after_header").and_then(Value::as_str).unwrap_or(module).to_owned();
    let (before, after) = (side("before").unwrap_or_default(), side("after").or_else(|| side("prepared"))?);
    (before != after).then_some(Diff { subject, before, after })
}
