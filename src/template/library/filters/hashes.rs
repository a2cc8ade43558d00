use base64::Engine;
use base64::engine::GeneralPurpose;
use base64::engine::general_purpose::NO_PAD;
use minijinja::Value;
use sha2::Digest;
use uuid::Uuid;

use crate::problem::{Problem, Result};
use crate::template::library::call::fail;
use crate::template::library::random::Random;
use crate::template::library::{Builtin, Call, define};

const ANSIBLE_NAMESPACE: &str = "361E6D51-FAEC-444A-9079-341386DA8E2E";
const CRYPT_DIGITS: &str = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

pub const FILTERS: &[Builtin] = &[
    define("hash", "hashtype", |call| hash(call, &call.text_or("hashtype", "sha1")?)),
    define("md5", "", |call| hash(call, "md5")),
    define("sha1", "", |call| hash(call, "sha1")),
    define("checksum", "", |call| hash(call, "sha1")),
    define("to_uuid", "namespace", |call| {
        let namespace = Uuid::parse_str(&call.text_or("namespace", ANSIBLE_NAMESPACE)?);
        let namespace = namespace.or_else(|_| fail("the namespace is not a UUID"))?;
        Ok(Uuid::new_v5(&namespace, call.input_text()?.as_bytes()).to_string().into())
    }),
    define("password_hash", "hashtype salt salt_size rounds ident", |call| {
        let scheme = Scheme::named(&call.text_or("hashtype", "sha512")?)?;
        let size = call.size_or("salt_size", scheme.salt_size as i64)?;
        let salt = match call.get("salt") {
            Some(salt) => salt.clone(),
            None => call.draw(|| salt(&mut Random::System, size).map(Value::from))?,
        };
        let rounds = call.get("rounds").map(|_| call.integer("rounds")).transpose()?;
        scheme.hash(&call.input_text()?, &salt.to_string(), rounds, &call.text_or("ident", "2b")?).map(Value::from)
    }),
];

fn hash(call: &Call<'_>, algorithm: &str) -> Result<Value> {
    let text = call.input_text()?;
    let bytes = call.input.as_bytes().unwrap_or(text.as_bytes());
    Ok(Value::from(match algorithm.to_lowercase().as_str() {
        "md5" => hex::encode(md5::Md5::digest(bytes)),
        "sha1" => hex::encode(sha1::Sha1::digest(bytes)),
        "sha224" => hex::encode(sha2::Sha224::digest(bytes)),
        "sha256" => hex::encode(sha2::Sha256::digest(bytes)),
        "sha384" => hex::encode(sha2::Sha384::digest(bytes)),
        "sha512" => hex::encode(sha2::Sha512::digest(bytes)),
        other => return fail(format!("`{other}` is not md5, sha1, sha224, sha256, sha384 or sha512")),
    }))
}

pub fn salt(random: &mut Random, size: usize) -> Result<String> {
    random.text(CRYPT_DIGITS, size)
}

/// A way of hashing a password for `/etc/shadow` and the like.
pub struct Scheme {
    id: char,
    pub salt_size: usize,
    rounds: i64,
}

impl Scheme {
    pub fn named(name: &str) -> Result<Self> {
        let (id, salt_size, rounds) = match name.trim_end_matches("_crypt") {
            "bcrypt" | "blowfish" => ('2', 22, 12),
            "sha256" => ('5', 16, 535_000),
            "sha512" => ('6', 16, 656_000),
            _ => return fail(format!("`{name}` is not bcrypt, sha256 or sha512")),
        };
        Ok(Self { id, salt_size, rounds })
    }

    pub fn hash(&self, password: &str, salt: &str, rounds: Option<i64>, bcrypt_version: &str) -> Result<String> {
        if salt.len() > self.salt_size || !salt.chars().all(|own| CRYPT_DIGITS.contains(own)) {
            return fail(format!("a salt is at most {} letters, digits, dots and slashes", self.salt_size));
        }
        let rounds = u32::try_from(rounds.unwrap_or(self.rounds)).unwrap_or_default();
        if self.id == '2' {
            return bcrypt(password, salt, rounds, bcrypt_version);
        }
        let parameters = sha_crypt::Params::new(rounds).or_else(|_| fail("`rounds` must be from 1000 to 999999999"))?;
        let digest = match self.id {
            '5' => crypt_text(
                &sha_crypt::sha256_crypt(password.as_bytes(), salt.as_bytes(), parameters),
                <[u8]>::rotate_right,
            ),
            _ => crypt_text(
                &sha_crypt::sha512_crypt(password.as_bytes(), salt.as_bytes(), parameters),
                <[u8]>::rotate_left,
            ),
        };
        let rounds = if rounds == 5000 { String::new() } else { format!("rounds={rounds}$") };
        Ok(format!("${}${rounds}{salt}${digest}", self.id))
    }
}

fn bcrypt(password: &str, salt: &str, cost: u32, version: &str) -> Result<String> {
    let engine = GeneralPurpose::new(&base64::alphabet::BCRYPT, NO_PAD.with_decode_allow_trailing_bits(true));
    let salt = engine.decode(salt).ok().and_then(|bytes| bytes.try_into().ok());
    let salt = salt.ok_or_else(|| Problem::new("a bcrypt salt is exactly 22 characters"))?;
    let hashed = bcrypt::hash_with_salt(password, cost, salt).map_err(|cause| Problem::new(cause.to_string()))?;
    Ok(hashed.format_for_version(bcrypt::Version::TwoB).replacen("2b", version, 1))
}

/// A digest as crypt(3) spells it: shuffled into groups of three bytes, in base 64 with the lowest digit first.
fn crypt_text(digest: &[u8], rotate: fn(&mut [u8], usize)) -> String {
    let third = digest.len() / 3;
    let groups = (0..third).map(|index| {
        let mut group = vec![digest[index], digest[index + third], digest[index + 2 * third]];
        rotate(&mut group, index % 3);
        group
    });
    let digits = groups.chain([digest[3 * third..].iter().rev().copied().collect()]).flat_map(|group: Vec<u8>| {
        let word = group.iter().fold(0, |word, byte| word << 8 | usize::from(*byte));
        (0..=group.len()).map(move |digit| char::from(CRYPT_DIGITS.as_bytes()[word >> (6 * digit) & 63]))
    });
    digits.collect()
}
