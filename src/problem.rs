//! Something wrong in what the user wrote.

use std::fmt;
use std::sync::Arc;

use crate::source::Position;

pub type Result<T, E = Problem> = std::result::Result<T, E>;

#[derive(Debug, Clone)]
pub struct Problem(Box<Details>);

#[derive(Debug, Clone, Default)]
pub struct Details {
    pub message: String,
    hint: Option<Hint>,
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

/// Made only when it is shown, as most undefined values end in a `default` or an `is defined`.
#[derive(Clone)]
struct Hint(Arc<dyn Fn() -> Option<String> + Send + Sync>);

impl fmt::Debug for Hint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Hint")
    }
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
        let hint = hint.into();
        self.0.hint = Some(Hint(Arc::new(move || Some(hint.clone()))));
        self
    }

    /// What to do about it.
    pub fn advice(&self) -> Option<String> {
        self.0.hint.as_ref().and_then(|Hint(make)| make())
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
        match suggestion(given, known) {
            Some(hint) => self.hint(hint),
            None => self,
        }
    }

    /// The same, but `known` is asked only if the hint is shown.
    #[must_use]
    pub fn suggest_later(mut self, given: &str, known: impl Fn() -> Vec<String> + Send + Sync + 'static) -> Self {
        let given = given.to_owned();
        self.0.hint = Some(Hint(Arc::new(move || suggestion(&given, known()))));
        self
    }

    /// Makes the hint now, and lets go of the scope that it needs, which may hold whatever keeps this problem.
    #[must_use]
    pub fn detached(mut self) -> Self {
        let advice = self.advice();
        self.0.hint = None;
        match advice {
            Some(hint) => self.hint(hint),
            None => self,
        }
    }
}

fn suggestion<S: AsRef<str>>(given: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    crate::spelling::closest(given, known).map(|name| format!("did you mean `{name}`?"))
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
        let problem = Self::new(error.to_string());
        match error {
            strictplay_modules::Error::Usage { hint: Some(hint), .. } => problem.hint(hint),
            _ => problem,
        }
    }
}

impl From<Problem> for strictplay_modules::Error {
    fn from(problem: Problem) -> Self {
        Self::Usage { message: problem.to_string(), hint: problem.advice() }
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
