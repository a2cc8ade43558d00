//! Files as return values.

use jiff::Timestamp;

use crate::host::{FileKind, Metadata};
use crate::{Fields, Outcome};

/// The `file` module's word for what is there.
pub fn state(found: Option<&Metadata>) -> &'static str {
    match found {
        None => "absent",
        Some(found) if found.is_link() => "link",
        Some(found) if found.is_directory() => "directory",
        Some(found) if found.links > 1 => "hard",
        Some(_) => "file",
    }
}

/// Adds what a module that writes a file returns about it.
pub fn summary(outcome: Outcome, found: Option<&Metadata>) -> Outcome {
    let Some(found) = found else { return outcome };
    outcome
        .with("uid", found.uid)
        .with("gid", found.gid)
        .with("owner", found.owner.clone().unwrap_or_else(|| found.uid.to_string()))
        .with("group", found.group.clone().unwrap_or_else(|| found.gid.to_string()))
        .with("mode", format!("{:04o}", found.mode))
        .with("state", state(Some(found)))
        .with("size", found.size)
}

/// What `stat` and `find` return about a path.
pub fn details(path: &str, found: &Metadata) -> Fields {
    const KINDS: [(&str, FileKind); 7] = [
        ("isdir", FileKind::Directory),
        ("ischr", FileKind::CharacterDevice),
        ("isblk", FileKind::BlockDevice),
        ("isreg", FileKind::File),
        ("isfifo", FileKind::Fifo),
        ("islnk", FileKind::Link),
        ("issock", FileKind::Socket),
    ];
    /// From the lowest bit up.
    const BITS: [&str; 12] =
        ["xoth", "woth", "roth", "xgrp", "wgrp", "rgrp", "xusr", "wusr", "rusr", "", "isgid", "isuid"];
    let seconds = |time: Timestamp| time.as_duration().as_secs_f64();
    let mut fields = Outcome::default()
        .with("path", path)
        .with("mode", format!("{:04o}", found.mode))
        .with("uid", found.uid)
        .with("gid", found.gid)
        .with("size", found.size)
        .with("inode", found.inode)
        .with("dev", found.device)
        .with("nlink", found.links)
        .with("blocks", found.blocks)
        .with("block_size", found.block_size)
        .with("atime", seconds(found.accessed))
        .with("mtime", seconds(found.modified))
        .with("ctime", seconds(found.status_changed))
        .fields;
    fields.extend(KINDS.map(|(name, kind)| (name.to_owned(), (found.kind == kind).into())));
    let bits = BITS.iter().enumerate().filter(|(_, name)| !name.is_empty());
    fields.extend(bits.map(|(bit, name)| ((*name).to_owned(), (found.mode >> bit & 1 == 1).into())));
    for (name, value) in [("pw_name", &found.owner), ("gr_name", &found.group), ("checksum", &found.checksum)] {
        fields.extend(value.as_deref().map(|value| (name.to_owned(), value.into())));
    }
    fields
}
