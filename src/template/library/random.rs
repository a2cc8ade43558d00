//! Random choices. With a seed they are the ones that Python makes.

use minijinja::Value;
use rand_mt::Mt;
use sha2::{Digest, Sha512};

use super::Call;
use super::call::fail;
use crate::problem::{Problem, Result};
use crate::template::value;

pub enum Random {
    Seeded(Box<Mt>),
    System,
}

impl Random {
    pub fn new(seed: Option<&Value>) -> Result<Self> {
        let Some(seed) = seed else { return Ok(Self::System) };
        let bytes = match value::integer(seed) {
            Some(number) => number.unsigned_abs().to_be_bytes().to_vec(),
            None => value::text(seed).map(|text| [text.as_bytes(), &Sha512::digest(&text)[..]].concat())?,
        };
        let word = |chunk: &[u8]| chunk.iter().fold(0, |word, byte| word << 8 | u32::from(*byte));
        let mut key: Vec<u32> = bytes.rchunks(4).map(word).collect();
        key.truncate(key.iter().rposition(|word| *word != 0).unwrap_or_default() + 1);
        Ok(Self::Seeded(Box::new(Mt::new_with_key(key))))
    }

    /// Runs `choose` with the call's `seed`, or else draws its result.
    pub fn with(call: &Call<'_>, choose: impl Fn(&mut Self) -> Result<Value>) -> Result<Value> {
        match call.get("seed") {
            None => call.draw(|| value::plain(&choose(&mut Self::System)?)),
            seed => choose(&mut Self::new(seed)?),
        }
    }

    fn bits(&mut self, count: u32) -> Result<u64> {
        if count > 32 {
            return Ok(self.bits(32)? | self.bits(count - 32)? << 32);
        }
        let word = match self {
            Self::Seeded(generator) => generator.next_u32(),
            Self::System => getrandom::u32().map_err(|cause| Problem::new(format!("no random bytes: {cause}")))?,
        };
        Ok(u64::from(word >> (32 - count)))
    }

    pub fn below(&mut self, end: usize) -> Result<usize> {
        if end == 0 {
            return fail("there is nothing to choose from");
        }
        loop {
            let drawn = self.bits(end.ilog2() + 1)? as usize;
            if drawn < end {
                return Ok(drawn);
            }
        }
    }

    pub fn choose<T: Clone>(&mut self, items: &[T]) -> Result<T> {
        Ok(items[self.below(items.len())?].clone())
    }

    pub fn text(&mut self, alphabet: &str, length: usize) -> Result<String> {
        let alphabet: Vec<char> = alphabet.chars().collect();
        (0..length).map(|_| self.choose(&alphabet)).collect()
    }
}
