use jiff::Timestamp;
use jiff::fmt::strtime;

use super::{Attributes, Content, Replacement, describe, link};
use crate::host::{Change, Metadata};
use crate::{Context, Diff, Error, Module, Outcome, Result, choices, clock, parameters, paths};

choices! {
    pub enum State {
        Absent = "absent", Directory = "directory", File = "file", Hard = "hard", Link = "link", Touch = "touch",
    }
}

parameters! {
    /// Creates or removes a folder, a link or an empty file, and sets its attributes.
    ///
    /// Returns `path` or `dest`, with `mode`, `owner`, `group`, `uid`, `gid`, `size` and `state`.
    pub struct File {
        /// The path to manage.
        path | dest | name: String,
        /// What should be there. The default is what is there now; `file` creates nothing.
        state: Option<State>,
        /// What a link points to.
        src: Option<String>,
        /// Whether to set the attributes of everything in a folder too.
        recurse: bool = false,
        /// Whether a link may point to nothing, or replace a file or an empty folder.
        force: bool = false,
        /// Whether the attributes are for what a link points to.
        follow: bool = true,
        /// `preserve`, `now` or a time. The default is `now` for `touch`, and otherwise `preserve`.
        access_time: Option<String>,
        /// How `access_time` is written.
        access_time_format: String = "%Y%m%d%H%M.%S",
        /// `preserve`, `now` or a time. The default is `now` for `touch`, and otherwise `preserve`.
        modification_time: Option<String>,
        /// How `modification_time` is written.
        modification_time_format: String = "%Y%m%d%H%M.%S",
    }
    with { attributes: Attributes }
}

impl Module for File {
    const NAMES: &'static [&'static str] = &["ansible.builtin.file"];
    const UNSUPPORTED: &'static [&'static str] = super::UNSUPPORTED;

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        let given = context.expand(&self.path)?;
        let path = paths::without_final_slash(&given);
        let found = context.stat(path, false)?;
        let state = self.state.unwrap_or(match &found {
            Some(found) if found.is_link() => State::Link,
            Some(found) if found.is_directory() => State::Directory,
            None if self.recurse => State::Directory,
            _ => State::File,
        });
        if self.recurse && state != State::Directory {
            return Err(Error::usage("`recurse` needs `state: directory`"));
        }
        if self.src.as_ref().is_some_and(|src| !src.is_empty()) && !matches!(state, State::Link | State::Hard) {
            return Err(Error::usage("`src` needs `state: link` or `state: hard`"));
        }
        let mut outcome = Outcome::unchanged();
        let is_made = match state {
            State::Absent => {
                found.as_ref().map_or(Ok(false), |_| context.apply(&[Change::Remove { path }]).map(|()| true))?
            }
            State::Directory if found.as_ref().is_some_and(Metadata::is_directory) => false,
            State::Directory if found.is_none() => {
                self.attributes.make_missing_directory(path, context).map(|()| true)?
            }
            State::Directory => self.attributes.make_directories(&self.resolve(path, context)?, context)?,
            State::File if found.as_ref().is_some_and(Metadata::is_file) => false,
            State::File => self.require_file(path, context).map(|()| false)?,
            State::Touch => found.is_none() && self.create_empty(path, context)?,
            State::Link | State::Hard => {
                self.link(path, found.as_ref(), state == State::Hard, &mut outcome, context)?
            }
        };
        if is_made && context.diff {
            let [before, after] =
                [describe::state(found.as_ref()), state.as_str()].map(|state| format!("state: {state}\n"));
            outcome.diffs.push(Diff { subject: path.to_owned(), before, after });
        }
        outcome.set(if matches!(state, State::Link | State::Hard | State::Touch) { "dest" } else { "path" }, &*given);
        if state == State::Absent {
            return Ok(Outcome { changed: is_made, ..outcome }.with("state", "absent"));
        }
        let mut found = if is_made { context.stat(path, false)? } else { found };
        if let Some(found) = found.as_ref().filter(|_| !(is_made && context.check_mode)) {
            self.adjust(path, found, &mut Vec::new(), &mut outcome, context)?;
        }
        if outcome.changed {
            found = context.stat(path, false)?;
        }
        outcome.changed |= is_made;
        Ok(describe::summary(outcome, found.as_ref()))
    }

    fn is_risky_to_repeat(&self) -> bool {
        self.state == Some(State::Absent)
    }
}

