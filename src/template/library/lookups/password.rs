//! The `password` lookup: a password that is made once and kept in a file.

use std::fs::DirBuilder;
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::Mutex;

use minijinja::Value;

use super::each_term_with_options;
use crate::problem::{Problem, Result};
use crate::source;
use crate::template::file::expand_home;
use crate::template::library::call::{fail, list};
use crate::template::library::filters::hashes::{self, Scheme};
use crate::template::library::random::Random;
use crate::template::library::{Builtin, Call, define};
use crate::template::{run, value};

pub const LOOKUPS: &[Builtin] = &[define("password", "* length chars encrypt ident seed", |call| {
    each_term_with_options(call, &define("password", "length chars encrypt ident seed", password))
})];

fn password(call: &Call<'_>) -> Result<Value> {
    let scheme = call.get("encrypt").map(|name| Scheme::named(&name.to_string())).transpose()?;
    let name = expand_home(&**call.scope, &call.input_text()?);
    let record = match name.as_str() {
        "" => return fail("it needs a file, or /dev/null"),
        "/dev/null" => call.draw(|| complete(call, None, scheme.as_ref()).map(Value::from))?.to_string(),
        name => {
            let folder = run::variable(call.scope, "playbook_dir").map(|folder| folder.to_string());
            stored(call, &Path::new(&folder.unwrap_or_default()).join(name), scheme.as_ref())?
        }
    };
    let (password, rest) = record.rsplit_once(" salt=").unwrap_or((&record, ""));
    let (salt, version) = rest.split_once(" ident=").unwrap_or((rest, "2b"));
    call.scope.keep_secret(password);
    let hashed =
        scheme.map(|scheme| scheme.hash(password, salt, None, &call.text_or("ident", version)?)).transpose()?;
    Ok(list([hashed.as_deref().unwrap_or(password)]))
}

/// The file's record, with a new password or salt if it lacks one that is needed.
fn complete(call: &Call<'_>, record: Option<&str>, scheme: Option<&Scheme>) -> Result<String> {
    let fresh = || Random::new(call.get("seed"))?.text(&alphabet(call)?, call.size_or("length", 20)?);
    let record = record.map_or_else(fresh, |record| Ok(record.to_owned()))?;
    match scheme.filter(|_| !record.contains(" salt=")) {
        Some(scheme) => Ok(format!("{record} salt={}", hashes::salt(&mut Random::System, scheme.salt_size)?)),
        None => Ok(record),
    }
}

fn stored(call: &Call<'_>, path: &Path, scheme: Option<&Scheme>) -> Result<String> {
    // Hosts that ask at the same time must get the same password.
    static WRITING: Mutex<()> = Mutex::new(());
    let _writing = value::lock(&WRITING);
    let read = || call.scope.read_file(path).map(|bytes| String::from_utf8_lossy(&bytes).trim_end().to_owned());
    let old = path.exists().then(read).transpose()?;
    let record = complete(call, old.as_deref(), scheme)?;
    if old.as_ref() == Some(&record) {
        return Ok(record);
    }
    if old.is_some() && crate::vault::is_vault(&source::read_bytes(path)?) {
        return fail(format!("cannot add a salt to {}, which is encrypted", source::display(path)));
    }
    call.scope.permit_effects()?;
    write(&source::absolute(path), &record)
        .map_err(|cause| Problem::new(format!("cannot write {}: {cause}", source::display(path))))?;
    read()
}

/// Replaces the file in one step. Only its owner can read it.
fn write(path: &Path, record: &str) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{record}")?;
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}

fn alphabet(call: &Call<'_>) -> Result<String> {
    let sets: Vec<String> = match call.get("chars") {
        Some(sets) if value::is_list(sets) => value::items(sets)?.iter().map(value::text).collect::<Result<_>>()?,
        _ => {
            let text = call.text_or("chars", "")?;
            let comma = text.contains(",,").then_some(",");
            comma.into_iter().chain(text.split(',')).filter(|set| !set.is_empty()).map(str::to_owned).collect()
        }
    };
    let ascii = |holds: fn(&char) -> bool| ('\0'..='~').filter(holds).collect::<String>();
    let expand = |set: &str| match set {
        "ascii_letters" => ascii(char::is_ascii_lowercase) + &ascii(char::is_ascii_uppercase),
        "ascii_lowercase" => ascii(char::is_ascii_lowercase),
        "ascii_uppercase" => ascii(char::is_ascii_uppercase),
        "digits" => ascii(char::is_ascii_digit),
        "hexdigits" => "0123456789abcdefABCDEF".to_owned(),
        "octdigits" => "01234567".to_owned(),
        "punctuation" => ascii(char::is_ascii_punctuation),
        "printable" => ascii(char::is_ascii_graphic),
        literal => literal.replace(['"', '\''], ""),
    };
    Ok(if sets.is_empty() {
        ["ascii_letters", "digits", ".,:-_"].map(expand).concat()
    } else {
        sets.iter().map(|set| expand(set)).collect()
    })
}
