//! Local files, through system calls.

use std::collections::HashMap;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, lchown, symlink};

use jiff::Timestamp;
use nix::unistd::{Group, User};
use rustix::fs::{Access, AtFlags, CWD, Timespec, Timestamps, UTIME_OMIT, access};

use crate::Watch;
use crate::host::{Change, FileKind, Metadata, Probe};

pub fn stat(path: &str, probe: Probe, watch: &Watch<'_>) -> io::Result<Option<Metadata>> {
    let Some(found) = present(if probe.follow { fs::metadata(path) } else { fs::symlink_metadata(path) })? else {
        return Ok(None);
    };
    let mut metadata = Names::default().describe(&found);
    let rights = [('r', Access::READ_OK), ('w', Access::WRITE_OK), ('x', Access::EXEC_OK)].into_iter();
    metadata.rights = rights.filter(|(_, right)| access(path, *right).is_ok()).map(|(letter, _)| letter).collect();
    if metadata.is_link() {
        metadata.target = Some(fs::read_link(path)?.to_string_lossy().into_owned());
    }
    if let Some(algorithm) = probe.checksum.filter(|_| metadata.is_file()) {
        match File::open(path) {
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => {}
            file => metadata.checksum = Some(algorithm.digest(watch.reader(file?))?),
        }
    }
    Ok(Some(metadata))
}

pub fn list(path: &str) -> io::Result<Vec<(String, Metadata)>> {
    let mut names = Names::default();
    let mut entries = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        if let Some(found) = present(entry.metadata())? {
            entries.push((entry.file_name().to_string_lossy().into_owned(), names.describe(&found)));
        }
    }
    entries.sort_by(|left, right| left.0.cmp(&right.0));
    Ok(entries)
}

pub fn apply(change: &Change<'_>) -> io::Result<()> {
    match *change {
        Change::MakeDirectory { path, mode } => DirBuilder::new().mode(mode).create(path),
        Change::Remove { path } => match present(fs::symlink_metadata(path))? {
            Some(found) if found.is_dir() => present(fs::remove_dir_all(path)).map(drop),
            Some(_) => present(fs::remove_file(path)).map(drop),
            None => Ok(()),
        },
        Change::RemoveDirectory { path } => fs::remove_dir(path),
        Change::Symlink { target, path } => symlink(target, path),
        Change::HardLink { target, path } => fs::hard_link(target, path),
        Change::Rename { from, path } => fs::rename(from, path),
        Change::Copy { from, path } => {
            let mut source = File::open(from)?;
            let mut file = File::options().write(true).create(true).truncate(true).mode(0o600).open(path)?;
            io::copy(&mut source, &mut file).map(drop)
        }
        Change::SetMode { path, mode } => fs::set_permissions(path, Permissions::from_mode(mode)),
        Change::SetOwner { path, owner, group } => {
            let user_id = |name: &str| Ok(User::from_name(name)?.map(|user| user.uid.as_raw()));
            let group_id = |name: &str| Ok(Group::from_name(name)?.map(|group| group.gid.as_raw()));
            let owner = owner.map(|name| resolve("user", name, user_id)).transpose()?;
            lchown(path, owner, group.map(|name| resolve("group", name, group_id)).transpose()?)
        }
        Change::KeepOwner { path, uid, gid, .. } => {
            _ = lchown(path, Some(uid), Some(gid)).or_else(|_| lchown(path, None, Some(gid)));
            Ok(())
        }
        Change::SetTimes { path, accessed, modified } => {
            let spell = |time: Option<Timestamp>| match time {
                Some(time) => Timespec { tv_sec: time.as_second(), tv_nsec: time.subsec_nanosecond().into() },
                None => Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
            };
            let times = Timestamps { last_access: spell(accessed), last_modification: spell(modified) };
            Ok(rustix::fs::utimensat(CWD, path, &times, AtFlags::empty())?)
        }
    }
}

fn resolve(what: &str, name: &str, look_up: impl Fn(&str) -> io::Result<Option<u32>>) -> io::Result<u32> {
    name.parse().or_else(|_| look_up(name)?.ok_or_else(|| io::Error::other(format!("there is no {what} {name}"))))
}

fn present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

/// The names of users and groups, looked up once for a whole listing.
#[derive(Default)]
struct Names {
    users: HashMap<u32, Option<String>>,
    groups: HashMap<u32, Option<String>>,
}

impl Names {
    fn describe(&mut self, found: &fs::Metadata) -> Metadata {
        let time = |seconds, nanoseconds| Timestamp::new(seconds, nanoseconds as i32).unwrap_or_default();
        let (uid, gid) = (found.uid(), found.gid());
        Metadata {
            kind: FileKind::of(found.mode()),
            mode: found.mode() & 0o7777,
            size: found.size(),
            uid,
            gid,
            owner: self.users.entry(uid).or_insert_with(|| Some(User::from_uid(uid.into()).ok()??.name)).clone(),
            group: self.groups.entry(gid).or_insert_with(|| Some(Group::from_gid(gid.into()).ok()??.name)).clone(),
            links: found.nlink(),
            inode: found.ino(),
            device: found.dev(),
            blocks: found.blocks(),
            block_size: found.blksize(),
            accessed: time(found.atime(), found.atime_nsec()),
            modified: time(found.mtime(), found.mtime_nsec()),
            status_changed: time(found.ctime(), found.ctime_nsec()),
            rights: String::new(),
            target: None,
            checksum: None,
        }
    }
}
