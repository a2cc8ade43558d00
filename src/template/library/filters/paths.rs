//! Python's `os.path`. Paths are text, and only `realpath` and `fileglob` look at the disk.

use std::path::{Path, PathBuf};

use minijinja::Value;

use crate::problem::{Problem, Result};
use crate::template::file::expand_home;
use crate::template::library::call::{fail, list};
use crate::template::library::{Builtin, Call, define};
use crate::template::value;

pub const FILTERS: &[Builtin] = &[
    define("basename", "", |call| Ok(split(path(call.input)?, &['/']).1.into())),
    define("dirname", "", |call| Ok(split(path(call.input)?, &['/']).0.into())),
    define("path_join", "", |call| {
        let parts = value::one_or_many(call.input)?;
        Ok(parts.iter().map(path).collect::<Result<PathBuf>>()?.to_string_lossy().into())
    }),
    define("splitext", "", |call| {
        let path = path(call.input)?;
        let name = split(path, &['/']).1.trim_start_matches('.');
        let (stem, extension) = path.split_at(path.len() - name.rfind('.').map_or(0, |dot| name.len() - dot));
        Ok(value::tuple([stem.into(), extension.into()]))
    }),
    define("normpath", "", |call| Ok(normalize(path(call.input)?).into())),
    define("realpath", "", |call| {
        let whole = absolute(path(call.input)?);
        let resolved = |start: &Path| Some(start.canonicalize().ok()?.join(whole.strip_prefix(start).ok()?));
        Ok(normalize(&whole.ancestors().find_map(resolved).unwrap_or_default().to_string_lossy()).into())
    }),
    define("relpath", "start", |call| {
        let [to, from] =
            [path(call.input)?, &call.text_or("start", ".")?].map(|path| normalize(&absolute(path).to_string_lossy()));
        let shared = parts(&to).zip(parts(&from)).take_while(|(a, b)| a == b).count();
        let steps: Vec<_> = parts(&from).skip(shared).map(|_| "..").chain(parts(&to).skip(shared)).collect();
        Ok(normalize(&steps.join("/")).into())
    }),
    define("commonpath", "", common),
    define("expanduser", "", |call| Ok(expand_home(&**call.scope, path(call.input)?).into())),
    define("expandvars", "", expand_variables),
    define("fileglob", "", |call| call.draw(|| files(path(call.input)?).map(list))),
    define("win_basename", "", |call| Ok(split(drive(path(call.input)?).1, &['/', '\\']).1.into())),
    define("win_dirname", "", |call| {
        let (drive, rest) = drive(path(call.input)?);
        Ok([drive, split(rest, &['/', '\\']).0].concat().into())
    }),
    define("win_splitdrive", "", |call| Ok(value::tuple(<[_; 2]>::from(drive(path(call.input)?)).map(Value::from)))),
];

fn path(value: &Value) -> Result<&str> {
    value.as_str().ok_or_else(|| value::expected("a path", value))
}

fn absolute(path: &str) -> PathBuf {
    strictplay_modules::start_folder().join(path)
}

fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|part| !matches!(*part, "" | "."))
}

/// The folder and the name.
pub fn split<'a>(path: &'a str, separators: &[char]) -> (&'a str, &'a str) {
    let (folder, name) = path.split_at(path.rfind(separators).map_or(0, |at| at + 1));
    (Some(folder.trim_end_matches(separators)).filter(|rest| !rest.is_empty()).unwrap_or(folder), name)
}

fn normalize(path: &str) -> String {
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut kept = Vec::new();
    for part in parts(path) {
        if part != ".." || kept.pop_if(|last| *last != "..").is_none() && root.is_empty() {
            kept.push(part);
        }
    }
    if kept.is_empty() && root.is_empty() { ".".to_owned() } else { root.to_owned() + &kept.join("/") }
}

fn common(call: &Call<'_>) -> Result<Value> {
    let items = call.items()?;
    let paths = items.iter().map(path).collect::<Result<Vec<_>>>()?;
    let Some(first) =
        paths.first().filter(|first| paths.iter().all(|path| path.starts_with('/') == first.starts_with('/')))
    else {
        return fail("it needs paths that are all absolute or all relative");
    };
    let shared = |path: &&str| parts(path).zip(parts(first)).take_while(|(a, b)| a == b).count();
    let kept: Vec<_> = parts(first).take(paths.iter().map(shared).min().unwrap_or_default()).collect();
    Ok([if first.starts_with('/') { "/" } else { "" }, &kept.join("/")].concat().into())
}

fn expand_variables(call: &Call<'_>) -> Result<Value> {
    let mut pieces = path(call.input)?.split('$');
    let mut out = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let bare = || {
            piece.split_at(piece.find(|own: char| !own.is_ascii_alphanumeric() && own != '_').unwrap_or(piece.len()))
        };
        let (name, rest) = piece.strip_prefix('{').and_then(|inside| inside.split_once('}')).unwrap_or_else(bare);
        out += &call.scope.environment_variable(name).map_or_else(|| format!("${piece}"), |found| found + rest);
    }
    Ok(out.into())
}

fn drive(path: &str) -> (&str, &str) {
    let share_end = || path.match_indices(['/', '\\']).nth(3).map_or(path.len(), |(at, _)| at);
    path.split_at(match path.as_bytes() {
        [b'/' | b'\\', b'/' | b'\\', ..] => share_end(),
        [_, b':', ..] => 2,
        _ => 0,
    })
}

/// The files that match a pattern, in order of name.
pub fn files(pattern: &str) -> Result<Vec<String>> {
    let found = glob::glob(&pattern.replace("**", "*"))
        .map_err(|cause| Problem::new(format!("the pattern '{pattern}' is invalid: {cause}")))?;
    let wants_hidden = split(pattern, &['/']).1.starts_with('.');
    let files = found.flatten().filter(|path| path.is_file()).map(|path| path.to_string_lossy().into_owned());
    Ok(files.filter(|path| wants_hidden || !split(path, &['/']).1.starts_with('.')).collect())
}
