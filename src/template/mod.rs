//! Jinja as Ansible runs it.
//!
//! Only text from the user's own files becomes a [`Data`] with templates in it. A [`Value`] is never rendered.
//!
//! `compile` rewrites a template so that minijinja runs only its statements, and every operator, filter and variable
//! is a call into `run`. `value` gives values Python's rules, and `library` holds the filters, tests and lookups.

mod compile;
mod data;
mod expression;
mod file;
mod lazy;
mod library;
mod run;
mod scope;
#[cfg(test)]
mod tests;
mod value;

pub use data::Data;
pub use expression::Expression;
pub use file::{check_file, find_file, render_file};
pub use lazy::scope_value;
pub use library::lookups::{is_lookup, loop_items};
pub use library::{Kind as PluginKind, is_found_since};
pub use minijinja::Value;
pub use scope::{Scope, SharedScope};
pub use value::json::{from_json, to_json, with_long_numbers_quoted};
pub use value::plain;

use crate::problem::Result;
use crate::yaml;

pub fn is_template(text: &str) -> bool {
    text.match_indices('{').any(|(at, _)| matches!(text.as_bytes().get(at + 1), Some(b'{' | b'%' | b'#')))
        || text.starts_with(compile::HEADER)
}

/// Plain data as `{{ value }}` writes it inside longer text.
pub fn to_text(value: &Value) -> String {
    value::output(value).unwrap_or_else(|_| value.to_string())
}

/// Block-style YAML, with keys in their own order.
pub fn to_yaml(value: &Value) -> Result<String> {
    yaml::emit(&plain(value)?, &yaml::Style::default())
}
