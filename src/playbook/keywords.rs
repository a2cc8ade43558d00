//! The keywords that a play, role, block or import hands down to its tasks.

use std::sync::Arc;

use strictplay_modules::parameter::FromArgument;

use super::{Loader, Place};
use crate::condition::Condition;
use crate::problem::{Problem, Result};
use crate::template::{self, Data};
use crate::vars::Vars;
use crate::yaml::{Entry, Node};

/// A keyword with one value, where the innermost wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    AnyErrorsFatal,
    Become,
    BecomeExe,
    BecomeFlags,
    BecomeMethod,
    BecomeUser,
    CheckMode,
    Connection,
    DelegateFacts,
    DelegateTo,
    Diff,
    IgnoreErrors,
    IgnoreUnreachable,
    NoLog,
    Port,
    RemoteUser,
    RunOnce,
    Throttle,
    Timeout,
}

type Check = fn(&str, &Node) -> Result<()>;

const SETTINGS: [(&str, Setting, Check); Setting::COUNT] = [
    ("any_errors_fatal", Setting::AnyErrorsFatal, literal::<bool>),
    ("become", Setting::Become, literal::<bool>),
    ("become_exe", Setting::BecomeExe, literal::<String>),
    ("become_flags", Setting::BecomeFlags, literal::<String>),
    ("become_method", Setting::BecomeMethod, literal::<String>),
    ("become_user", Setting::BecomeUser, literal::<String>),
    ("check_mode", Setting::CheckMode, literal::<bool>),
    ("connection", Setting::Connection, literal::<String>),
    ("delegate_facts", Setting::DelegateFacts, literal::<bool>),
    ("delegate_to", Setting::DelegateTo, literal::<String>),
    ("diff", Setting::Diff, literal::<bool>),
    ("ignore_errors", Setting::IgnoreErrors, literal::<bool>),
    ("ignore_unreachable", Setting::IgnoreUnreachable, literal::<bool>),
    ("no_log", Setting::NoLog, literal::<bool>),
    ("port", Setting::Port, literal::<u64>),
    ("remote_user", Setting::RemoteUser, literal::<String>),
    ("run_once", Setting::RunOnce, literal::<bool>),
    ("throttle", Setting::Throttle, literal::<u64>),
    ("timeout", Setting::Timeout, literal::<f64>),
];

const OTHERS: [&str; 9] =
    ["when", "tags", "vars", "environment", "module_defaults", "notify", "strict", "collections", "debugger"];

impl Setting {
    pub const COUNT: usize = Self::Timeout as usize + 1;

    pub fn name(self) -> &'static str {
        SETTINGS[self as usize].0
    }
}

/// Refuses a value that holds no template and is not a `T`.
pub fn literal<T: FromArgument>(keyword: &str, node: &Node) -> Result<()> {
    match Data::new(node).as_plain().map(|value| T::from_argument(template::to_json(value))) {
        Some(Err(why)) if !node.is_null() => Err(Problem::new(format!("`{keyword}`: {why}")).at(&node.at)),
        _ => Ok(()),
    }
}

#[derive(Debug, Clone, Default)]
pub struct Keywords {
    pub settings: Vec<(Setting, Data)>,
    pub when: Option<Condition>,
    pub tags: Vec<String>,
    pub vars: Arc<Vars>,
    pub environment: Vec<Data>,
    /// Arguments by module name, or by `group/NAME`.
    pub module_defaults: Vec<(String, Data)>,
    pub notify: Option<Node>,
}

impl Keywords {
    pub fn names() -> impl Iterator<Item = &'static str> {
        SETTINGS.iter().map(|setting| setting.0).chain(OTHERS)
    }

    pub fn is_name(name: &str) -> bool {
        Self::names().any(|known| known == name)
    }

    pub fn setting(&self, wanted: Setting) -> Option<&Data> {
        self.settings.iter().find(|(setting, _)| *setting == wanted).map(|(_, data)| data)
    }
}

