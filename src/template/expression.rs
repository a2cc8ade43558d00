use std::collections::BTreeSet;
use std::sync::Arc;

use minijinja::Value;

use super::compile::{self, Mode, Origin, Program, Settings};
use super::{SharedScope, run, value};
use crate::problem::{Problem, Result};
use crate::source::Position;

/// One expression with no braces round it, as in `when`. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Expression {
    program: Arc<Program>,
    origin: Origin,
}

impl Expression {
    /// Fails on a syntax error. `at` is where `text` starts.
    pub fn compile(text: &str, at: &Position) -> Result<Self> {
        let origin = Origin::Node(crate::yaml::Node::scalar(text, at));
        Ok(Self { program: compile::compile(text, Mode::Expression, &Settings::default(), &origin)?, origin })
    }

    /// Every filter, test or lookup that does not exist.
    pub fn check(&self) -> Vec<Problem> {
        self.program.unknown_names(&self.origin)
    }

    /// The variables that it names directly.
    pub fn variables(&self) -> BTreeSet<String> {
        self.program.variables.clone()
    }

    /// The result is plain data, as from [`Data::render`](super::Data::render). `omit` becomes None.
    pub fn evaluate(&self, scope: &SharedScope) -> Result<Value> {
        let result = run::run(&self.program, self.origin.clone(), scope)?;
        value::plain(&result).map_err(|problem| problem.at(&self.origin.position(0)))
    }

    /// The result's truth. In a strict scope, the text `false`, `no` or `off` tested for truth anywhere in the
    /// expression is an error, and so is an `rc` compared with text.
    pub fn test(&self, scope: &SharedScope) -> Result<bool> {
        run::test(&self.program, self.origin.clone(), scope)
    }
}
