//! A set of texts to search for. It can grow between searches, to many megabytes, and is never rebuilt.

use std::collections::BTreeSet;
use std::ops::{Bound, Range};

/// Masking shorter values everywhere would garble ordinary text.
pub const SHORTEST: usize = 8;
const FILTER_BITS: u32 = 20;

#[derive(Default)]
pub struct Phrases {
    sorted: BTreeSet<Vec<u8>>,
    /// Whether any phrase's first bytes have this hash. It rules out most places in a text at a glance.
    filter: Vec<bool>,
}

fn hash(bytes: &[u8]) -> Option<usize> {
    let start: &[u8; SHORTEST] = bytes.first_chunk()?;
    Some((u64::from_le_bytes(*start).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - FILTER_BITS)) as usize)
}

impl Phrases {
    /// A phrase of fewer than [`SHORTEST`] bytes is left out.
    pub fn insert(&mut self, phrase: String) {
        let Some(slot) = hash(phrase.as_bytes()) else { return };
        if self.filter.is_empty() {
            self.filter = vec![false; 1 << FILTER_BITS];
        }
        self.filter[slot] = true;
        self.sorted.insert(phrase.into_bytes());
    }

    /// The longest phrase at each place where one starts, in order. They may overlap.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        if self.sorted.is_empty() {
            return Vec::new();
        }
        let at = |start| Some(start..start + self.longest_prefix(&text.as_bytes()[start..])?);
        (0..text.len()).filter_map(at).collect()
    }

    fn longest_prefix(&self, mut text: &[u8]) -> Option<usize> {
        while self.filter[hash(text)?] {
            // Any phrase that `text` starts with is also a start of the last one that sorts before it.
            let nearest = self.sorted.range::<[u8], _>((Bound::Unbounded, Bound::Included(text))).next_back()?;
            if text.starts_with(nearest) {
                return Some(nearest.len());
            }
            text = &text[..nearest.iter().zip(text).take_while(|(a, b)| a == b).count()];
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::Phrases;

    #[test]
    fn finds_the_longest_phrase_at_each_place() {
        let mut phrases = Phrases::default();
        for phrase in ["short", "password", "password-a1", "password-a1-long", "password-b", "word-c-é"] {
            phrases.insert(phrase.to_owned());
        }
        let found = |text: &'static str| phrases.find(text).into_iter().map(|at| &text[at]).collect::<Vec<_>>();
        assert_eq!(found("a short passwor"), [""; 0]);
        assert_eq!(found("é password-a1-x password-a2"), ["password-a1", "password"]);
        assert_eq!(found("password-a1-long"), ["password-a1-long"]);
        assert_eq!(found("password-c-é"), ["password", "word-c-é"]);
    }
}
