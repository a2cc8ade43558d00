use super::job::{Job, State};
use crate::{Context, Fields, Module, Note, Outcome, Result, parameters};

parameters! {
    /// Judges the background jobs that no task collected. The run calls it by itself, at its end.
    ///
    /// Fails as the first failed job did. A job that still runs is listed and left alone.
    pub struct AsyncVerify {
        /// The jobs: each has a `jid`, and may have `errors_ignored`.
        items: Vec<Fields>,
    }
}

impl Module for AsyncVerify {
    const NAMES: &'static [&'static str] = &["strictplay.builtin.async_verify"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let mut verdict = Outcome::unchanged();
        for item in &self.items {
            let id = item.get("jid").and_then(|id| id.as_str()).unwrap_or_default();
            let note = match Job::named(id, context)?.state(context)? {
                State::Running(command) => {
                    Note::Unverified(format!("the background job {id} is still running: {command}"))
                }
                State::Lost(cause) => Note::Unverified(format!("the background job {id}: {cause}")),
                State::Ended(outcome) if !outcome.failed => continue,
                State::Ended(outcome) => {
                    let message = format!(
                        "the background job {id} failed uncollected: {}",
                        outcome.text("msg").unwrap_or_default()
                    );
                    if !verdict.failed && item.get("errors_ignored") != Some(&true.into()) {
                        (verdict.failed, verdict.fields) = (true, outcome.with("msg", message).fields);
                        continue;
                    }
                    let last_words = outcome.text("stderr").and_then(|stderr| stderr.lines().last());
                    Note::Warning([Some(&*message), last_words].into_iter().flatten().collect::<Vec<_>>().join(": "))
                }
            };
            verdict.notes.push(note);
        }
        Ok(verdict)
    }
}
