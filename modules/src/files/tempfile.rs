use super::describe;
use crate::host::Change;
use crate::{Context, Module, Outcome, Result, choices, parameters, paths};

choices! {
    pub enum State { File = "file", Directory = "directory" }
}

parameters! {
    /// Creates a file or a folder with an unused name, which only its owner can use.
    ///
    /// Returns `path`.
    pub struct Tempfile {
        /// What to create.
        state: State = "file",
        /// Where to create it. The default is `$TMPDIR` or `/tmp`.
        path: Option<String>,
        /// The start of the name.
        prefix: String = "ansible.",
        /// The end of the name.
        suffix: String = "",
    }
}

impl Module for Tempfile {
    const NAMES: &'static [&'static str] = &["ansible.builtin.tempfile"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        if context.check_mode {
            return Ok(Outcome::skipped("tempfile does not run in check mode"));
        }
        let folder = self.path.map_or_else(|| context.temporary_folder(), |path| context.expand(&path))?;
        let path = &paths::join(&folder, &format!("{}{}{}", self.prefix, &paths::random_name()[..8], self.suffix));
        match self.state {
            State::File => context.write(path, &[], &[])?,
            State::Directory => context.apply(&[Change::MakeDirectory { path, mode: 0o700 }])?,
        }
        Ok(describe::summary(Outcome::changed(true).with("path", &**path), context.stat(path, false)?.as_ref()))
    }
}
