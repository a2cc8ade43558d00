//! The journal on disk: a header line, then encrypted frames that each hold some records.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};

use super::Record;
use super::key::{Key, random};
use crate::event::Event;
use crate::exit::Exit;
use crate::problem::{Problem, Result};

const MAGIC: &str = "strictplay-journal";
const VERSION: u32 = 1;
const NONCE: usize = 24;
/// Records that need not be on disk at once are gathered up to this size.
const GATHERED_BYTES: usize = 256 << 10;

pub struct Writer {
    file: File,
    path: PathBuf,
    cipher: XChaCha20Poly1305,
    /// Random for each writer, so that a frame written over a torn one gets another nonce.
    nonce_start: [u8; 16],
    length: u64,
    has_torn_end: bool,
    pending: Vec<u8>,
}

/// A journal that has been read.
pub struct Journal {
    pub records: Vec<Record>,
    writer: Writer,
}

fn cipher_and_check(key: &Key, salt: &str) -> (XChaCha20Poly1305, String) {
    let check = blake3::Hash::from(key.derive("strictplay journal 1 key check", salt)).to_hex()[..16].to_owned();
    (XChaCha20Poly1305::new(&key.derive("strictplay journal 1 records", salt).into()), check)
}

impl Writer {
    pub(super) fn create(path: &Path, key: &Key) -> Result<Self> {
        let salt = format!("{:032x}", u128::from_le_bytes(random()?));
        let (cipher, check) = cipher_and_check(key, &salt);
        let header = format!("{MAGIC} {VERSION} {salt} {check}\n");
        let create = || {
            let mut file = File::options().append(true).create_new(true).mode(0o600).open(path)?;
            file.lock()?;
            file.write_all(header.as_bytes()).map(|()| file)
        };
        let file = create().map_err(|cause| unwritable(path, &cause))?;
        let length = header.len() as u64;
        Ok(Self {
            file,
            path: path.to_owned(),
            cipher,
            nonce_start: random()?,
            length,
            has_torn_end: false,
            pending: Vec::new(),
        })
    }

    pub fn append(&mut self, record: &Record) -> Result<()> {
        serde_json::to_writer(&mut self.pending, record).map_err(|cause| unwritable(&self.path, &cause))?;
        self.pending.push(b'\n');
        if record.is_urgent() || self.pending.len() > GATHERED_BYTES {
            // A run that can be resumed should survive a power cut that follows it.
            let syncs = matches!(record.event, Some(Event::RunFinished { exit, .. }) if exit != Exit::Done);
            self.write_frame(syncs).map_err(|cause| unwritable(&self.path, &cause))?;
        }
        Ok(())
    }

    fn write_frame(&mut self, syncs: bool) -> std::io::Result<()> {
        if std::mem::take(&mut self.has_torn_end) {
            self.file.set_len(self.length)?;
        }
        let (offset, mut nonce) = (self.length.to_le_bytes(), [0; NONCE]);
        nonce[..16].copy_from_slice(&self.nonce_start);
        nonce[16..].copy_from_slice(&offset);
        let too_long = || std::io::Error::other("one record is over 4 GiB");
        let plain = std::mem::take(&mut self.pending);
        let sealed =
            self.cipher.encrypt(&nonce.into(), Payload { msg: &plain, aad: &offset }).map_err(|_| too_long())?;
        drop(plain);
        let size = u32::try_from(NONCE + sealed.len()).map_err(|_| too_long())?;
        let frame = [&size.to_le_bytes()[..], &(!size).to_le_bytes(), &nonce, &sealed].concat();
        self.file.write_all(&frame)?;
        self.length += frame.len() as u64;
        if syncs { self.file.sync_data() } else { Ok(()) }
    }
}

fn unwritable(path: &Path, cause: &dyn std::fmt::Display) -> Problem {
    Problem::new(format!("cannot write the journal {}: {cause}", path.display()))
        .hint("nothing runs without a journal: free some space, or set STRICTPLAY_STATE_DIR to a folder that you can write to")
}

