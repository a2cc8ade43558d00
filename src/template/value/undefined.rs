//! Stand-ins for values that are undefined or that failed to render. One becomes a problem only when it is used.

use std::fmt;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{Object, ObjectRepr};

use super::text::describe;
use crate::problem::{Problem, Result};
use crate::template::SharedScope;
use crate::template::compile::Place;

#[derive(Clone)]
struct StandIn {
    cause: Cause,
    place: Option<Place>,
}

#[derive(Clone)]
enum Cause {
    Variable(String, SharedScope),
    Key { container: Value, key: Value },
    Absent(String),
    Failure(Problem),
}

pub fn unknown(name: &str, scope: &SharedScope, place: Place) -> Value {
    Value::from_object(StandIn { cause: Cause::Variable(name.to_owned(), Arc::clone(scope)), place: Some(place) })
}

pub fn missing_key(container: &Value, key: &Value) -> Value {
    Value::from_object(StandIn { cause: Cause::Key { container: container.clone(), key: key.clone() }, place: None })
}

/// `what` completes "... is undefined".
pub fn absent(what: impl Into<String>, place: Option<Place>) -> Value {
    Value::from_object(StandIn { cause: Cause::Absent(what.into()), place })
}

pub fn failure(problem: Problem) -> Value {
    Value::from_object(StandIn { cause: Cause::Failure(problem), place: None })
}

/// Gives a stand-in a place, if it has none.
pub fn placed(value: Value, place: impl FnOnce() -> Place) -> Value {
    match value.downcast_object_ref::<StandIn>() {
        Some(StandIn { cause, place: None }) => {
            Value::from_object(StandIn { cause: cause.clone(), place: Some(place()) })
        }
        _ => value,
    }
}

/// Fails if the value stands in for any other failure, which `default` must not hide.
pub fn is_undefined(value: &Value) -> Result<bool> {
    match value.downcast_object_ref::<StandIn>() {
        Some(StandIn { cause: Cause::Failure(problem), .. }) if problem.undefined.is_none() => Err(problem.clone()),
        stand_in => Ok(stand_in.is_some() || value.is_undefined()),
    }
}

pub fn defined(value: &Value) -> Result<&Value> {
    match value.downcast_object_ref::<StandIn>() {
        Some(stand_in) => Err(stand_in.problem()),
        None if value.is_undefined() => Err(undefined("the value is undefined".to_owned(), "")),
        None => Ok(value),
    }
}

fn undefined(message: String, name: &str) -> Problem {
    let mut problem = Problem::new(message);
    problem.undefined = Some(name.to_owned());
    problem
}

impl StandIn {
    fn problem(&self) -> Problem {
        let problem = match &self.cause {
            Cause::Failure(problem) => problem.clone(),
            Cause::Absent(what) => undefined(format!("{what} is undefined"), what),
            Cause::Variable(name, scope) => {
                let scope = Arc::clone(scope);
                undefined(format!("`{name}` is undefined"), name).suggest_later(name, move || scope.variable_names())
            }
            Cause::Key { container, key } => {
                let name = key.to_string();
                let (noun, map) = match super::is_map(container) {
                    true => ("key", container.clone()),
                    false => (if key.is_number() { "item" } else { "attribute" }, Value::from(())),
                };
                let keys = move || map.try_iter().into_iter().flatten().map(|key| key.to_string()).collect();
                let message =
                    format!("`{name}` is undefined: it is sought in {}, which has no such {noun}", describe(container));
                undefined(message, &name).suggest_later(&name, keys)
            }
        };
        match &self.place {
            Some(place) if problem.at.is_none() => problem.at(&place.position()),
            _ => problem,
        }
    }
}

impl Object for StandIn {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }
}

impl fmt::Debug for StandIn {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("undefined")
    }
}
