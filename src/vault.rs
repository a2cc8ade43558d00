//! The Ansible Vault file format, versions 1.1 and 1.2: AES-256-CTR and HMAC-SHA256, with keys from PBKDF2.

use aes::cipher::{KeyIvInit, StreamCipher};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::problem::{Problem, Result};

const MARK: &str = "$ANSIBLE_VAULT;";
const KEY_ROUNDS: u32 = 10_000;
const BLOCK_BYTES: usize = 16;
const LINE_WIDTH: usize = 80;

pub fn is_vault(bytes: &[u8]) -> bool {
    content(bytes).starts_with(MARK.as_bytes())
}

/// The label of the password that it was encrypted with, if it has one.
pub fn id(bytes: &[u8]) -> Option<String> {
    let (header, _) = split(bytes).ok()?;
    header.get(2).map(|id| (*id).to_owned())
}

pub fn decrypt(ciphertext: &[u8], password: &[u8]) -> Result<Vec<u8>> {
    let (header, body) = split(ciphertext)?;
    if !matches!(header[..], ["1.1" | "1.2", "AES256", ..]) {
        return Err(Problem::new(format!("the vault format `{}` is not supported", header.join(";"))));
    }
    let body = hex::decode(body.split_whitespace().collect::<String>()).map_err(damaged)?;
    let parts = body.split(|byte| *byte == b'\n').map(hex::decode).collect::<Result<Vec<_>, _>>().map_err(damaged)?;
    let [salt, signature, mut data] = parts.try_into().map_err(|_| damaged("a part is missing"))?;
    let (mut cipher, signer) = keys(password, &salt)?;
    signer.chain_update(&data).verify_slice(&signature).map_err(|_| Problem::new("the vault password is wrong"))?;
    cipher.apply_keystream(&mut data);
    let padding = usize::from(data.last().copied().unwrap_or_default());
    data.truncate(data.len().checked_sub(padding).ok_or_else(|| damaged("its padding is wrong"))?);
    Ok(data)
}

/// Encrypts under a new random salt. `id` labels the password.
pub fn encrypt(plaintext: &[u8], password: &[u8], id: Option<&str>) -> Result<String> {
    let mut salt = [0; 32];
    getrandom::fill(&mut salt).map_err(|cause| Problem::new(format!("cannot get random bytes: {cause}")))?;
    encrypt_with_salt(plaintext, password, id, &salt)
}

pub fn encrypt_with_salt(plaintext: &[u8], password: &[u8], id: Option<&str>, salt: &[u8]) -> Result<String> {
    let padding = BLOCK_BYTES - plaintext.len() % BLOCK_BYTES;
    let mut data = plaintext.to_vec();
    data.resize(plaintext.len() + padding, padding as u8);
    let (mut cipher, signer) = keys(password, salt)?;
    cipher.apply_keystream(&mut data);
    let signature = signer.chain_update(&data).finalize().into_bytes();
    let body = hex::encode([salt, &signature[..], &data].map(hex::encode).join("\n"));
    let mut text = match id.filter(|id| *id != "default") {
        Some(id) => format!("{MARK}1.2;AES256;{id}\n"),
        None => format!("{MARK}1.1;AES256\n"),
    };
    for line in body.as_bytes().chunks(LINE_WIDTH) {
        text.extend(line.iter().copied().map(char::from).chain(['\n']));
    }
    Ok(text)
}

fn content(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start()
}

/// The header's fields after the mark, and the body.
fn split(bytes: &[u8]) -> Result<(Vec<&str>, &str)> {
    let text = str::from_utf8(content(bytes)).map_err(damaged)?;
    let text = text.strip_prefix(MARK).ok_or_else(|| damaged(format!("it does not start with `{MARK}`")))?;
    let (header, body) = text.split_once('\n').unwrap_or((text, ""));
    Ok((header.split(';').map(str::trim).collect(), body))
}

fn keys(password: &[u8], salt: &[u8]) -> Result<(ctr::Ctr128BE<aes::Aes256>, Hmac<Sha256>)> {
    let key = pbkdf2::pbkdf2_hmac_array::<Sha256, 80>(password, salt, KEY_ROUNDS);
    let cipher = KeyIvInit::new_from_slices(&key[..32], &key[64..]).map_err(damaged)?;
    Ok((cipher, Hmac::new_from_slice(&key[32..64]).map_err(damaged)?))
}

fn damaged(cause: impl std::fmt::Display) -> Problem {
    Problem::new(format!("the vault text is damaged: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_right_password_opens_a_vault() {
        let text = encrypt(b"sixteen bytes...", b"right", Some("prod")).unwrap().replace('\n', "\r\n");
        assert!(is_vault(text.as_bytes()));
        assert_eq!(id(text.as_bytes()).as_deref(), Some("prod"));
        assert_eq!(decrypt(text.as_bytes(), b"right").unwrap(), b"sixteen bytes...");
        assert_eq!(decrypt(text.as_bytes(), b"wrong").unwrap_err().message, "the vault password is wrong");
        assert!(decrypt(&text.as_bytes()[..60], b"right").unwrap_err().message.contains("damaged"));
    }
}
