//! The `fix` command.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use clap::Args;
use strictplay_modules::Watch;

use super::{Result, Session};
use crate::exit::Exit;
use crate::fix::{self, BareList, Meaning};
use crate::problem::Problem;
use crate::report::count;
use crate::source::{self, Source};
use crate::{check, excerpt, files, prompt};

#[derive(Debug, Args)]
pub struct FixArguments {
    /// Files or folders
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What a list means where that is not clear, in place of asking
    #[arg(long, value_name = "MEANING")]
    assume: Option<Meaning>,
    /// Print the changes, and write nothing
    #[arg(long)]
    diff: bool,
    /// Write one `and` or `or` expression, which Ansible runs too, in place of a tree
    #[arg(long)]
    expression: bool,
}

pub fn fix(arguments: &FixArguments, session: &Session) -> Result<Exit> {
    let (mut rewritten, mut left) = (0, Vec::new());
    for path in check::yaml_files(&arguments.paths)? {
        match fix_file(&path, arguments, session, &mut left) {
            Ok(lists) => rewritten += lists,
            Err(problem) => left.push(problem),
        }
    }
    left.iter().for_each(|problem| session.tell(&format!("{}\n", excerpt::render(problem))));
    let verb = if arguments.diff { "to rewrite" } else { "rewritten" };
    session.tell(&format!("{} {verb}, {} left", count(rewritten, "list"), count(left.len(), "problem")));
    Ok(if left.is_empty() { Exit::Done } else { Exit::Refused })
}

/// Returns how many lists it rewrote. Those that it could not go into `left`.
fn fix_file(
    path: &Path,
    arguments: &FixArguments,
    session: &Session,
    left: &mut Vec<Problem>,
) -> Result<usize, Problem> {
    let bytes = source::read_bytes(path)?;
    if !bytes.windows(11).any(|window| window == b"failed_when") {
        return Ok(0);
    }
    let mark = if bytes.starts_with("\u{feff}".as_bytes()) { "\u{feff}" } else { "" };
    let source = Source::from_bytes(path, bytes)?;
    let lists = fix::bare_lists(&source)?;
    let changes_with_its_anchor = |list: &BareList| {
        let is_anchor =
            |other: &BareList| !other.is_alias() && other.entry.value.at.offset == list.entry.value.at.offset;
        list.is_alias() && lists.iter().any(is_anchor)
    };
    let meanings: Vec<_> = lists
        .iter()
        .filter(|list| !changes_with_its_anchor(list))
        .map(|list| (list, meaning_of(list, arguments.assume, session)))
        .collect();
    let (mut text, mut rewritten) = (source.text.clone(), 0);
    for (list, meaning) in meanings.into_iter().rev() {
        match meaning.and_then(|meaning| fix::rewrite(&text, list, meaning, arguments.expression)) {
            Ok(changed) => (text, rewritten) = (changed, rewritten + 1),
            Err(problem) => left.push(problem),
        }
    }
    if rewritten > 0 && arguments.diff {
        let name = source::display(path);
        session
            .print(&similar::TextDiff::from_lines(&source.text, &text).unified_diff().header(&name, &name).to_string());
    } else if rewritten > 0 {
        replace(path, &format!("{mark}{text}"))
            .map_err(|cause| Problem::new(format!("cannot write {}: {cause}", source::display(path))))?;
    }
    Ok(rewritten)
}

fn meaning_of(list: &BareList, assumed: Option<Meaning>, session: &Session) -> Result<Meaning, Problem> {
    if let Some(meaning) = list.is_clearly_all().then_some(Meaning::All).or(assumed) {
        return Ok(meaning);
    }
    let items: String = list.items().iter().map(|item| format!("  - {}\n", item.to_value())).collect();
    let question = format!(
        "\n{}\n{items}Is it a failure if any of these holds, or only if all do? [any/all/skip] ",
        list.entry.key.at.file_and_line()
    );
    match prompt::ask(&question, true, &Watch::quiet(&session.interrupt)).as_deref().map(str::trim) {
        Ok("any") => Ok(Meaning::Any),
        Ok("all") => Ok(Meaning::All),
        _ => Err(Problem::new("this list could mean `any` or `all`")
            .at(&list.entry.key.at)
            .hint("answer on a terminal, or pass --assume any or --assume all")),
    }
}

/// Atomically, keeping the file's mode and owner and any link to it.
fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let path = path.canonicalize()?;
    let (old, mut new) = (path.metadata()?, tempfile::NamedTempFile::new_in(files::folder_of(&path))?);
    new.write_all(text.as_bytes())?;
    _ = std::os::unix::fs::fchown(new.as_file(), Some(old.uid()), Some(old.gid()));
    new.as_file().set_permissions(old.permissions())?;
    new.persist(path).map(drop).map_err(|error| error.error)
}
