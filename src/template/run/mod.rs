//! Runs a rewritten template on minijinja.

mod depth;
mod operations;
mod strict;

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

pub use depth::enter;
use minijinja::value::Object;
use minijinja::{AutoEscape, Environment, Value};
pub use strict::check_rc;

use super::compile::{self, Origin, Program};
use super::value::{self, lock};
use super::{SharedScope, scope_value};
use crate::limits;
use crate::problem::{Problem, Result};

/// How operations reach their [`Render`]. No template can spell this name.
const RENDER: &str = "%";

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::empty();
    environment.set_debug(false);
    environment.set_auto_reload(false);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_loader(|id| Ok(compile::find(id).map(|program| program.rewritten.clone())));
    operations::add_to(&mut environment);
    environment
});

/// One run of one template.
struct Render {
    program: Arc<Program>,
    origin: Origin,
    scope: SharedScope,
    is_condition: bool,
    /// The files that it has included, by their programs' ids.
    included: Mutex<HashMap<String, Origin>>,
    variables: Mutex<HashMap<String, Value>>,
    output: Mutex<Vec<Value>>,
    steps: AtomicUsize,
    bytes: AtomicUsize,
}

/// The result may be lazy, undefined or `omit`.
pub fn run(program: &Arc<Program>, origin: Origin, scope: &SharedScope) -> Result<Value> {
    Render::new(program, origin, scope, false).run()
}

/// Runs an expression as a condition.
pub fn test(program: &Arc<Program>, origin: Origin, scope: &SharedScope) -> Result<bool> {
    let render = Render::new(program, origin, scope, true);
    let result = render.run()?;
    strict::truth(&result, &render, false).map_err(|problem| problem.at(&render.origin.position(0)))
}

pub fn variable(scope: &SharedScope, name: &str) -> Option<Value> {
    match name {
        "omit" => Some(value::omit()),
        _ => scope.variable(name).map(|data| data.read(scope)).or_else(|| (name == "vars").then(|| scope_value(scope))),
    }
}

impl Render {
    fn new(program: &Arc<Program>, origin: Origin, scope: &SharedScope, is_condition: bool) -> Arc<Self> {
        Arc::new(Self {
            program: Arc::clone(program),
            origin,
            scope: Arc::clone(scope),
            is_condition,
            included: Mutex::default(),
            variables: Mutex::default(),
            output: Mutex::default(),
            steps: AtomicUsize::new(0),
            bytes: AtomicUsize::new(0),
        })
    }

    fn run(self: &Arc<Self>) -> Result<Value> {
        let context = Value::from_dyn_object(Arc::clone(self));
        let Program { id, rewritten, has_run, .. } = &*self.program;
        // minijinja keeps about 12 KB for each template that it caches, and most templates run only once.
        let text = match has_run.swap(true, Ordering::Relaxed) {
            true => ENVIRONMENT.get_template(id).and_then(|template| template.render(context)),
            false => ENVIRONMENT.render_named_str(id, rewritten, context),
        };
        let text = text.map_err(|error| self.problem(&error))?;
        let output = std::mem::take(&mut *lock(&self.output));
        let result = match &output[..] {
            _ if !self.program.is_native => text.into(),
            [] => ().into(),
            [only] => only.clone(),
            _ => {
                let parts = output.iter().map(value::output).collect::<Result<String>>();
                parts.map_err(|problem| problem.at(&self.origin.position(0)))?.into()
            }
        };
        Ok(self.restore_newlines(result))
    }

    /// Text ends in at least as many newlines as its template does.
    fn restore_newlines(&self, result: Value) -> Value {
        let Some(text) = result.as_str().filter(|_| self.program.trailing_newlines > 0) else { return result };
        let present = text[text.trim_end_matches(['\r', '\n']).len()..].matches('\n').count();
        let missing = self.program.trailing_newlines.saturating_sub(present);
        (text.to_owned() + &self.program.settings.newline().repeat(missing)).into()
    }

    fn origin_of(&self, id: &str) -> Origin {
        let included = (id != self.program.id).then(|| lock(&self.included).get(id).cloned());
        included.flatten().unwrap_or_else(|| self.origin.clone())
    }

    fn step(&self, count: usize) -> Result<()> {
        if self.steps.fetch_add(count, Ordering::Relaxed) + count > limits::TEMPLATE_STEPS {
            let limit = limits::TEMPLATE_STEPS;
            return Err(Problem::new(format!("the template is past the limit of {limit} loop turns and macro calls")));
        }
        Ok(())
    }

    fn count_output(&self, bytes: usize) -> Result<()> {
        value::check_bytes(self.bytes.fetch_add(bytes, Ordering::Relaxed) + bytes)
    }

    /// The problem that an operation raised, or else minijinja's own error, placed at the user's statement.
    fn problem(&self, mut error: &minijinja::Error) -> Problem {
        while let Some(source) = std::error::Error::source(error) {
            if let Some(problem) = source.downcast_ref::<Problem>() {
                return problem.clone();
            }
            let Some(inner) = source.downcast_ref() else { break };
            error = inner;
        }
        let id = error.name().unwrap_or(&self.program.id);
        let offset = compile::find(id).zip(error.range()).map_or(0, |(program, at)| program.statement_at(at.start));
        value::problem(error).at(&self.origin_of(id).position(offset))
    }
}

impl Object for Render {
    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        (key == RENDER).then(|| Value::from_dyn_object(Arc::clone(self)))
    }
}

impl std::fmt::Debug for Render {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.origin.fmt(formatter)
    }
}
