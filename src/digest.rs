//! Fingerprints that stay the same from one release to the next, as journals store them.

use indexmap::IndexMap;
use minijinja::value::ValueKind;
use serde::{Deserialize, Serialize};

use crate::template::Value;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Digest(u64, u64);

impl Digest {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        blake3::hash(bytes).into()
    }

    pub fn to_bytes(self) -> [u8; 16] {
        (u128::from(self.0) << 64 | u128::from(self.1)).to_le_bytes()
    }

    /// Tells apart things that have the same digest.
    pub fn nth(self, index: u32) -> Self {
        Self(self.0, self.1 ^ u64::from(index))
    }

    /// The order of a map's keys counts, as it can reach a file.
    pub fn of_values(values: &[Value]) -> Self {
        let mut bytes = Vec::with_capacity(256);
        values.iter().for_each(|value| encode(value, &mut bytes));
        Self::of_bytes(&bytes)
    }
}

impl From<blake3::Hash> for Digest {
    fn from(hash: blake3::Hash) -> Self {
        let (words, _) = hash.as_bytes().as_chunks();
        Self(u64::from_le_bytes(words[0]), u64::from_le_bytes(words[1]))
    }
}

impl std::fmt::Display for Digest {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:016x}{:016x}", self.0, self.1)
    }
}

fn encode(value: &Value, bytes: &mut Vec<u8>) {
    let mut tagged = |tag: u8, content: &[u8]| {
        bytes.push(tag);
        bytes.extend_from_slice(&(content.len() as u32).to_le_bytes());
        bytes.extend_from_slice(content);
    };
    match value.kind() {
        ValueKind::String | ValueKind::Bytes => tagged(b's', value.as_bytes().unwrap_or_default()),
        ValueKind::Bool => tagged(b'b', &[value.is_true().into()]),
        ValueKind::Number => match value.as_i64().filter(|_| value.is_integer()) {
            Some(whole) => tagged(b'i', &whole.to_le_bytes()),
            None => tagged(b'f', &f64::try_from(value.clone()).unwrap_or_default().to_le_bytes()),
        },
        ValueKind::Map => {
            bytes.push(b'{');
            let mut pair = |key: &Value, item: &Value| [key, item].into_iter().for_each(|part| encode(part, bytes));
            match value.downcast_object_ref::<IndexMap<Value, Value>>() {
                Some(map) => map.iter().for_each(|(key, item)| pair(key, item)),
                None => {
                    let pairs = value.as_object().and_then(|map| map.try_iter_pairs());
                    pairs.into_iter().flatten().for_each(|(key, item)| pair(&key, &item));
                }
            }
            bytes.push(b'}');
        }
        ValueKind::Seq | ValueKind::Iterable => {
            bytes.push(b'[');
            match value.downcast_object_ref::<Vec<Value>>() {
                Some(items) => items.iter().for_each(|item| encode(item, bytes)),
                None => value.try_iter().into_iter().flatten().for_each(|item| encode(&item, bytes)),
            }
            bytes.push(b']');
        }
        _ => bytes.push(b'n'),
    }
}