impl Journal {
    /// With `to_append`, the journal stays locked until its writer is dropped. Opening never changes the file.
    pub(super) fn open(path: &Path, key: &dyn Fn() -> Result<Key>, to_append: bool) -> Result<Self> {
        let refuse = |why: String| Problem::new(format!("the journal {} {why}", path.display()));
        let unreadable = |cause| refuse(format!("cannot be read: {cause}"));
        let mut file = File::options().read(true).append(to_append).open(path).map_err(unreadable)?;
        if to_append && file.try_lock().is_err() {
            return Err(refuse("is in use by another strictplay process".to_owned())
                .code("in-use")
                .hint("wait for it to end"));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(unreadable)?;
        let damaged =
            |why: String| refuse(format!("is damaged: {why}")).hint("it is left as it is; run the playbook afresh");
        let header = bytes.split_inclusive(|byte| *byte == b'\n').next().unwrap_or_default();
        let (salt, check) = match String::from_utf8_lossy(header).split_whitespace().collect::<Vec<_>>()[..] {
            [MAGIC, version, ..] if version.parse().is_ok_and(|version: u32| version > VERSION) => {
                let newer = refuse(format!(
                    "has format version {version}, which is newer than this strictplay reads ({VERSION})"
                ));
                return Err(newer.hint("upgrade strictplay"));
            }
            [MAGIC, "1", salt, check] => (salt.to_owned(), check.to_owned()),
            _ => return Err(damaged("it has no header".to_owned())),
        };
        let (cipher, expected) = cipher_and_check(&key()?, &salt);
        if check != expected {
            return Err(refuse("was written with another key".to_owned())
                .hint("put that key back, or name it with STRICTPLAY_KEY_FILE"));
        }
        let (mut records, mut offset) = (Vec::new(), header.len());
        while let Some((plain, next)) = read_frame(&cipher, &bytes, offset) {
            for record in serde_json::Deserializer::from_slice(&plain).into_iter() {
                records.push(
                    record.map_err(|cause| damaged(format!("the record at byte {offset} cannot be read: {cause}")))?,
                );
            }
            offset = next;
        }
        // Only the last write can have been cut short.
        if records.is_empty() || (offset + 1..bytes.len()).any(|later| frame_at(&bytes, later).is_some()) {
            return Err(damaged(format!("the record at byte {offset} fails its check")));
        }
        let (length, has_torn_end) = (offset as u64, offset < bytes.len());
        let writer = Writer {
            file,
            path: path.to_owned(),
            cipher,
            nonce_start: random()?,
            length,
            has_torn_end,
            pending: Vec::new(),
        };
        Ok(Self { records, writer })
    }

    pub fn into_parts(self) -> (Vec<Record>, Writer) {
        (self.records, self.writer)
    }
}

/// The nonce and ciphertext of a frame that is whole.
fn frame_at(bytes: &[u8], offset: usize) -> Option<(&[u8; NONCE], &[u8])> {
    let (size, rest) = bytes.get(offset..)?.split_first_chunk()?;
    let (inverse, rest) = rest.split_first_chunk()?;
    let size = Some(u32::from_le_bytes(*size)).filter(|size| !size == u32::from_le_bytes(*inverse))?;
    rest.get(..size as usize)?.split_first_chunk()
}

/// A frame's records, and where the next starts.
fn read_frame(cipher: &XChaCha20Poly1305, bytes: &[u8], offset: usize) -> Option<(Vec<u8>, usize)> {
    let (nonce, sealed) = frame_at(bytes, offset)?;
    let plain = cipher.decrypt(&(*nonce).into(), Payload { msg: sealed, aad: &(offset as u64).to_le_bytes() }).ok()?;
    Some((plain, offset + 8 + NONCE + sealed.len()))
}
