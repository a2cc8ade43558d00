//! The operations that a rewritten template is made of. To minijinja each is a filter.

use std::sync::Arc;

use minijinja::value::{Rest, ValueKind, ValueOrKwargs};
use minijinja::{AutoEscape, Environment, ErrorKind, State, Value};

use super::{RENDER, Render, strict};
use crate::problem::{Problem, Result};
use crate::source::Source;
use crate::template::compile::{self, Mode, Origin, Place};
use crate::template::data::Inner;
use crate::template::file;
use crate::template::library::{self, Arguments, Kind, methods};
use crate::template::value::{self, lock, mutable, operators};

/// One operation at one place in the user's text.
struct Step<'a, 'template, 'env> {
    state: &'a mut State<'template, 'env>,
    render: &'a Render,
    input: &'a Value,
    offset: usize,
    arguments: &'a [Value],
}

type Operation = fn(&mut Step<'_, '_, '_>) -> Result<Value>;

const OPERATIONS: &[(&str, Operation)] = &[
    ("variable", variable),
    ("item", item),
    ("call", call),
    ("method", method),
    ("load", load),
    ("iterate", iterate),
    ("emit", emit),
    ("print", print),
    ("verbatim", |step| {
        step.render.count_output(step.input.as_str().map_or(0, str::len))?;
        Ok(Value::from_safe_string(step.input.to_string()))
    }),
    ("filter", |step| apply(step, Kind::Filter)),
    ("test", |step| apply(step, Kind::Test)),
    ("tested", |step| strict::truth(step.input, step.render, false).map(|_| step.input.clone())),
    ("tested_by_if", |step| strict::truth(step.input, step.render, true).map(|_| step.input.clone())),
    ("defined", |step| value::defined(step.input).cloned()),
    ("thaw", |step| Ok(mutable::thaw(step.input))),
    ("literal", |step| Ok(mutable::literal(step.input))),
    ("pass", |step| mutable::passed(step.input)),
    ("absent", |step| Ok(value::absent(step.input.to_string(), Some(step.place())))),
    ("negate", |step| {
        operators::binary(step.input, "*", &Value::from(-1)).and_then(|result| number(result, step.input))
    }),
    ("binary", |step| {
        let result = operators::binary(step.input, step.name(), &step.arguments[1])?;
        let is_literal = mutable::is_literal(step.input) && mutable::is_literal(&step.arguments[1]);
        Ok(if is_literal { mutable::literal(&result) } else { result })
    }),
    ("compare_rc", |step| {
        strict::check_rc(step.input, &step.arguments[1], &step.render.scope)?;
        operators::binary(step.input, step.name(), &step.arguments[1])
    }),
    ("slice", |step| match value::is_undefined(step.input)? {
        true => Ok(step.input.clone()),
        false => value::slice(step.input, step.arguments),
    }),
    ("is_vault", |step| {
        let data = step.render.scope.variable(step.input.as_str().unwrap_or_default());
        Ok(data.is_some_and(|data| matches!(data.0, Inner::Vault(..))).into())
    }),
    ("result", |step| {
        lock(&step.render.output).push(step.input.clone());
        Ok("".into())
    }),
];

pub fn add_to(environment: &mut Environment<'static>) {
    for (name, operation) in OPERATIONS {
        environment.add_filter(*name, move |state: &mut State, values: Rest<ValueOrKwargs>| {
            let (values, render) = (values.into_values(), state.lookup(RENDER).unwrap_or_default());
            let ([input, offset, arguments @ ..], Some(render)) = (&values[..], render.downcast_object_ref()) else {
                return Err(minijinja::Error::from(ErrorKind::MissingArgument));
            };
            let mut step = Step { state, render, input, offset: offset.as_usize().unwrap_or_default(), arguments };
            operation(&mut step).map_err(|problem| {
                let problem = if problem.at.is_some() { problem } else { problem.at(&step.place().position()) };
                minijinja::Error::from(ErrorKind::InvalidOperation).with_source(problem)
            })
        });
    }
}

impl<'a> Step<'a, '_, '_> {
    fn place(&self) -> Place {
        self.render.origin_of(self.state.name()).at(self.offset)
    }

    /// The first argument: the name of a variable, operator, filter or the like.
    fn name(&self) -> &'a str {
        self.arguments[0].as_str().unwrap_or_default()
    }

    fn rest(&self) -> &'a [Value] {
        &self.arguments[1..]
    }

    /// A call that meets an undefined value is itself undefined, so that a later `default` covers it.
    fn settle(&self, result: Result<Value>) -> Result<Value> {
        match result {
            Ok(result) => value::is_undefined(&result).map(|_| value::placed(result, || self.place())),
            Err(problem) if problem.undefined.is_some() => Ok(value::failure(problem.at(&self.place().position()))),
            Err(problem) => Err(problem),
        }
    }

    /// The problem inside an error from a macro.
    fn unwrap(&self, error: &minijinja::Error) -> Problem {
        if error.name().is_some() { self.render.problem(error) } else { value::problem(error) }
    }
}

