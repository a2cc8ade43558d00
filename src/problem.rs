//! Something wrong in what the user wrote.

use std::fmt;

use crate::source::Position;

pub type Result<T, E = Problem> = std::result::Result<T, E>;

#[derive(Debug, Clone)]
pub struct Problem(Box<Details>);

#[derive(Debug, Clone, Default)]
pub struct Details {
    pub message: String,
    /// What to do about it.
    pub hint: Option<String>,
    /// `None` only for what is in no file, such as a command-line flag.
    pub at: Option<Position>,
    /// Other places that explain it, each with a label.
    pub related: Vec<(Position, String)>,
    /// Set when the cause is an undefined value: the name of the variable, or of the missing attribute.
    pub undefined: Option<String>,
    /// Set when the cause is an unknown filter, test or lookup, which a role that is loaded later may bring.
    pub missing_plugin: Option<(crate::template::PluginKind, String)>,
    /// It is in a template or condition, and is raised again whenever that is evaluated.
    pub recurs: bool,
    /// The stable name of this kind of problem, as `strictplay check` reports it.
    pub code: Option<&'static str>,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), ..Details::default() }))
    }

    /// Sets the place, unless a more exact one is already known.
    #[must_use]
    pub fn at(mut self, position: &Position) -> Self {
        self.0.at.get_or_insert_with(|| position.clone());
        self
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    #[must_use]
    pub fn code(mut self, code: &'static str) -> Self {
        self.0.code = Some(code);
        self
    }

    #[must_use]
    pub fn recurring(mut self) -> Self {
        self.0.recurs = true;
        self
    }

    #[must_use]
    pub fn related(mut self, position: &Position, label: impl Into<String>) -> Self {
        self.0.related.push((position.clone(), label.into()));
        self
    }

    /// Hints at the one of `known` that `given` is probably a misspelling of.
    #[must_use]
    pub fn suggest<S: AsRef<str>>(self, given: &str, known: impl IntoIterator<Item = S>) -> Self {
        match crate::spelling::closest(given, known) {
            Some(name) => self.hint(format!("did you mean `{name}`?")),
            None => self,
        }
    }
}

impl std::ops::Deref for Problem {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl std::ops::DerefMut for Problem {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.at {
            Some(at) => write!(formatter, "{at}: {}", self.message),
            None => formatter.write_str(&self.message),
        }
    }
}

impl std::error::Error for Problem {}

impl From<strictplay_modules::Error> for Problem {
    fn from(error: strictplay_modules::Error) -> Self {
        let mut problem = Self::new(error.to_string());
        if let strictplay_modules::Error::Usage { hint, .. } = error {
            problem.0.hint = hint;
        }
        problem
    }
}

impl From<Problem> for strictplay_modules::Error {
    fn from(problem: Problem) -> Self {
        Self::Usage { message: problem.to_string(), hint: problem.0.hint }
    }
}

/// Drops repeats, which a file that is reached twice gives, and sorts the rest by place.
pub fn in_order(mut problems: Vec<Problem>) -> Vec<Problem> {
    let key = |problem: &Problem| {
        (problem.at.as_ref().map(|at| (at.source.path.clone(), at.offset)), problem.message.clone())
    };
    problems.sort_by_cached_key(key);
    problems.dedup_by_key(|problem| key(problem));
    problems
}
