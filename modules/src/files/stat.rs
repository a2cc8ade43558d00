use serde_json::{Value, json};

use super::describe;
use crate::host::{Algorithm, Metadata, Probe};
use crate::{Context, Fields, Module, Outcome, Result, parameters};

parameters! {
    /// Describes a path on the host.
    ///
    /// Returns `stat`, with `exists`, and if so `isdir`, `isreg`, `islnk`, `mode`, `size`, `checksum` and more.
    pub struct Stat {
        /// The path.
        path | dest | name: String,
        /// Whether to describe what a link points to.
        follow: bool = false,
        /// Whether to return a file's `checksum`.
        get_checksum: bool = true,
        /// How to compute it.
        checksum_algorithm | checksum | checksum_algo: Algorithm = "sha1",
        /// Whether to return `mimetype` and `charset`, from the `file` program.
        get_mime | mime | mime_type | "mime-type": bool = true,
        /// Whether to return `attr_flags`, `attributes` and `version`, from the `lsattr` program.
        get_attributes | attr | attributes: bool = true,
    }
}

/// Prints three parts with a NUL after each: type, attributes, and where a link leads.
const EXTRAS: &str = r#"
$2 && file -b --mime-type --mime-encoding -- "$1"; printf '\0'
$3 && lsattr -vd -- "$1"; printf '\0'
[ -L "$1" ] && { readlink -m -- "$1" || readlink -f -- "$1"; }; printf '\0'
"#;

const ATTRIBUTE_NAMES: &[(char, &str)] = &[
    ('A', "noatime"),
    ('a', "append"),
    ('c', "compressed"),
    ('C', "nocow"),
    ('d', "nodump"),
    ('D', "dirsync"),
    ('e', "extents"),
    ('E', "encrypted"),
    ('i', "immutable"),
    ('I', "indexed"),
    ('j', "journalled"),
    ('s', "zero"),
    ('S', "synchronous"),
    ('t', "notail"),
    ('T', "blockroot"),
    ('u', "undelete"),
];

impl Module for Stat {
    const NAMES: &'static [&'static str] = &["ansible.builtin.stat"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let path = context.expand(&self.path)?;
        let probe = Probe { follow: self.follow, checksum: self.get_checksum.then_some(self.checksum_algorithm) };
        let Some(found) = context.host.stat(&path, probe, &context.watch)? else {
            return Ok(Outcome::unchanged().with("stat", json!({"exists": false})));
        };
        let mut stat = Fields::from_iter([("exists".to_owned(), true.into())]);
        stat.extend(describe::details(&path, &found));
        stat.extend(self.extras(&path, &found, context)?);
        Ok(Outcome::unchanged().with("stat", stat))
    }
}

impl Stat {
    fn extras(&self, path: &str, found: &Metadata, context: &Context<'_>) -> Result<Fields> {
        let (mime, attributes) = (self.get_mime.to_string(), self.get_attributes.to_string());
        let argv = ["/bin/sh", "-c", EXTRAS, "stat", path, &mime, &attributes];
        let is_needed = self.get_mime || self.get_attributes || found.is_link();
        let output = if is_needed { context.run(&argv, None)?.stdout } else { Vec::new() };
        let output = String::from_utf8_lossy(&output);
        let mut parts = output.split('\0').map(|part| part.strip_suffix('\n').unwrap_or(part));
        let [mime, attributes, source] = [(); 3].map(|()| parts.next().unwrap_or_default());
        let mut extras = Outcome::default();
        for (name, letter) in [("readable", 'r'), ("writeable", 'w'), ("executable", 'x')] {
            extras.set(name, found.rights.contains(letter));
        }
        if let Some(target) = &found.target {
            extras = extras.with("lnk_source", source).with("lnk_target", &**target);
        }
        if self.get_mime {
            let (mimetype, charset) = mime.split_once("; charset=").unwrap_or(("unknown", "unknown"));
            extras = extras.with("mimetype", mimetype).with("charset", charset);
        }
        if self.get_attributes {
            let mut words = attributes.split_whitespace();
            let (version, flags) = (words.next(), words.next().unwrap_or_default().replace('-', ""));
            let names = ATTRIBUTE_NAMES.iter().filter(|(flag, _)| flags.contains(*flag)).map(|(_, name)| *name);
            extras =
                extras.with("version", version).with("attributes", Value::from_iter(names)).with("attr_flags", flags);
        }
        Ok(extras.fields)
    }
}
