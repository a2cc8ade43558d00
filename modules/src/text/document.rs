//! A file that is read whole, edited and written back.

use std::collections::BTreeSet;
use std::sync::{Condvar, Mutex, PoisonError};

use crate::files::{Attributes, Content, Replacement};
use crate::host::Metadata;
use crate::{Context, Diff, Error, Outcome, Result, paths};

/// A byte that is not UTF-8 is edited as the private character this far above it, and so is written back unchanged.
const RAW_BYTES: u32 = 0x10_FF00;

pub struct Document {
    /// With links followed.
    path: String,
    found: Option<Metadata>,
    pub text: String,
    _claim: Claim,
}

impl Document {
    pub fn open(path: &str, context: &Context<'_>) -> Result<Self> {
        let look = |path: String| {
            let claim = Claim::take(context.host.machine(), &path);
            context.stat(&path, false).map(|found| (path, claim, found))
        };
        let (path, claim, found) = match look(context.expand(path)?)? {
            (path, claim, Some(found)) if found.is_link() => {
                drop(claim);
                look(context.follow_links(&path)?)?
            }
            plain => plain,
        };
        let text = match &found {
            Some(found) if found.is_directory() => return Err(Error::failed(format!("Path {path} is a directory !"))),
            Some(_) => decode(&context.read(&path)?),
            None => String::new(),
        };
        Ok(Self { path, found, text, _claim: claim })
    }

    pub fn exists(&self) -> bool {
        self.found.is_some()
    }

    /// The failure for a file that must exist.
    pub fn missing(&self) -> Outcome {
        Outcome::failed(format!("Destination {} does not exist !", self.path)).with("rc", 257)
    }

    /// Writes `text` if it differs, and sets the attributes either way. `message` is returned if the text differs.
    pub fn save(&self, text: &str, message: &str, replacement: &Replacement, context: &Context<'_>) -> Result<Outcome> {
        match &self.found {
            Some(found) if text == self.text => {
                let mut outcome = Outcome::unchanged();
                replacement.attributes.enforce(&self.path, found, &mut outcome, context)?;
                let message = if outcome.changed { "ownership, perms or SE linux context changed" } else { "" };
                return Ok(outcome.with("msg", message));
            }
            Some(_) => {}
            None => _ = Attributes::default().make_directories(paths::parent(&self.path), context)?,
        }
        let mut outcome = replacement.write(&self.path, self.found.as_ref(), Content::Bytes(&encode(text)), context)?;
        if context.diff {
            outcome.diffs.push(Diff { subject: self.path.clone(), before: self.text.clone(), after: text.to_owned() });
        }
        Ok(if outcome.failed { outcome } else { outcome.with("msg", message) })
    }
}

/// The sole right to edit a file. Tasks that many hosts delegate to one machine would lose each other's lines.
struct Claim(String);

static CLAIMED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
static RELEASED: Condvar = Condvar::new();

impl Claim {
    fn take(machine: &str, path: &str) -> Self {
        let file = format!("{machine}:{path}");
        let claimed = CLAIMED.lock().unwrap_or_else(PoisonError::into_inner);
        drop(RELEASED.wait_while(claimed, |claimed| !claimed.insert(file.clone())));
        Self(file)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        CLAIMED.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.0);
        RELEASED.notify_all();
    }
}

fn raw_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(RAW_BYTES)?).ok()
}

fn decode(bytes: &[u8]) -> String {
    let escape = |byte: &u8| char::from_u32(RAW_BYTES + u32::from(*byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match raw_byte(character) {
                Some(_) => text.extend(character.to_string().as_bytes().iter().filter_map(escape)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(escape));
    }
    text
}

fn encode(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match raw_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}
