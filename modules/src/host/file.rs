use std::io::Read;

use jiff::Timestamp;

use super::Algorithm;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum FileKind {
    #[default]
    File,
    Directory,
    Link,
    BlockDevice,
    CharacterDevice,
    Fifo,
    Socket,
}

impl FileKind {
    /// From `st_mode`.
    pub(super) fn of(mode: u32) -> Self {
        match mode & 0o170_000 {
            0o040_000 => Self::Directory,
            0o120_000 => Self::Link,
            0o060_000 => Self::BlockDevice,
            0o020_000 => Self::CharacterDevice,
            0o010_000 => Self::Fifo,
            0o140_000 => Self::Socket,
            _ => Self::File,
        }
    }
}

/// What to find out about a path.
#[derive(Debug, Clone, Copy, Default)]
pub struct Probe {
    /// Describe what a link points to.
    pub follow: bool,
    pub checksum: Option<Algorithm>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Metadata {
    pub kind: FileKind,
    /// The twelve permission bits.
    pub mode: u32,
    pub size: u64,
    pub uid: u32,
    pub gid: u32,
    pub owner: Option<String>,
    pub group: Option<String>,
    pub links: u64,
    pub inode: u64,
    pub device: u64,
    pub blocks: u64,
    pub block_size: u64,
    pub accessed: Timestamp,
    pub modified: Timestamp,
    pub status_changed: Timestamp,
    /// Which of `r`, `w` and `x` the user may do, through a link too. A listing leaves them out.
    pub rights: String,
    /// A link's text. A listing leaves it out.
    pub target: Option<String>,
    /// Of a readable regular file, when it was asked for.
    pub checksum: Option<String>,
}

impl Metadata {
    pub fn is_directory(&self) -> bool {
        self.kind == FileKind::Directory
    }

    pub fn is_file(&self) -> bool {
        self.kind == FileKind::File
    }

    pub fn is_link(&self) -> bool {
        self.kind == FileKind::Link
    }
}

/// A file that is to hold the next `size` bytes of `source`.
pub struct NewFile<'a> {
    pub path: &'a str,
    pub source: &'a mut dyn Read,
    pub size: u64,
}

/// One change to a host's files.
#[derive(Debug, Clone, Copy)]
pub enum Change<'a> {
    /// The umask applies to `mode`.
    MakeDirectory {
        path: &'a str,
        mode: u32,
    },
    /// Removes a file, a link or a whole tree, if it is there.
    Remove {
        path: &'a str,
    },
    /// Removes a folder, which must be empty.
    RemoveDirectory {
        path: &'a str,
    },
    Symlink {
        target: &'a str,
        path: &'a str,
    },
    HardLink {
        target: &'a str,
        path: &'a str,
    },
    /// Atomically replaces `path`, which must not be a folder.
    Rename {
        from: &'a str,
        path: &'a str,
    },
    /// Writes the content of `from` into `path`, in place. If that is new, only its owner can read it.
    Copy {
        from: &'a str,
        path: &'a str,
    },
    SetMode {
        path: &'a str,
        mode: u32,
    },
    /// Names or numbers. A link itself is changed.
    SetOwner {
        path: &'a str,
        owner: Option<&'a str>,
        group: Option<&'a str>,
    },
    /// Gives a new file the owner of `original`, as far as that is allowed: only root may give a file away, and only a
    /// member to a group.
    KeepOwner {
        path: &'a str,
        original: &'a str,
        uid: u32,
        gid: u32,
    },
    SetTimes {
        path: &'a str,
        accessed: Option<Timestamp>,
        modified: Option<Timestamp>,
    },
}

impl Change<'_> {
    /// What to put after "cannot" when it fails.
    pub(super) fn describe(&self) -> String {
        match self {
            Self::MakeDirectory { path, .. } => format!("create the folder {path}"),
            Self::Remove { path } | Self::RemoveDirectory { path } => format!("remove {path}"),
            Self::Symlink { target, path } | Self::HardLink { target, path } => format!("link {path} to {target}"),
            Self::Rename { path, .. } => format!("replace {path}"),
            Self::Copy { from, path } => format!("copy {from} to {path}"),
            Self::SetMode { path, .. } => format!("set the mode of {path}"),
            Self::SetOwner { path, .. } | Self::KeepOwner { path, .. } => format!("set the owner of {path}"),
            Self::SetTimes { path, .. } => format!("set the times of {path}"),
        }
    }
}
