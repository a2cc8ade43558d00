//! What can be told about one command from its text.

use brush_parser::ast::{
    Command, CommandPrefixOrSuffixItem as Item, CompoundCommand, IoFileRedirectKind, IoFileRedirectTarget, IoRedirect,
    SimpleCommand,
};
use brush_parser::unquote_str;

use crate::paths;

/// Programs that run the rest of their arguments as a command.
const WRAPPERS: &[&str] = &["sudo", "env", "command", "busybox", "git", "nice", "timeout", "stdbuf"];

/// Everything but the command's name.
pub fn items(simple: &SimpleCommand) -> impl Iterator<Item = &Item> {
    simple.prefix.iter().flat_map(|prefix| &prefix.0).chain(simple.suffix.iter().flat_map(|suffix| &suffix.0))
}

/// The name and the arguments, unquoted.
pub fn words(simple: &SimpleCommand) -> impl Iterator<Item = String> {
    let arguments = items(simple).filter_map(|item| if let Item::Word(word) = item { Some(word) } else { None });
    simple.word_or_name.iter().chain(arguments).map(|word| unquote_str(&word.value))
}

pub fn name(command: &Command) -> Option<String> {
    if let Command::Simple(simple) = command { words(simple).next() } else { None }
}

pub fn redirects(command: &Command) -> Vec<&IoRedirect> {
    match command {
        Command::Simple(simple) => items(simple)
            .filter_map(|item| if let Item::IoRedirect(redirect) = item { Some(redirect) } else { None })
            .collect(),
        Command::Compound(_, list) | Command::ExtendedTest(_, list) => list.iter().flat_map(|list| &list.0).collect(),
        Command::Function(_) => Vec::new(),
    }
}

/// The command whose status a block ends with, where that is always the same one.
pub fn final_command(compound: &CompoundCommand) -> Option<&Command> {
    let list = match compound {
        CompoundCommand::BraceGroup(group) => &group.list,
        CompoundCommand::Subshell(subshell) => &subshell.list,
        _ => return None,
    };
    list.0.last()?.0.iter().last()?.1.seq.last()
}

pub fn is_grep(simple: &SimpleCommand) -> bool {
    let is_wrapping = |word: &String| {
        WRAPPERS.contains(&paths::file_name(word)) || word.starts_with(|first: char| first == '-' || first.is_numeric())
    };
    words(simple).find(|word| !is_wrapping(word)).is_some_and(|word| word.ends_with("grep") || word == "rg")
}

/// Whether the redirections send stderr to /dev/null. `None` if they leave it alone.
pub fn silences_stderr(command: &Command) -> Option<bool> {
    let (mut stdout, mut stderr) = (false, None);
    for redirect in redirects(command) {
        match redirect {
            IoRedirect::OutputAndError(word, _) => {
                stdout = unquote_str(&word.value) == "/dev/null";
                stderr = Some(stdout);
            }
            IoRedirect::File(_, IoFileRedirectKind::Read | IoFileRedirectKind::DuplicateInput, _) => {}
            IoRedirect::File(number, _, target) => {
                let (is_null, is_both) = match target {
                    IoFileRedirectTarget::Filename(word) => (unquote_str(&word.value) == "/dev/null", false),
                    IoFileRedirectTarget::Duplicate(word) => match unquote_str(&word.value).as_str() {
                        "1" => (stdout, false),
                        "2" => (stderr == Some(true), false),
                        "/dev/null" => (true, number.is_none()),
                        other => (other == "-", false),
                    },
                    _ => (false, false),
                };
                if number.unwrap_or(1) == 1 {
                    stdout = is_null;
                }
                if *number == Some(2) || is_both {
                    stderr = Some(is_null);
                }
            }
            IoRedirect::HereDocument(..) | IoRedirect::HereString(..) => {}
        }
    }
    stderr
}

/// Whether this is a `set` that names the option with this letter or word.
pub fn sets_option(simple: &SimpleCommand, letter: char, long: &str) -> bool {
    let mut words = words(simple);
    words.next().is_some_and(|name| name == "set")
        && words
            .take_while(|word| word != "--")
            .any(|word| word == long || word.starts_with(['-', '+']) && word.contains(letter))
}
