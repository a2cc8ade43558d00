//! Files through a session, with coreutils or BusyBox.

use std::io::Write;

use jiff::{SignedDuration, Timestamp};

use super::session::Event;
use super::{Remote, Reply, exchange, path_word, printf_format, stream, with_end};
use crate::host::{Change, FileKind, Metadata, NewFile, Probe};
use crate::{Error, Result, Watch, quote};

/// Content up to this size travels inside its request, which saves round trips.
const INLINE_BYTES: u64 = 32 << 10;
const CHUNK_BYTES: u64 = 256 << 10;

pub fn stat(host: &Remote, path: &str, probe: Probe, watch: &Watch<'_>) -> Result<Option<Metadata>> {
    let program = probe.checksum.map(|algorithm| format!("{}sum", algorithm.as_str())).unwrap_or_default();
    let follow = if probe.follow { "-L" } else { "" };
    let request = format!("sp_stat {} '{follow}' '{program}' || sp_end 1", path_word(path));
    let reply = host.with_session(watch, |session| exchange(session, &request, watch))?;
    let output = reply.or_fail(|| format!("examine {path}"))?;
    if output.is_empty() {
        return Ok(None);
    }
    let (entry, extra) = output.split_at(memchr::memmem::find(&output, b"//").unwrap_or(output.len()));
    let (rights, found) = parse(&String::from_utf8_lossy(entry))?;
    let mut found = Metadata { rights, ..found };
    let extra = extra.get(2..).unwrap_or_default();
    let text = String::from_utf8_lossy(extra);
    match extra {
        _ if found.is_link() => found.target = text.strip_suffix('\n').map(str::to_owned),
        [b'=', content @ ..] => found.checksum = probe.checksum.and_then(|algorithm| algorithm.digest(content).ok()),
        _ => found.checksum = text.split_once(' ').map(|(sum, _)| sum.to_owned()),
    }
    Ok(Some(found))
}

pub fn list(host: &Remote, path: &str, watch: &Watch<'_>) -> Result<Vec<(String, Metadata)>> {
    let output = host.ask(&format!("sp_list {}", path_word(path)), watch)?.or_fail(|| format!("list {path}"))?;
    let mut entries =
        String::from_utf8_lossy(&output).split_terminator("//\n").map(parse).collect::<Result<Vec<_>>>()?;
    entries.sort_by(|left, right| left.0.cmp(&right.0));
    Ok(entries)
}

/// One entry in `sp_format`, and the text after it.
fn parse(entry: &str) -> Result<(String, Metadata)> {
    let fields: Vec<&str> = entry.splitn(15, '|').collect();
    let number = |index: usize| fields.get(index)?.parse::<u64>().ok();
    let name = |index: usize| fields.get(index).filter(|name| **name != "UNKNOWN").map(|name| (*name).to_owned());
    // BusyBox gives no fraction.
    let time = |index: usize| {
        let since_epoch: SignedDuration = format!("{}s", fields.get(index)?).parse().ok()?;
        Some(Timestamp::from_duration(since_epoch).unwrap_or_default())
    };
    let read = || {
        let mode = u32::from_str_radix(fields.get(1)?, 16).ok()?;
        let found = Metadata {
            kind: FileKind::of(mode),
            mode: mode & 0o7777,
            size: number(0)?,
            uid: number(2)?.try_into().ok()?,
            gid: number(3)?.try_into().ok()?,
            links: number(4)?,
            inode: number(5)?,
            device: number(6)?,
            blocks: number(7)?,
            block_size: number(8)?,
            accessed: time(9)?,
            modified: time(10)?,
            status_changed: time(11)?,
            owner: name(12),
            group: name(13),
            rights: String::new(),
            target: None,
            checksum: None,
        };
        Some((fields.get(14)?.trim_start_matches("./").to_owned(), found))
    };
    read().ok_or_else(|| Error::failed(format!("cannot understand the host's `stat`, which printed: {entry}")))
}

pub fn read(host: &Remote, path: &str, sink: &mut dyn Write, watch: &Watch<'_>) -> Result<()> {
    let write = |bytes: Vec<u8>| sink.write_all(&bytes).map_err(|cause| Error::io("read", path, &cause));
    let failure = host
        .with_session(watch, |session| stream(session, &with_end(&format!("cat {}", path_word(path))), watch, write))?;
    Reply { failure, ..Reply::default() }.or_fail(|| format!("read {path}")).map(drop)
}

pub fn create(host: &Remote, mut file: NewFile<'_>, then: &[Change<'_>], watch: &Watch<'_>) -> Result<()> {
    if file.size <= INLINE_BYTES {
        let content = take(&mut file, INLINE_BYTES)?;
        return apply(host, Some((file.path, &content)), then, watch);
    }
    apply(host, Some((file.path, &[])), &[], watch)?;
    upload(host, file, watch)?;
    apply(host, None, then, watch)
}