fn number(result: Value, operand: &Value) -> Result<Value> {
    if result.is_number() { Ok(result) } else { Err(value::expected("a number after `-`", operand)) }
}

/// The input is the template's own variable of that name, if it has one.
fn variable(step: &mut Step<'_, '_, '_>) -> Result<Value> {
    if !step.input.is_undefined() {
        return Ok(step.input.clone());
    }
    let (name, render) = (step.name(), step.render);
    if let Some(known) = lock(&render.variables).get(name) {
        return Ok(known.clone());
    }
    let Some(mut found) = super::variable(&render.scope, name) else {
        return Ok(value::unknown(name, &render.scope, step.place()));
    };
    value::is_undefined(&found)?;
    if step.arguments[1].is_true() {
        found = mutable::thaw(&found);
    }
    lock(&render.variables).insert(name.to_owned(), found.clone());
    Ok(found)
}

fn item(step: &mut Step<'_, '_, '_>) -> Result<Value> {
    let found = value::item(step.input, value::defined(&step.arguments[0])?)?;
    Ok(value::placed(found, || step.place()))
}

fn apply(step: &mut Step<'_, '_, '_>, kind: Kind) -> Result<Value> {
    let builtin = library::find(kind, step.name())?;
    step.settle(builtin.apply(&step.render.scope, step.input, &Arguments::split(step.rest())?))
}

fn call(step: &mut Step<'_, '_, '_>) -> Result<Value> {
    step.render.step(1)?;
    if step.input.as_object().is_some() && step.input.kind() != ValueKind::Seq || step.name().is_empty() {
        let result = value::defined(step.input)?.call(step.state, &step.arguments[1..]);
        // A template's own `namespace` or `range` variable does not hide the function.
        match result {
            Err(error) if error.name().is_none() && library::find(Kind::Function, step.name()).is_ok() => {}
            result => return result.map_err(|error| step.unwrap(&error)),
        }
    }
    if step.name() == "namespace" {
        let members = library::find(Kind::Function, "dict")?;
        let members = members.apply(&step.render.scope, &Value::from(()), &Arguments::split(step.rest())?)?;
        let namespace = Value::from_function(minijinja::functions::namespace);
        return namespace.call(step.state, &[members]).map_err(|error| step.unwrap(&error));
    }
    let function = library::find(Kind::Function, step.name())?;
    step.settle(function.apply(&step.render.scope, &Value::from(()), &Arguments::split(step.rest())?))
}

fn method(step: &mut Step<'_, '_, '_>) -> Result<Value> {
    if value::is_undefined(step.input)? {
        return Ok(step.input.clone());
    }
    if let Some(method) = methods::find(step.input, step.name()) {
        return step.settle(method.apply(&step.render.scope, step.input, &Arguments::split(step.rest())?));
    }
    step.render.step(1)?;
    let (name, arguments) = (step.name(), step.rest());
    step.input.call_method(step.state, name, arguments).map_err(|error| match error.kind() {
        ErrorKind::UnknownMethod if error.name().is_none() => methods::unknown(step.input, name),
        _ => step.unwrap(&error),
    })
}

fn iterate(step: &mut Step<'_, '_, '_>) -> Result<Value> {
    let items = value::items(step.input)?;
    step.render.step(items.len())?;
    Ok(items.into())
}

/// Hands over a part of the result as a value.
fn emit(step: &mut Step<'_, '_, '_>) -> Result<Value> {
    step.render.count_output(step.input.as_str().map_or(0, str::len))?;
    if !step.input.is_none() {
        lock(&step.render.output).push(mutable::snapshot(step.input)?);
    }
    Ok("".into())
}

fn print(step: &mut Step<'_, '_, '_>) -> Result<Value> {
    let text = value::output(step.input)?;
    step.render.count_output(text.len())?;
    let is_escaped = matches!(step.state.auto_escape(), AutoEscape::Html) && !step.input.is_safe();
    Ok(Value::from_safe_string(if is_escaped { value::escape_html(&text) } else { text }))
}

/// Compiles the first of the named files that exists, and gives its id.
fn load(step: &mut Step<'_, '_, '_>) -> Result<Value> {
    let (render, may_be_missing) = (step.render, step.arguments[0].is_true());
    render.step(1)?;
    let names = value::one_or_many(step.input)?.iter().map(value::text).collect::<Result<Vec<_>>>()?;
    let places: Vec<_> = names.iter().flat_map(|name| file::candidates(&*render.scope, "templates", name)).collect();
    let Some(path) = places.iter().find(|path| path.is_file()) else {
        let nothing = Value::from(Vec::<Value>::new());
        return if may_be_missing { Ok(nothing) } else { Err(file::not_found(&names.join("` or `"), &places)) };
    };
    let source = Source::from_bytes(path, render.scope.read_file(path)?)?;
    let origin = Origin::File(Arc::clone(&source));
    let program = compile::compile(&source.text, Mode::Included, &render.program.settings, &origin)?;
    lock(&render.included).insert(program.id.clone(), origin);
    Ok(program.id.as_str().into())
}
