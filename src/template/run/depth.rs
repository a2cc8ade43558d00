//! Stops variables and template files that lead back to themselves.

use std::cell::RefCell;
use std::sync::Arc;

use crate::limits;
use crate::problem::{Problem, Result};
use crate::template::SharedScope;

thread_local! {
    /// The templates being rendered on this thread, each with its scope, by address.
    static ACTIVE: RefCell<Vec<(Option<usize>, usize)>> = const { RefCell::new(Vec::new()) };
}

pub struct Entered(());

/// Counts a template as being rendered until the result is dropped.
pub fn enter(template: Option<usize>, scope: &SharedScope) -> Result<Entered> {
    let entry = (template, Arc::as_ptr(scope).addr());
    ACTIVE.with_borrow_mut(|active| {
        if template.is_some() && active.contains(&entry) {
            return Err(Problem::new("recursive loop: this template needs its own value")
                .hint("a variable cannot be defined in terms of itself; give one of the two another name"));
        }
        if active.len() >= limits::TEMPLATE_DEPTH {
            let limit = limits::TEMPLATE_DEPTH;
            return Err(Problem::new(format!(
                "recursive loop: templates refer to each other past the limit of {limit}"
            )));
        }
        active.push(entry);
        Ok(Entered(()))
    })
}

impl Drop for Entered {
    fn drop(&mut self) {
        ACTIVE.with_borrow_mut(Vec::pop);
    }
}