impl File {
    fn resolve(&self, path: &str, context: &Context<'_>) -> Result<String> {
        if self.follow { context.follow_links(path) } else { Ok(path.to_owned()) }
    }

    fn require_file(&self, path: &str, context: &Context<'_>) -> Result<()> {
        match describe::state(context.stat(path, self.follow)?.as_ref()) {
            "file" | "hard" => Ok(()),
            state => Err(Error::failed(format!("file ({path}) is {state}, cannot continue"))),
        }
    }

    fn create_empty(&self, path: &str, context: &Context<'_>) -> Result<bool> {
        let replacement = Replacement { attributes: self.attributes.clone(), ..Replacement::default() };
        Ok(replacement.write(path, None, Content::Bytes(&[]), context)?.changed)
    }

    fn link(
        &self,
        path: &str,
        found: Option<&Metadata>,
        is_hard: bool,
        outcome: &mut Outcome,
        context: &Context<'_>,
    ) -> Result<bool> {
        let target = match (&self.src, found.and_then(|found| found.target.clone())) {
            (Some(src), _) => context.expand(src)?,
            (None, Some(target)) if !is_hard => target,
            (None, _) if is_hard && found.is_some_and(|found| found.links > 1) => return Ok(false),
            (None, _) => return Err(Error::usage("a new link needs `src`")),
        };
        outcome.set("src", &*target);
        let source = if is_hard { target.clone() } else { paths::join(paths::parent(path), &target) };
        let pointee = context.stat(&source, true)?;
        if pointee.is_none() && (is_hard || !self.force && self.src.is_some()) {
            let hint = if is_hard { "" } else { "; `force: true` makes the link anyway" };
            return Err(Error::failed(format!("src file {source} does not exist{hint}")));
        }
        let identity = |file: &Metadata| (file.device, file.inode);
        match found {
            Some(found) if is_hard && Some(identity(found)) == pointee.as_ref().map(identity) => Ok(false),
            Some(found) if !self.force && (is_hard || !found.is_link()) => {
                let state = describe::state(Some(found));
                Err(Error::failed(format!(
                    "refusing to convert from {state} to a link for {path} without `force: true`"
                )))
            }
            _ if is_hard => link::put(path, found, &target, true, context).map(|()| true),
            _ => link::point(path, found, &target, context),
        }
    }

    /// Sets attributes and times, and with `recurse`, those of everything below. `seen` guards against loops of links.
    fn adjust(
        &self,
        path: &str,
        found: &Metadata,
        seen: &mut Vec<(u64, u64)>,
        outcome: &mut Outcome,
        context: &Context<'_>,
    ) -> Result<()> {
        if found.is_link() && self.follow {
            if !seen.is_empty() {
                self.attributes.enforce(path, found, outcome, context)?;
            }
            return match crate::access::unless_failed(context.stat(path, true))? {
                Some(pointee) => self.adjust(&context.follow_links(path)?, &pointee, seen, outcome, context),
                None => Ok(()),
            };
        }
        self.attributes.enforce(path, found, outcome, context)?;
        let accessed = self.time(&self.access_time, &self.access_time_format)?.filter(|time| *time != found.accessed);
        let modified =
            self.time(&self.modification_time, &self.modification_time_format)?.filter(|time| *time != found.modified);
        if accessed.or(modified).is_some() && !found.is_link() {
            context.apply(&[Change::SetTimes { path, accessed, modified }])?;
            outcome.changed = true;
        }
        if self.recurse && found.is_directory() && !seen.contains(&(found.device, found.inode)) {
            seen.push((found.device, found.inode));
            for (name, entry) in context.list(path)? {
                self.adjust(&paths::join(path, &name), &entry, seen, outcome, context)?;
            }
            seen.pop();
        }
        Ok(())
    }

    fn time(&self, given: &Option<String>, format: &str) -> Result<Option<Timestamp>> {
        let default = if self.state == Some(State::Touch) { "now" } else { "preserve" };
        match given.as_deref().unwrap_or(default) {
            "preserve" => Ok(None),
            "now" => Ok(Some(Timestamp::now())),
            text => strtime::parse(format, text)
                .and_then(|time| time.to_timestamp().or_else(|_| clock::zone().to_timestamp(time.to_datetime()?)))
                .map(Some)
                .map_err(|why| Error::usage(format!("`{text}` is not a time like `{format}`: {why}"))),
        }
    }
}
