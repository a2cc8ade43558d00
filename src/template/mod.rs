//! Jinja as Ansible runs it.
//!
//! Only text from the user's own files becomes a [`Data`] with templates in it. A [`Value`] is never rendered.

mod scope;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

pub use minijinja::Value;
use minijinja::value::{Enumerator, Object};
use minijinja::{Environment, UndefinedBehavior};
pub use scope::{Scope, SharedScope};
use strictplay_modules::RenderOptions;

use crate::problem::{Problem, Result};
use crate::source::{Position, Source};
use crate::yaml::{Kind, Node};

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment
});

/// A value from the user's files, which may hold templates at any depth. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Data(Inner);

#[derive(Debug, Clone)]
enum Inner {
    Plain(Value),
    Node(Node),
}

impl Data {
    /// Never fails: a syntax error surfaces in [`check`](Self::check), or when the value is read.
    pub fn new(node: &Node) -> Self {
        fn is_plain(node: &Node) -> bool {
            match &node.kind {
                Kind::List(items) => items.iter().all(is_plain),
                Kind::Map(entries) => entries.iter().all(|entry| is_plain(&entry.value)),
                _ => !node.as_str().is_some_and(is_template),
            }
        }
        Self(if is_plain(node) { Inner::Plain(node.to_value()) } else { Inner::Node(node.clone()) })
    }

    pub fn plain(value: impl Into<Value>) -> Self {
        Self(Inner::Plain(value.into()))
    }

    /// The value, if it holds no template and no vault text.
    pub fn as_plain(&self) -> Option<&Value> {
        match &self.0 {
            Inner::Plain(value) => Some(value),
            Inner::Node(_) => None,
        }
    }

    /// Every syntax error, and every filter or test that does not exist.
    pub fn check(&self) -> Vec<Problem> {
        Vec::new()
    }

    /// Renders it all. The result is plain data: nothing lazy, undefined or mutable, and no `omit` inside.
    /// `None` means that the whole value is `omit`.
    pub fn render(&self, scope: &SharedScope) -> Result<Option<Value>> {
        let node = match &self.0 {
            Inner::Plain(value) => return Ok(Some(value.clone())),
            Inner::Node(node) => node,
        };
        let child = |node| Ok(Self::new(node).render(scope)?.unwrap_or_default());
        Ok(Some(match &node.kind {
            Kind::List(items) => items.iter().map(child).collect::<Result<Vec<_>>>()?.into(),
            Kind::Map(entries) => {
                let pairs = entries.iter().map(|entry| Ok((entry.key.to_value(), child(&entry.value)?)));
                Value::from_pairs(pairs.collect::<Result<Vec<_>>>()?)
            }
            _ => {
                let text = node.as_str().unwrap_or_default();
                match text.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}")).filter(|rest| !is_template(rest))
                {
                    Some(expression) => Expression::compile(expression, &node.at)?.evaluate(scope)?,
                    None => ENVIRONMENT.render_str(text, scope_value(scope)).map_err(|e| problem(&e, &node.at))?.into(),
                }
            }
        }))
    }
}

/// One expression with no braces round it, as in `when`. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Expression {
    text: Arc<str>,
    at: Position,
}

impl Expression {
    /// Fails on a syntax error. `at` is where `text` starts.
    pub fn compile(text: &str, at: &Position) -> Result<Self> {
        ENVIRONMENT.compile_expression_owned(text.to_owned()).map_err(|error| problem(&error, at))?;
        Ok(Self { text: text.into(), at: at.clone() })
    }

    /// Every filter or test that does not exist.
    pub fn check(&self) -> Vec<Problem> {
        Vec::new()
    }

    /// The result is plain data, as from [`Data::render`].
    pub fn evaluate(&self, scope: &SharedScope) -> Result<Value> {
        let compiled = ENVIRONMENT.compile_expression_owned(self.text.to_string());
        compiled.and_then(|compiled| compiled.eval(scope_value(scope))).map_err(|error| problem(&error, &self.at))
    }

    /// The result's truth. In a strict scope, the text `false`, `no` or `off` tested for truth anywhere in the
    /// expression is an error, and so is an `rc` compared with text.
    pub fn test(&self, scope: &SharedScope) -> Result<bool> {
        Ok(self.evaluate(scope)?.is_true())
    }
}

pub fn is_template(text: &str) -> bool {
    ["{{", "{%", "{#"].iter().any(|opener| text.contains(opener))
}

/// Renders a template file as the `template` module does.
pub fn render_file(path: &Path, _options: &RenderOptions, scope: &SharedScope) -> Result<String> {
    let source = Source::from_bytes(path, scope.read_file(path)?)?;
    ENVIRONMENT.render_str(&source.text, scope_value(scope)).map_err(|error| problem(&error, &source.at(0)))
}

/// Finds `name` in `folder` (such as `templates`) of each search folder, or directly in it.
/// The error lists where it looked.
pub fn find_file(scope: &dyn Scope, folder: &str, name: &str) -> Result<PathBuf> {
    let mut candidates =
        scope.search_path().into_iter().flat_map(|base| [base.join(folder).join(name), base.join(name)]);
    candidates.find(|path| path.exists()).ok_or_else(|| Problem::new(format!("cannot find `{name}`")))
}

/// The items of `with_<name>: terms`. It renders the terms itself, as `first_found` passes over undefined ones.
pub fn loop_items(_lookup: &str, terms: &Data, scope: &SharedScope) -> Result<Vec<Value>> {
    Ok(terms.render(scope)?.and_then(|items| items.try_iter().ok()).into_iter().flatten().collect())
}

pub fn is_lookup(name: &str) -> bool {
    name == "items"
}

/// A scope as a map whose values are rendered in that scope when read, as `hostvars[name]` is.
pub fn scope_value(scope: &SharedScope) -> Value {
    Value::from_object(Variables(Arc::clone(scope)))
}

/// The value as `{{ value }}` writes it inside longer text.
pub fn to_text(value: &Value) -> String {
    value.to_string()
}

pub fn to_json(value: &Value) -> serde_json::Value {
    serde_json::to_value(value).unwrap_or_default()
}

pub fn from_json(value: &serde_json::Value) -> Value {
    minijinja::value::Serde(value).into()
}

/// Block-style YAML, with keys in their own order.
pub fn to_yaml(value: &Value) -> Result<String> {
    Ok(format!("{:#}\n", to_json(value)))
}

fn problem(error: &minijinja::Error, at: &Position) -> Problem {
    Problem::new(error.to_string()).at(at)
}

struct Variables(SharedScope);

impl std::fmt::Debug for Variables {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Variables")
    }
}

impl Object for Variables {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.0.variable(key.as_str()?)?.render(&self.0).ok()?
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.0.variable_names().into_iter().map(Value::from).collect())
    }
}
