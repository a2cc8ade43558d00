use std::os::unix::fs::MetadataExt;

use super::{Content, Installation};
use crate::{Context, Error, Fields, Module, Outcome, RenderOptions, Result, parameters, paths};

parameters! {
    /// Renders a Jinja template into a file on the host.
    ///
    /// Returns what `copy` does.
    pub struct Template {
        /// The template, looked for in `templates`.
        src: String,
        /// Whether to remove the first line break after a block. The default is to.
        trim_blocks: Option<bool>,
        /// Whether to remove the blanks before a block that starts a line.
        lstrip_blocks: Option<bool>,
        /// The line break to write: `\n`, `\r` or `\r\n`.
        newline_sequence: Option<String>,
        /// What starts a block, in place of `{%`.
        block_start_string: Option<String>,
        /// What ends a block, in place of `%}`.
        block_end_string: Option<String>,
        /// What starts an expression, in place of `{{`.
        variable_start_string: Option<String>,
        /// What ends an expression, in place of `}}`.
        variable_end_string: Option<String>,
        /// What starts a comment, in place of `{#`.
        comment_start_string: Option<String>,
        /// What ends a comment, in place of `#}`.
        comment_end_string: Option<String>,
    }
    with { installation: Installation }
}

impl Module for Template {
    const NAMES: &'static [&'static str] = &["ansible.builtin.template"];
    const UNSUPPORTED: &'static [&'static str] =
        &["attributes", "attr", "selevel", "serole", "setype", "seuser", "output_encoding"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let newline_sequence = self.newline_sequence.map(|text| text.replace("\\r", "\r").replace("\\n", "\n"));
        if !matches!(newline_sequence.as_deref(), None | Some("\n" | "\r" | "\r\n")) {
            return Err(Error::usage(r"`newline_sequence` must be \n, \r or \r\n"));
        }
        let options = RenderOptions {
            trim_blocks: self.trim_blocks,
            lstrip_blocks: self.lstrip_blocks,
            newline_sequence,
            block_start_string: self.block_start_string,
            block_end_string: self.block_end_string,
            variable_start_string: self.variable_start_string,
            variable_end_string: self.variable_end_string,
            comment_start_string: self.comment_start_string,
            comment_end_string: self.comment_end_string,
            variables: Fields::from_iter([("template_destpath".to_owned(), self.installation.dest.as_str().into())]),
        };
        let rendered = context.controller.render(&self.src, &options)?;
        let source = rendered.path.metadata().map_err(|cause| Error::io("read", rendered.path.display(), &cause))?;
        let dest = context.expand(&self.installation.dest)?;
        let content = Content::Bytes(rendered.text.as_bytes());
        let installation = self.installation.preserving(source.mode() & 0o7777);
        Ok(installation.install(&dest, Some(paths::file_name(&self.src)), content, context)?.with("src", self.src))
    }
}
