use serde_json::Value;

use super::link::point;
use super::{Content, Installation, Mode, describe};
use crate::host::{Local, Metadata, Probe};
use crate::parameter::python_text;
use crate::{Context, Error, Host, Module, Outcome, Result, parameters, paths};

parameters! {
    /// Puts a file, a folder or some text on the host.
    ///
    /// Returns `dest`, `checksum`, `mode`, `owner`, `group`, `uid`, `gid`, `size` and `state`, and after a change to a
    /// file of up to 16 MiB, `md5sum`.
    pub struct Copy {
        /// The file or folder, looked for in `files`. Of a folder that ends with `/`, only the contents are copied.
        src: Option<String>,
        /// The text to write, in place of `src`. A list or a map is written as JSON.
        content: Option<Value>,
        /// Whether `src` is on the host already.
        remote_src: bool = false,
        /// Whether to copy what the links in a folder point to. The default is to, except with `remote_src`.
        local_follow: Option<bool>,
    }
    with { installation: Installation }
}

impl Module for Copy {
    const NAMES: &'static [&'static str] = &["ansible.builtin.copy"];
    const UNSUPPORTED: &'static [&'static str] =
        &["attributes", "attr", "selevel", "serole", "setype", "seuser", "decrypt"];

    fn run(mut self, context: &Context<'_>) -> Result<Outcome> {
        let dest = context.expand(&self.installation.dest)?;
        if dest.is_empty() {
            return Err(Error::usage("`dest` is empty"));
        }
        match (self.src.take().filter(|src| !src.is_empty()), self.content.take()) {
            (Some(src), None) => Ok(self.copy(&src, &dest, context)?.with("src", src)),
            (None, Some(content)) => {
                let text = if content.is_array() || content.is_object() {
                    spaced_json(&content)
                } else {
                    python_text(content)
                };
                self.installation.install(&dest, None, Content::Bytes(text.as_bytes()), context)
            }
            _ => Err(Error::usage("give either `src` or `content`")),
        }
    }
}

impl Copy {
    fn copy(&self, src: &str, dest: &str, context: &Context<'_>) -> Result<Outcome> {
        let source = if self.remote_src {
            context.expand(src)?
        } else {
            context.controller.find_source("files", src)?.to_string_lossy().into_owned()
        };
        let found = self.origin(context).stat(&source, Probe { follow: true, checksum: None }, &context.watch)?;
        let found = found.ok_or_else(|| Error::failed(format!("Source {source} not found")))?;
        let name = paths::file_name(if self.remote_src { &source } else { src });
        if !found.is_directory() {
            let content = if self.remote_src { Content::Remote(&source) } else { Content::Local(source.as_ref()) };
            return self.installation.preserving(found.mode).install(dest, Some(name), content, context);
        }
        let root = if src.ends_with('/') { dest.to_owned() } else { paths::join(dest, name) };
        let mut outcome = Outcome::changed(self.installation.folder_attributes().make_directories(dest, context)?);
        self.copy_tree(&source, &found, &root, &mut Vec::new(), &mut outcome, context)?;
        let dest = if self.remote_src { dest.to_owned() } else { paths::join(dest, "") };
        Ok(describe::summary(outcome, context.stat(&dest, true)?.as_ref()).with("dest", dest))
    }

    fn origin<'a>(&self, context: &Context<'a>) -> &'a dyn Host {
        if self.remote_src { &**context.host } else { &Local }
    }

    /// `ancestors` are the folders being copied and their copies, so that no link or nesting makes the copy endless.
    fn copy_tree(
        &self,
        source: &str,
        folder: &Metadata,
        dest: &str,
        ancestors: &mut Vec<(u64, u64)>,
        outcome: &mut Outcome,
        context: &Context<'_>,
    ) -> Result<()> {
        let origin = self.origin(context);
        let entries = origin.list(source, &context.watch)?;
        let mut attributes = self.installation.folder_attributes();
        if self.remote_src {
            attributes.mode.get_or_insert(Mode::Bits(folder.mode | 0o700));
        }
        outcome.changed |= attributes.make_directories(dest, context)?;
        let depth = ancestors.len();
        ancestors.push((folder.device, folder.inode));
        ancestors.extend(context.stat(dest, true)?.map(|copy| (copy.device, copy.inode)));
        for (name, mut entry) in entries {
            let (from, to) = (paths::join(source, &name), paths::join(dest, &name));
            let look = |follow| origin.stat(&from, Probe { follow, checksum: None }, &context.watch);
            let is_ancestor = |found: &Metadata| ancestors.contains(&(found.device, found.inode));
            if entry.is_link() && self.local_follow.unwrap_or(!self.remote_src) {
                entry = look(true)?.filter(|target| !is_ancestor(target)).unwrap_or(entry);
            }
            if entry.is_link() {
                let target = look(false)?.and_then(|link| link.target).unwrap_or_default();
                outcome.changed |= point(&to, context.stat(&to, false)?.as_ref(), &target, context)?;
            } else if !entry.is_directory() {
                let file = self.copy_member(&from, &entry, &to, context)?;
                outcome.changed |= file.changed;
                outcome.diffs.extend(file.diffs);
                if file.failed {
                    (outcome.failed, outcome.fields) = (true, file.fields);
                }
            } else if !is_ancestor(&entry) {
                self.copy_tree(&from, &entry, &to, ancestors, outcome, context)?;
            }
            if outcome.failed {
                break;
            }
        }
        ancestors.truncate(depth);
        Ok(())
    }

    fn copy_member(&self, from: &str, entry: &Metadata, to: &str, context: &Context<'_>) -> Result<Outcome> {
        if !entry.is_file() {
            return Err(Error::failed(format!("cannot copy {from}: it is not a file, a folder or a link")));
        }
        let mut installation = self.installation.preserving(entry.mode);
        if self.remote_src {
            installation.replacement.attributes.mode.get_or_insert(Mode::Bits(entry.mode));
            installation.place(to, false, Content::Remote(from), context)
        } else {
            installation.place(to, false, Content::Local(&context.controller.find_source("files", from)?), context)
        }
    }
}

/// JSON as Python writes it by default: a space after each `,` and `:`, and only ASCII.
fn spaced_json(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(spaced_json).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let pair =
                |(key, value): (&String, _)| format!("{}: {}", spaced_json(&key.as_str().into()), spaced_json(value));
            format!("{{{}}}", fields.iter().map(pair).collect::<Vec<_>>().join(", "))
        }
        scalar => {
            let spell = |unit: u16| {
                u8::try_from(unit)
                    .ok()
                    .filter(u8::is_ascii)
                    .map_or_else(|| format!("\\u{unit:04x}"), |byte| char::from(byte).into())
            };
            scalar.to_string().encode_utf16().map(spell).collect()
        }
    }
}
