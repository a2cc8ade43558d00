use base64::prelude::{BASE64_STANDARD, Engine};

use crate::{Context, Error, Module, Outcome, Result, parameters};

parameters! {
    /// Reads a file on the host.
    ///
    /// Returns `content`, in base64, with `encoding` and `source`.
    pub struct Slurp {
        /// The file.
        src | path: String,
    }
}

impl Module for Slurp {
    const NAMES: &'static [&'static str] = &["ansible.builtin.slurp"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let path = context.expand(&self.src)?;
        let content = match context.read(&path) {
            Err(Error::Failed(_)) if context.stat(&path, true)?.is_none() => {
                Err(Error::failed(format!("file not found: {path}")))
            }
            content => content,
        };
        Ok(Outcome::unchanged()
            .with("content", BASE64_STANDARD.encode(content?))
            .with("source", path)
            .with("encoding", "base64"))
    }
}
