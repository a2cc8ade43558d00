//! Typed parameters, read from a task's arguments with Ansible's conversions.

mod convert;
mod declare;

use serde_json::Value;

pub use convert::{parse_bool, python_repr, python_text};

use crate::{Error, Fields, Result};

/// The shape of a parameter's value, for docs and schemas.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Any,
    Bool,
    Integer,
    Number,
    Text,
    Map,
    List(&'static Kind),
    Choice(&'static [&'static str]),
}

/// A type that a parameter can have.
pub trait FromArgument: Sized {
    const KIND: Kind;
    const OPTIONAL: bool = false;
    /// Values of this type are masked in all output.
    const SECRET: bool = false;

    /// The error says what is wrong with the value; the caller adds the parameter's name.
    fn from_argument(value: Value) -> Result<Self, String>;

    fn absent() -> Option<Self> {
        None
    }

    /// Why a strict task refuses this literal value, though Ansible takes it.
    fn refuse_literal(_value: &Value) -> Option<String> {
        None
    }
}

#[derive(Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub doc: &'static str,
    pub kind: Kind,
    pub required: bool,
    pub secret: bool,
    /// The default, as JSON.
    pub default: Option<&'static str>,
    pub check: fn(Value) -> Result<(), String>,
    pub refuse_literal: fn(&Value) -> Option<String>,
}

impl Parameter {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    /// Removes this parameter from `arguments`. A null counts as absent.
    pub fn take<T: FromArgument>(&self, arguments: &mut Fields) -> Result<T> {
        let mut given = None;
        for name in self.names() {
            match (arguments.swap_remove(name).filter(|value| !value.is_null()), &given) {
                (Some(value), Some((first, earlier))) if value != *earlier => {
                    return Err(Error::usage(format!(
                        "`{first}` and `{name}` are the same parameter, with different values"
                    )));
                }
                (Some(value), _) => given = Some((name, value)),
                (None, _) => {}
            }
        }
        let default = || self.default.and_then(|json| serde_json::from_str(json).ok());
        match given.map(|(_, value)| value).or_else(default) {
            Some(value) => {
                T::from_argument(value).map_err(|why| Error::usage(format!("parameter `{}`: {why}", self.name)))
            }
            None => T::absent().ok_or_else(|| Error::usage(format!("missing required parameter `{}`", self.name))),
        }
    }
}

/// A set of parameters. [`parameters!`](crate::parameters) implements it.
pub trait Parameters: Sized {
    const DOC: &'static str;

    fn declared() -> Vec<&'static Parameter>;

    /// Removes the declared parameters from `arguments`, and leaves the others.
    fn take(arguments: &mut Fields) -> Result<Self>;
}

/// A parameter that is masked in all output, such as a password.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Secret(pub String);

impl std::fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Secret(..)")
    }
}

/// `r#type` is the parameter `type`, and `"a-b"` is `a-b`.
#[doc(hidden)]
pub const fn spelling(identifier: &'static str) -> &'static str {
    match identifier.as_bytes() {
        [b'r', b'#', ..] => identifier.split_at(2).1,
        [b'"', inner @ .., b'"'] => identifier.split_at(1).1.split_at(inner.len()).0,
        _ => identifier,
    }
}