/// Reads up to `most` bytes, and leaves the size of the rest in `file`.
fn take(file: &mut NewFile<'_>, most: u64) -> Result<Vec<u8>> {
    let mut chunk = vec![0; file.size.min(most) as usize];
    file.source.read_exact(&mut chunk).map_err(|cause| Error::io("write", file.path, &cause))?;
    file.size -= chunk.len() as u64;
    Ok(chunk)
}

fn upload(host: &Remote, mut file: NewFile<'_>, watch: &Watch<'_>) -> Result<()> {
    let (path, size) = (file.path, file.size);
    host.with_session(watch, |session| {
        session.request(&format!("sp_receive {} {size}; sp_end 0", path_word(path)));
        // The shell reads ahead, so the content may only follow once `head` is the reader.
        let (mut is_ready, mut cause) = (false, Vec::new());
        let answer = session.answer(watch, |session, event| {
            is_ready |= matches!(event, Event::Message { .. });
            match event {
                Event::Output { bytes, .. } => cause.extend(bytes),
                Event::Message { .. } | Event::Sent if is_ready && file.size > 0 => {
                    session.send(&take(&mut file, CHUNK_BYTES)?)
                }
                _ => {}
            }
            Ok(())
        })?;
        if answer.status == 0 {
            return Ok(());
        }
        session.retire();
        Err(Error::failed(format!("cannot write {path}: {}", String::from_utf8_lossy(&cause).trim())))
    })
}

/// Makes the changes in one request, after writing the `new` file, which is a path and its content.
pub fn apply(host: &Remote, new: Option<(&str, &[u8])>, changes: &[Change<'_>], watch: &Watch<'_>) -> Result<()> {
    let umask = crate::Host::account(host, watch)?.umask;
    let write = new.map(|(path, content)| {
        let script = format!("sp_private {umask:o} {} {}", path_word(path), printf_format(content));
        (script, format!("write {path}"))
    });
    let steps: Vec<_> =
        write.into_iter().chain(changes.iter().map(|change| (command(change, umask), change.describe()))).collect();
    if steps.is_empty() {
        return Ok(());
    }
    // A failure prints one dot for each step before it.
    let script: String =
        steps.iter().map(|(script, _)| format!("{{ {script}; }} && sp_steps=$sp_steps. && ")).collect();
    let reply = host.ask(&format!("sp_steps=; {script}: || ! printf %s $sp_steps"), watch)?;
    let failed = steps.get(reply.stdout.len());
    reply.or_fail(|| failed.map(|(_, action)| action.clone()).unwrap_or_default()).map(drop)
}

fn command(change: &Change<'_>, umask: u32) -> String {
    let word = path_word;
    match *change {
        Change::MakeDirectory { path, mode } => {
            format!("(umask {:o}; exec mkdir {})", (umask | !mode) & 0o777, word(path))
        }
        Change::Remove { path } => format!("rm -rf {}", word(path)),
        Change::RemoveDirectory { path } => format!("rmdir {}", word(path)),
        Change::Symlink { target, path } => format!("ln -sn -- {} {}", quote(target), word(path)),
        Change::HardLink { target, path } => format!("ln -n {} {}", word(target), word(path)),
        // A link to a folder needs -T, which BusyBox lacks or refuses there.
        Change::Rename { from, path } => {
            let (from, path) = (word(from), word(path));
            format!(
                "if [ -d {path} ]; then mv -fT {from} {path} || {{ rm {path} && mv {from} {path}; }}; else mv -f {from} {path}; fi"
            )
        }
        Change::Copy { from, path } => format!("(umask 077; exec cat <{} >{})", word(from), word(path)),
        // With fewer than five digits, GNU chmod keeps a folder's set-id bits.
        Change::SetMode { path, mode } => format!("chmod {mode:05o} {}", word(path)),
        Change::SetOwner { path, owner, group } => {
            let group = group.map(|group| format!(":{group}")).unwrap_or_default();
            format!("chown -h -- {} {}", quote(&format!("{}{group}", owner.unwrap_or_default())), word(path))
        }
        Change::KeepOwner { path, original, uid, gid } => {
            format!("sp_keep_owner {} {} {uid} {gid}", word(path), word(original))
        }
        Change::SetTimes { path, accessed, modified } => {
            // BusyBox takes only whole seconds.
            let touch = |flag, time: Timestamp| {
                let attempt = |format| format!("TZ=UTC0 touch -c {flag} -d '{}' {}", time.strftime(format), word(path));
                format!("{{ {} 2>/dev/null || {}; }} && ", attempt("%F %T%.f"), attempt("%F %T"))
            };
            let steps =
                accessed.map(|time| touch("-a", time)).into_iter().chain(modified.map(|time| touch("-m", time)));
            steps.chain([":".to_owned()]).collect()
        }
    }
}