impl Loader {
    /// Reads the entries that are such keywords, and leaves the others to the caller.
    pub(super) fn keywords(&mut self, entries: &[Entry], place: &Place) -> Keywords {
        let (mut keywords, known) = (Keywords::default(), self.problems.len());
        for entry in entries.iter().filter(|entry| !entry.value.is_null()) {
            let read = self.keyword(&mut keywords, entry.name(), &entry.value, place);
            self.report(read);
        }
        self.defer_if_lenient(known, place);
        keywords
    }

    /// Under `strict: false`, a bad template fails only when it is evaluated. `known` problems were found before.
    pub(super) fn defer_if_lenient(&mut self, known: usize, place: &Place) {
        self.problems.extract_if(known.., |problem| problem.recurs && !place.strict).for_each(drop);
    }

    fn keyword(&mut self, keywords: &mut Keywords, name: &str, node: &Node, place: &Place) -> Result<()> {
        match name {
            "when" => keywords.when = self.condition(node, place)?,
            "tags" => self.tags(node, place, &mut keywords.tags)?,
            "vars" => keywords.vars = Arc::new(self.vars(node)?),
            "environment" => keywords.environment = node.one_or_many().iter().map(|map| self.data(map)).collect(),
            "notify" => keywords.notify = Some(node.clone()),
            "module_defaults" => {
                for map in node.one_or_many() {
                    for entry in map.map("`module_defaults`")? {
                        keywords.module_defaults.push((entry.name().to_owned(), self.data(&entry.value)));
                    }
                }
            }
            _ => {
                if let Some((_, setting, check)) = SETTINGS.iter().find(|setting| setting.0 == name) {
                    check(name, node)?;
                    keywords.settings.push((*setting, self.data(node)));
                }
            }
        }
        Ok(())
    }

    fn vars(&mut self, node: &Node) -> Result<Vars> {
        let mut vars = Vars::default();
        for map in node.one_or_many() {
            vars.extend(&Vars::from_node(map, "`vars`")?);
        }
        vars.iter()
            .for_each(|(_, variable)| self.problems.extend(variable.data.check().into_iter().map(Problem::recurring)));
        Ok(vars)
    }

    fn tags(&mut self, node: &Node, place: &Place, tags: &mut Vec<String>) -> Result<()> {
        if let Some(items) = node.as_list() {
            return items.iter().filter(|item| !item.is_null()).try_for_each(|item| self.tags(item, place, tags));
        }
        let spelt = node.text("a tag")?;
        // A tag whose variables are not known yet can only be selected by `all`.
        let value =
            self.render_early(&Data::new(node), place).map_or_else(|_| spelt.into(), |value| template::to_json(&value));
        let names = Vec::<String>::from_argument(value).map_err(|why| Problem::new(why).at(&node.at))?;
        tags.extend(names.iter().map(|tag| tag.trim().to_owned()));
        Ok(())
    }

    pub(super) fn condition(&mut self, node: &Node, place: &Place) -> Result<Option<Condition>> {
        let condition = Condition::parse(node, place.strict)?;
        self.problems.extend(condition.iter().flat_map(Condition::check));
        Ok(condition)
    }

    /// Compiles the templates in a value, and reports what is wrong with them.
    pub(super) fn data(&mut self, node: &Node) -> Data {
        let data = Data::new(node);
        self.problems.extend(data.check().into_iter().map(Problem::recurring));
        data
    }

    /// Reports each key that is neither a handed-down keyword nor one of `own`.
    pub(super) fn refuse_unknown_keys(&mut self, entries: &[Entry], what: &str, own: &[&'static str]) {
        for entry in entries.iter().filter(|entry| !Keywords::is_name(entry.name()) && !own.contains(&entry.name())) {
            self.problems.push(
                Problem::new(format!("{what} has no keyword `{}`", entry.key.to_value()))
                    .at(&entry.key.at)
                    .suggest(entry.name(), Keywords::names().chain(own.iter().copied())),
            );
        }
    }
}
