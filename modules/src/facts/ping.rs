use crate::{Context, Error, Module, Outcome, Result, parameters};

parameters! {
    /// Checks that the host answers.
    ///
    /// Returns `ping`.
    pub struct Ping {
        /// What to return. `crash` fails the task.
        data: String = "pong",
    }
}

impl Module for Ping {
    const NAMES: &'static [&'static str] = &["ansible.builtin.ping"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        context.stat("/", false)?;
        if self.data == "crash" { Err(Error::failed("boom")) } else { Ok(Outcome::unchanged().with("ping", self.data)) }
    }
}
