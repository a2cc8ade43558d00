use jiff::Timestamp;
use serde_json::Value;

use super::{Mode, describe};
use crate::access::unless_failed;
use crate::host::{Algorithm, FileKind, Metadata, Probe};
use crate::python_regex::Pattern;
use crate::{Context, Error, Fields, Module, Note, Outcome, Result, choices, parameters, paths};

choices! {
    pub enum FileType { Any = "any", Directory = "directory", File = "file", Link = "link" }
}

choices! {
    pub enum Stamp { Accessed = "atime", StatusChanged = "ctime", Modified = "mtime" }
}

parameters! {
    /// Lists the files that meet every given condition.
    ///
    /// Returns `files`, sorted by name within each folder, with `matched`, `examined` and `skipped_paths`.
    pub struct Find {
        /// The folders to look in.
        paths | name | path: Vec<String>,
        /// Shell patterns, one of which the name must match.
        patterns | pattern: Vec<String> = [],
        /// Patterns that the name must not match.
        excludes | exclude: Vec<String> = [],
        /// Whether the patterns are regular expressions, matched at the start of the name.
        use_regex: bool = false,
        /// What to look for.
        file_type: FileType = "file",
        /// Whether to look in the folders below too.
        recurse: bool = false,
        /// How many levels to look in, with `recurse`.
        depth: Option<u64>,
        /// Whether to enter links to folders.
        follow: bool = false,
        /// Whether to list names that start with a dot.
        hidden: bool = false,
        /// The least age, such as `2d`, in s, m, h, d or w. With a minus sign, the greatest.
        age: Option<String>,
        /// The time that `age` is about.
        age_stamp: Stamp = "mtime",
        /// The least size, such as `1m`, in b, k, m, g or t. With a minus sign, the greatest.
        size: Option<String>,
        /// A regular expression that a line of the file must start with.
        contains: Option<String>,
        /// Whether `contains` is searched for in the whole file.
        read_whole_file: bool = false,
        /// The permissions to look for.
        mode: Option<Mode>,
        /// Whether they must be exactly `mode`, rather than share a bit with it.
        exact_mode: bool = true,
        /// Whether to return each file's `checksum`.
        get_checksum: bool = false,
        /// How to compute it.
        checksum_algorithm | checksum | checksum_algo: Algorithm = "sha1",
        /// Stop after this many matches.
        limit: Option<u64>,
    }
}

impl Module for Find {
    const NAMES: &'static [&'static str] = &["ansible.builtin.find"];
    const UNSUPPORTED: &'static [&'static str] = &["encoding"];

    fn run(self, context: &Context<'_>) -> Result<Outcome> {
        if self.limit == Some(0) {
            return Err(Error::usage("`limit` must be at least 1"));
        }
        let mut search = Search {
            wanted: Names::new(&self.patterns, self.use_regex)?,
            unwanted: Names::new(&self.excludes, self.use_regex)?,
            contains: self.contains.as_deref().map(Pattern::new).transpose()?,
            age: bound("age", &self.age, &[('s', 1), ('m', 60), ('h', 3600), ('d', 86_400), ('w', 604_800)])?,
            size: bound(
                "size",
                &self.size,
                &[('b', 1), ('k', 1 << 10), ('m', 1 << 20), ('g', 1 << 30), ('t', 1 << 40)],
            )?,
            find: &self,
            context,
            ancestors: Vec::new(),
            files: Vec::new(),
            examined: 0,
            skipped: Fields::new(),
        };
        for path in &self.paths {
            let path = context.expand(path)?;
            match unless_failed(context.stat(&path, true))? {
                Some(folder) if folder.is_directory() => search.enter(&path, &folder)?,
                _ => _ = search.skipped.insert(path.clone(), format!("'{path}' is not a directory").into()),
            }
        }
        let message = match (search.is_full(), search.skipped.is_empty()) {
            (true, _) => "Limit of matches reached",
            (_, true) => "All paths examined",
            (_, false) => "Not all paths examined, check warnings for details",
        };
        let warn = |why: &Value| Note::Warning(format!("find skipped a path: {}", why.as_str().unwrap_or_default()));
        Ok(Outcome { notes: search.skipped.values().map(warn).collect(), ..Outcome::default() }
            .with("matched", search.files.len())
            .with("files", search.files)
            .with("examined", search.examined)
            .with("skipped_paths", search.skipped)
            .with("msg", message))
    }
}

struct Search<'a> {
    find: &'a Find,
    context: &'a Context<'a>,
    wanted: Names,
    unwanted: Names,
    contains: Option<Pattern>,
    age: Option<i64>,
    size: Option<i64>,
    ancestors: Vec<(u64, u64)>,
    files: Vec<Value>,
    examined: usize,
    skipped: Fields,
}

