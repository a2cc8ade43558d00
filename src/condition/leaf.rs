//! One expression of a condition, and what it says about a task's result.

use minijinja::value::ValueKind;
use strictplay_modules::parameter::parse_bool;

use super::words::{Word, words};
use crate::problem::{Problem, Result};
use crate::source::Position;
use crate::template::{Expression, SharedScope, Value};

#[derive(Debug)]
pub struct Leaf {
    pub text: String,
    test: Test,
}

#[derive(Debug)]
enum Test {
    Constant(bool),
    Expression(Expression),
    /// The whole condition was `{{ ... }}`.
    Indirect(Expression, Position),
    /// It does not compile.
    Broken(Problem),
}

/// What a leaf reads from the result of the task that it judges.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// `rc`, `failed`, `status`, `is failed` or `is succeeded`.
    State,
    /// It looks for text. `true_if_found` is false for `'x' not in r.stderr` and the like.
    Search {
        true_if_found: bool,
    },
    Other,
}

const SEARCHES: &[&str] = &[
    "search",
    "match",
    "regex",
    "contains",
    "regex_search",
    "regex_findall",
    "find",
    "rfind",
    "count",
    "startswith",
    "endswith",
    "intersect",
];

/// A list stands for a list of conditions, as `assert`'s `that` takes. An empty one is false.
fn is_true_as_given(value: &Value) -> Result<bool> {
    if value.kind() == ValueKind::Seq {
        let mut items = value.try_iter().into_iter().flatten();
        return items.try_fold(value.is_true(), |all, item| Ok(is_true_as_given(&item)? && all));
    }
    let Some(text) = value.as_str().filter(|text| !text.is_empty()) else { return Ok(value.is_true()) };
    parse_bool(text).ok_or_else(|| {
        Problem::new(format!("this condition gives the text `{text}`, which is neither true nor false"))
            .hint("define the variable as \"{{ expression }}\", and name it here without braces")
    })
}

impl Leaf {
    pub(super) fn constant(value: bool) -> Self {
        Self { text: value.to_string(), test: Test::Constant(value) }
    }

    pub(super) fn broken(text: &str, problem: Problem) -> Self {
        Self { text: text.to_owned(), test: Test::Broken(problem) }
    }

    pub(super) fn new(text: &str, expression: Expression, at: &Position, is_indirect: bool) -> Self {
        let test = if is_indirect { Test::Indirect(expression, at.clone()) } else { Test::Expression(expression) };
        Self { text: text.to_owned(), test }
    }

    pub fn literal(&self) -> Option<bool> {
        match self.test {
            Test::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub fn expression(&self) -> Option<&Expression> {
        match &self.test {
            Test::Constant(_) | Test::Broken(_) => None,
            Test::Expression(expression) | Test::Indirect(expression, _) => Some(expression),
        }
    }

    pub fn test(&self, scope: &SharedScope) -> Result<bool> {
        match &self.test {
            Test::Constant(value) => Ok(*value),
            Test::Broken(problem) => Err(problem.clone()),
            Test::Expression(expression) => expression.test(scope),
            // Text could have come from a command, so it is never run as an expression.
            Test::Indirect(expression, at) => {
                is_true_as_given(&expression.evaluate(scope)?).map_err(|problem| problem.at(at))
            }
        }
    }

    pub fn check(&self) -> Vec<Problem> {
        match &self.test {
            Test::Broken(problem) => vec![problem.clone()],
            _ => self.expression().map(Expression::check).unwrap_or_default(),
        }
    }

    /// Whether evaluating it, only to show its value, can do no harm.
    pub fn is_pure(&self) -> bool {
        !words(&self.text).iter().any(|word| matches!(word.text, "lookup" | "query" | "q"))
    }

    pub fn holds_number(&self, number: u64) -> bool {
        words(&self.text).iter().any(|word| word.text.parse() == Ok(number))
    }

    /// `is_result` says whether a variable is the task's result, or is made from it.
    pub fn reading(&self, is_result: &dyn Fn(&str) -> bool) -> Reading {
        let words = words(&self.text);
        let is_root = |index: &usize| *index == 0 || !matches!(words[index - 1].text, "." | "|");
        let roots: Vec<usize> =
            (0..words.len()).filter(is_root).filter(|index| is_result(words[*index].text)).collect();
        let (of_state, of_text): (Vec<usize>, Vec<usize>) =
            roots.iter().partition(|root| reads_state(&words[*root + 1..]));
        // A leaf that could not be split, such as `(a and b) | bool`, is as weak as the search in it.
        let search = of_text.last().and_then(|root| search_round(&words, *root));
        search.unwrap_or(if of_state.is_empty() { Reading::Other } else { Reading::State })
    }
}

/// The search, if there is one, in the clause that holds the word at `root`.
fn search_round(words: &[Word<'_>], root: usize) -> Option<Reading> {
    let ends_clause =
        |word: &Word<'_>| matches!(word.text, "and" | "or" | "if" | "else") && word.depth <= words[root].depth;
    let start = words[..root].iter().rposition(ends_clause).map_or(0, |end| end + 1);
    let end = words[root..].iter().position(ends_clause).map_or(words.len(), |end| root + end);
    let (clause, root) = (&words[start..end], root - start);
    let operator = (0..clause.len()).find(|&index| {
        let name = clause[index].quoted().unwrap_or(clause[index].text);
        let is_call = index > 0 && matches!(clause[index - 1].text, "." | "|" | "is" | "not" | "(" | ",");
        (name == "in" && index < root) || (is_call && SEARCHES.contains(&name))
    })?;
    Some(Reading::Search { true_if_found: is_true_if_found(clause, operator) })
}

/// `after` follows the name of the result.
fn reads_state(after: &[Word<'_>]) -> bool {
    let mut names =
        after.iter().filter(|word| !matches!(word.text, "." | "[" | "(" | ")" | "get" | "not" | "ansible" | "builtin"));
    match names.next().map(|word| word.quoted().unwrap_or(word.text)) {
        Some("rc" | "failed" | "status") => true,
        Some("is" | "|") => names
            .next()
            .is_some_and(|test| matches!(test.text, "failed" | "failure" | "succeeded" | "success" | "successful")),
        _ => false,
    }
}

fn is_true_if_found(words: &[Word<'_>], operator: usize) -> bool {
    let nots = words.iter().filter(|word| word.text == "not").count();
    let tail: String = words[operator..].iter().map(|word| word.text).filter(|text| *text != "not").collect();
    let tail = tail.to_ascii_lowercase();
    let is_position = matches!(words[operator].text, "find" | "rfind");
    let nothing: &[&str] = if is_position {
        &["==-1", "<0", "<=-1"]
    } else {
        &["==0", "<1", "<=0", "isnone", "==none", "==false", "!=true", "isfalse", "isfalsy", "==''", "==\"\"", "==[]"]
    };
    let compares_with_nothing = nothing.iter().any(|end| tail.trim_end_matches(')').ends_with(end));
    (nots + usize::from(compares_with_nothing)) % 2 == 0
}
