//! The `pause` module. It is here, not among the others, because it needs the terminal.

use std::time::{Duration, Instant};

use strictplay_modules::{Context, Definition, Error, Module, Outcome, Progress, Result, parameters};

use crate::output::Output;
use crate::prompt;

pub static PAUSE: Definition = Definition::of::<Pause>();

/// How `pause` reaches the run's output, through [`Context::shared`].
#[derive(Default)]
pub struct Console(pub parking_lot::Mutex<Option<(std::sync::Arc<Output>, std::sync::Arc<crate::secrets::Secrets>)>>);

parameters! {
    /// Waits for a time, or for the Enter key. It runs once, not once a host. With no terminal, a prompt fails.
    pub struct Pause {
        /// How many minutes to wait.
        minutes: Option<f64>,
        /// How many seconds to wait.
        seconds: Option<f64>,
        /// What to ask. The answer is returned as `user_input`.
        prompt: Option<String>,
        /// Whether what is typed is shown. If not, it is masked from then on.
        echo: bool = true,
    }
}

impl Module for Pause {
    const NAMES: &'static [&'static str] = &["ansible.builtin.pause"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let (start, mut outcome) = (Instant::now(), Outcome::unchanged());
        let answer = match (self.minutes.map(|minutes| minutes * 60.0), self.seconds) {
            (Some(_), Some(_)) => return Err(Error::usage("give `minutes` or `seconds`, not both")),
            (Some(seconds), None) | (None, Some(seconds)) => {
                (context.watch.progress)(Progress::Waiting(
                    &self.prompt.unwrap_or_else(|| format!("pausing for {seconds} s")),
                ));
                context.watch.sleep(Duration::try_from_secs_f64(seconds).unwrap_or_default())?;
                String::new()
            }
            (None, None) if !context.strict && !prompt::has_terminal() => String::new(),
            (None, None) => {
                let question = format!("{}: ", self.prompt.as_deref().unwrap_or("Press Enter to continue").trim_end());
                let console = context.shared.get::<Console>().0.lock().clone();
                let (output, secrets) = console.ok_or_else(|| Error::usage("`pause` cannot prompt here"))?;
                output.while_asking(|| prompt::ask(&secrets.masked(&question), self.echo, &context.watch))?
            }
        };
        outcome.secrets.extend((!self.echo).then(|| answer.clone()));
        let waited = start.elapsed();
        let stdout = format!("Paused for {:.2} seconds", waited.as_secs_f64());
        let outcome = outcome.with("user_input", answer).with("delta", waited.as_secs()).with("echo", self.echo);
        Ok(outcome.with("rc", 0).with("stdout", stdout).with("stderr", ""))
    }
}
