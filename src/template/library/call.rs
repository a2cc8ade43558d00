//! How a built-in declares its parameters, and reads its arguments.

use std::borrow::Cow;

use minijinja::Value;

use crate::problem::{Problem, Result};
use crate::template::{SharedScope, value};

pub struct Builtin {
    pub name: &'static str,
    /// Names in order, with spaces between. `*` takes the other positional arguments, and `**` the other named ones.
    parameters: &'static str,
    takes_undefined: bool,
    run: fn(&Call<'_>) -> Result<Value>,
}

pub const fn define(name: &'static str, parameters: &'static str, run: fn(&Call<'_>) -> Result<Value>) -> Builtin {
    Builtin { name, parameters, takes_undefined: false, run }
}

#[derive(Debug, Default, Clone)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub named: Vec<(String, Value)>,
}

impl Arguments {
    /// Reads minijinja's form, in which the named arguments are a last value.
    pub fn split(values: &[Value]) -> Result<Self> {
        let Some((last, positional)) = values.split_last().filter(|(last, _)| last.is_kwargs()) else {
            return Ok(Self { positional: values.to_vec(), named: Vec::new() });
        };
        let named = value::entries(last)?.into_iter().map(|(name, value)| (name.to_string(), value)).collect();
        Ok(Self { positional: positional.to_vec(), named })
    }
}

impl Builtin {
    /// Lets undefined values reach it. Otherwise the first of them is the result.
    pub const fn taking_undefined(self) -> Self {
        Self { takes_undefined: true, ..self }
    }

    pub fn apply(&self, scope: &SharedScope, input: &Value, arguments: &Arguments) -> Result<Value> {
        if !self.takes_undefined {
            let named = arguments.named.iter().map(|(_, value)| value);
            for given in std::iter::once(input).chain(&arguments.positional).chain(named) {
                if value::is_undefined(given)? {
                    return Ok(given.clone());
                }
            }
        }
        let call = Call { builtin: self, scope, input, arguments };
        call.check().and_then(|()| (self.run)(&call)).map_err(|mut problem| {
            if problem.at.is_none() && problem.undefined.is_none() {
                problem.message = format!("{}: {}", self.name, problem.message);
            }
            problem
        })
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.parameters.split_ascii_whitespace()
    }

    fn positional_names(&self) -> impl Iterator<Item = &'static str> {
        self.names().take_while(|name| !name.starts_with('*'))
    }
}

pub struct Call<'a> {
    builtin: &'a Builtin,
    pub scope: &'a SharedScope,
    /// What is before the `|`, the `is` or the dot.
    pub input: &'a Value,
    pub arguments: &'a Arguments,
}

impl<'a> Call<'a> {
    fn check(&self) -> Result<()> {
        let takes = |name: &str| self.builtin.names().any(|known| known == name);
        if !self.rest().is_empty() && !takes("*") {
            return Err(Problem::new(format!(
                "it takes at most {} arguments",
                self.builtin.positional_names().count()
            )));
        }
        match self.other_named().next() {
            Some((name, _)) if !takes("**") => {
                Err(Problem::new(format!("it has no argument `{name}`")).suggest(name, self.builtin.names()))
            }
            _ => Ok(()),
        }
    }

    pub fn name(&self) -> &'static str {
        self.builtin.name
    }

    /// The positional arguments that `*` takes.
    pub fn rest(&self) -> &'a [Value] {
        self.arguments.positional.get(self.builtin.positional_names().count()..).unwrap_or_default()
    }

    /// The named arguments that `**` takes.
    pub fn other_named(&self) -> impl Iterator<Item = &'a (String, Value)> {
        self.arguments.named.iter().filter(|(name, _)| !self.builtin.names().any(|known| known == name))
    }

    /// An argument, even if it is None.
    pub fn given(&self, name: &str) -> Option<&'a Value> {
        let named = self.arguments.named.iter().rev().find(|(given, _)| given == name).map(|(_, value)| value);
        named
            .or_else(|| self.arguments.positional.get(self.builtin.positional_names().position(|known| known == name)?))
    }

    /// An argument, unless it is None.
    pub fn get(&self, name: &str) -> Option<&'a Value> {
        self.given(name).filter(|value| !value.is_none())
    }

    pub fn required(&self, name: &str) -> Result<&'a Value> {
        self.given(name).ok_or_else(|| Problem::new(format!("the argument `{name}` is missing")))
    }

    pub fn text(&self, name: &str) -> Result<Cow<'a, str>> {
        as_text(self.required(name)?)
    }

    pub fn text_or(&self, name: &str, default: &'a str) -> Result<Cow<'a, str>> {
        self.get(name).map_or(Ok(default.into()), as_text)
    }

    pub fn flag(&self, name: &str) -> bool {
        self.flag_or(name, false)
    }

    /// Lookups get their options as text too, so the words for false count as false.
    pub fn flag_or(&self, name: &str, default: bool) -> bool {
        let is_false = |text: &str| ["false", "no", "off", "0"].iter().any(|word| word.eq_ignore_ascii_case(text));
        self.get(name).map_or(default, |value| value.is_true() && !value.as_str().is_some_and(is_false))
    }

    pub fn integer(&self, name: &str) -> Result<i64> {
        let given = self.required(name)?;
        let number = given.as_i64().or_else(|| given.as_str()?.trim().parse().ok());
        number.ok_or_else(|| value::expected(&format!("a whole number for `{name}`"), given))
    }

    pub fn integer_or(&self, name: &str, default: i64) -> Result<i64> {
        self.get(name).map_or(Ok(default), |_| self.integer(name))
    }

    /// A length or a width, within the limit. A negative one is zero.
    pub fn size_or(&self, name: &str, default: i64) -> Result<usize> {
        let size = usize::try_from(self.integer_or(name, default)?).unwrap_or_default();
        value::check_items(size).map(|()| size)
    }

    /// The input as Python's `str` gives it.
    pub fn input_text(&self) -> Result<Cow<'a, str>> {
        as_text(self.input)
    }

    pub fn items(&self) -> Result<Vec<Value>> {
        value::items(self.input)
    }

    /// Takes a value that could differ next time. The key is a digest, as arguments may be secret.
    pub fn draw(&self, mut fresh: impl FnMut() -> Result<Value>) -> Result<Value> {
        let mut digest = blake3::Hasher::new();
        let named = self.arguments.named.iter().flat_map(|(name, value)| [name.into(), value.clone()]);
        for given in std::iter::once(self.input).chain(&self.arguments.positional).cloned().chain(named) {
            digest.update(value::repr(&given)?.as_bytes()).update(b"\0");
        }
        self.scope.draw(&format!("{} {}", self.name(), &digest.finalize().to_hex()[..16]), &mut fresh)
    }
}

pub fn as_text(value: &Value) -> Result<Cow<'_, str>> {
    value.as_str().map_or_else(|| value::text(value).map(Cow::Owned), |text| Ok(text.into()))
}

pub fn fail<T>(message: impl Into<String>) -> Result<T> {
    Err(Problem::new(message))
}

/// A list that a template can change, as `collect::<Value>()` does not promise one.
pub fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
    Value::from_object(items.into_iter().map(Into::into).collect::<Vec<Value>>())
}

pub fn try_list<T: Into<Value>>(items: impl IntoIterator<Item = Result<T>>) -> Result<Value> {
    items.into_iter().collect::<Result<Vec<T>>>().map(list)
}