impl Search<'_> {
    fn is_full(&self) -> bool {
        self.find.limit == Some(self.files.len() as u64)
    }

    fn enter(&mut self, folder: &str, found: &Metadata) -> Result<()> {
        if self.is_full() || self.ancestors.contains(&(found.device, found.inode)) {
            return Ok(());
        }
        let entries = match self.context.list(folder) {
            Err(Error::Failed(why)) => {
                self.skipped.insert(folder.to_owned(), why.into());
                return Ok(());
            }
            entries => entries?,
        };
        self.examined += entries.len();
        for (name, entry) in &entries {
            let path = paths::join(folder, name);
            if !self.is_full() && self.accepts(name, &path, entry)? {
                self.add(&path, entry)?;
            }
        }
        self.ancestors.push((found.device, found.inode));
        let depth = self.find.depth.filter(|depth| *depth > 0);
        if self.find.recurse && depth.is_none_or(|depth| (self.ancestors.len() as u64) < depth) {
            for (name, entry) in entries {
                let path = paths::join(folder, &name);
                let is_followed = entry.is_link() && self.find.follow;
                let entry = if is_followed { unless_failed(self.context.stat(&path, true))? } else { Some(entry) };
                if let Some(entry) = entry.filter(Metadata::is_directory) {
                    self.enter(&path, &entry)?;
                }
            }
        }
        self.ancestors.pop();
        Ok(())
    }

    fn accepts(&self, name: &str, path: &str, entry: &Metadata) -> Result<bool> {
        let find = self.find;
        let kind = match find.file_type {
            FileType::Any => entry.kind,
            FileType::Directory => FileKind::Directory,
            FileType::File => FileKind::File,
            FileType::Link => FileKind::Link,
        };
        let stamp = match find.age_stamp {
            Stamp::Accessed => entry.accessed,
            Stamp::StatusChanged => entry.status_changed,
            Stamp::Modified => entry.modified,
        };
        let within = |bound: Option<i64>, value: i64| {
            bound.is_none_or(|bound| if bound < 0 { value <= -bound } else { value >= bound })
        };
        let mode = find.mode.as_ref().map(|mode| mode.resolve(0, false, 0));
        let is_candidate = kind == entry.kind
            && (find.hidden || !name.starts_with('.'))
            && within(self.age, Timestamp::now().duration_since(stamp).as_secs())
            && (!entry.is_file() || within(self.size, entry.size as i64))
            && mode.is_none_or(|mode| if find.exact_mode { entry.mode == mode } else { entry.mode & mode != 0 })
            && (find.patterns.is_empty() || self.wanted.matches(name)?)
            && !self.unwanted.matches(name)?;
        let Some(pattern) = self.contains.as_ref().filter(|_| is_candidate && find.file_type == FileType::File) else {
            return Ok(is_candidate);
        };
        let content = self.context.read(path)?;
        let text = String::from_utf8_lossy(&content).replace("\r\n", "\n");
        if find.read_whole_file {
            return pattern.is_in(&text);
        }
        text.split_inclusive('\n').try_fold(false, |found, line| Ok(found || pattern.starts(line)?))
    }

    fn add(&mut self, path: &str, entry: &Metadata) -> Result<()> {
        let probe = Probe { follow: false, checksum: Some(self.find.checksum_algorithm) };
        let is_summed = self.find.get_checksum && entry.is_file();
        let summed = if is_summed { self.context.host.stat(path, probe, &self.context.watch)? } else { None };
        self.files.push(describe::details(path, summed.as_ref().unwrap_or(entry)).into());
        Ok(())
    }
}

enum Names {
    Shell(Vec<glob::Pattern>),
    Regular(Vec<Pattern>),
}

impl Names {
    fn new(patterns: &[String], use_regex: bool) -> Result<Self> {
        if use_regex {
            patterns.iter().map(|pattern| Pattern::new(pattern)).collect::<Result<_>>().map(Self::Regular)
        } else {
            Ok(Self::Shell(patterns.iter().map(|pattern| paths::name_pattern(pattern)).collect()))
        }
    }

    fn matches(&self, name: &str) -> Result<bool> {
        match self {
            Self::Shell(patterns) => Ok(patterns.iter().any(|pattern| pattern.matches(name))),
            Self::Regular(patterns) => {
                patterns.iter().try_fold(false, |found, pattern| Ok(found || pattern.starts(name)?))
            }
        }
    }
}

/// Reads a number with an optional unit.
fn bound(name: &str, text: &Option<String>, units: &[(char, i64)]) -> Result<Option<i64>> {
    let Some(text) = text.as_deref().map(str::to_lowercase) else { return Ok(None) };
    let with_unit = units.iter().find_map(|(unit, factor)| Some((text.strip_suffix(*unit)?, *factor)));
    let (number, factor) = with_unit.unwrap_or((&text, 1));
    let value =
        number.parse::<i64>().ok().and_then(|number| number.checked_mul(factor)).filter(|value| *value > i64::MIN);
    let letters: String = units.iter().map(|(unit, _)| unit).collect();
    value
        .map(Some)
        .ok_or_else(|| Error::usage(format!("`{name}` must be a whole number and one of [{letters}], not `{text}`")))
}
