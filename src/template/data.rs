use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use minijinja::Value;

use super::compile::{self, Mode, Origin, Program, Settings};
use super::lazy::Lazy;
use super::{SharedScope, is_template, run, value};
use crate::problem::{Problem, Result};
use crate::source::Position;
use crate::yaml::{Kind, Node};

/// A value from the user's files, which may hold templates at any depth. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Data(pub(super) Inner);

#[derive(Debug, Clone)]
pub(super) enum Inner {
    Plain(Value),
    Template(Arc<Template>),
    Vault(Arc<str>, Position),
    List(Arc<[Data]>),
    Map(Arc<IndexMap<Value, Data>>),
}

#[derive(Debug)]
pub(super) struct Template {
    node: Node,
    program: OnceLock<Result<Arc<Program>>>,
}

impl Data {
    /// Never fails: a syntax error surfaces in [`check`](Self::check), or when the value is read.
    pub fn new(node: &Node) -> Self {
        Self::templated(node).unwrap_or_else(|| Self::plain(node.to_value()))
    }

    /// `None` if nothing in it needs rendering.
    fn templated(node: &Node) -> Option<Self> {
        fn children<'a>(nodes: impl Iterator<Item = &'a Node> + Clone) -> Option<impl Iterator<Item = Data>> {
            let mut rest = nodes.clone().enumerate();
            let (plain_count, first) = rest.find_map(|(index, node)| Some((index, Data::templated(node)?)))?;
            let start = nodes.take(plain_count).map(|node| Data::plain(node.to_value()));
            Some(start.chain([first]).chain(rest.map(|(_, node)| Data::new(node))))
        }
        Some(Self(match &node.kind {
            Kind::Scalar(value) if value.as_str().is_some_and(is_template) => {
                Inner::Template(Arc::new(Template { node: node.clone(), program: OnceLock::new() }))
            }
            Kind::Scalar(_) | Kind::Unsafe(_) => return None,
            Kind::Vault(text) => Inner::Vault(Arc::clone(text), node.at.clone()),
            Kind::List(items) => Inner::List(children(items.iter())?.collect()),
            Kind::Map(entries) => {
                let values = children(entries.iter().map(|entry| &entry.value))?;
                Inner::Map(Arc::new(entries.iter().map(|entry| entry.key.to_value()).zip(values).collect()))
            }
        }))
    }

    pub fn plain(value: impl Into<Value>) -> Self {
        Self(Inner::Plain(value.into()))
    }

    /// The value, if it holds no template and no vault text.
    pub fn as_plain(&self) -> Option<&Value> {
        match &self.0 {
            Inner::Plain(value) => Some(value),
            _ => None,
        }
    }

    /// Two maps merged at every depth, with nothing rendered. Anything else is replaced by `winner`.
    pub fn merged(&self, winner: &Self) -> Self {
        let (Some(mut entries), Some(winning)) = (self.entries(), winner.entries()) else { return winner.clone() };
        for (key, data) in winning {
            entries.entry(key).and_modify(|known| *known = known.merged(&data)).or_insert(data);
        }
        Self(Inner::Map(Arc::new(entries)))
    }

    fn entries(&self) -> Option<IndexMap<Value, Self>> {
        match &self.0 {
            Inner::Map(entries) => Some(IndexMap::clone(entries)),
            Inner::Plain(map) if value::is_map(map) => {
                Some(value::entries(map).ok()?.into_iter().map(|(key, value)| (key, Self::plain(value))).collect())
            }
            _ => None,
        }
    }

    /// Every syntax error, and every filter, test or lookup that does not exist.
    pub fn check(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        self.each_template(&mut |template| match template.program() {
            Some(Ok(program)) => problems.extend(program.unknown_names(&template.origin())),
            Some(Err(problem)) => problems.push(problem),
            None => {}
        });
        problems
    }

    /// The variables that its templates name directly.
    pub fn variables(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        self.each_template(&mut |template| match template.program() {
            Some(program) => names.extend(program.iter().flat_map(|program| program.variables.iter().cloned())),
            None => names.extend(template.lone_variable().map(|(name, _)| name.to_owned())),
        });
        names
    }

    /// Renders it all. The result is plain data: nothing lazy, undefined or mutable, and no `omit` inside.
    /// `None` means that the whole value is `omit`.
    pub fn render(&self, scope: &SharedScope) -> Result<Option<Value>> {
        Ok(Some(match &self.0 {
            Inner::Plain(value) => value.clone(),
            Inner::Vault(..) => self.evaluate(scope)?,
            Inner::Template(template) => {
                let result = template.evaluate(scope)?;
                if value::is_omit(&result) {
                    return Ok(None);
                }
                value::plain(&result).map_err(|problem| problem.at(&template.node.at))?
            }
            Inner::List(items) => {
                items.iter().filter_map(|item| item.render(scope).transpose()).collect::<Result<Vec<_>>>()?.into()
            }
            Inner::Map(entries) => {
                let mut map = value::Map::with_capacity_and_hasher(entries.len(), Default::default());
                for (key, data) in entries.iter() {
                    map.extend(data.render(scope)?.map(|rendered| (key.clone(), rendered)));
                }
                Value::from_object(map)
            }
        }))
    }

    /// The value as a template sees it: what is inside is rendered when read, and a failure is a stand-in.
    pub(super) fn read(&self, scope: &SharedScope) -> Value {
        self.evaluate(scope).unwrap_or_else(value::failure)
    }

    fn evaluate(&self, scope: &SharedScope) -> Result<Value> {
        match &self.0 {
            Inner::Plain(value) => Ok(value.clone()),
            Inner::Template(template) => template.evaluate(scope),
            Inner::Vault(text, at) => scope.decrypt(text).map(Value::from).map_err(|problem| problem.at(at)),
            Inner::List(_) | Inner::Map(_) => Ok(Lazy::value(self, scope)),
        }
    }

    fn each_template(&self, visit: &mut impl FnMut(&Template)) {
        match &self.0 {
            Inner::Plain(_) | Inner::Vault(..) => {}
            Inner::Template(template) => visit(template),
            Inner::List(items) => items.iter().for_each(|item| item.each_template(visit)),
            Inner::Map(entries) => entries.values().for_each(|entry| entry.each_template(visit)),
        }
    }
}

impl Template {
    fn text(&self) -> &str {
        self.node.as_str().unwrap_or_default()
    }

    fn origin(&self) -> Origin {
        Origin::Node(self.node.clone())
    }

    /// The name in `{{ name }}`, with its offset.
    fn lone_variable(&self) -> Option<(&str, usize)> {
        let inside = self.text().strip_prefix("{{")?.strip_suffix("}}")?;
        let name = inside.trim_matches(' ');
        compile::is_variable_name(name).then(|| (name, 2 + inside.len() - inside.trim_start().len()))
    }

    /// `None` for a lone variable, which needs no compiling.
    fn program(&self) -> Option<Result<&Arc<Program>>> {
        let compile = || compile::compile(self.text(), Mode::Inline, &Settings::default(), &self.origin());
        self.lone_variable().is_none().then(|| self.program.get_or_init(compile).as_ref().map_err(Problem::clone))
    }

    fn evaluate(&self, scope: &SharedScope) -> Result<Value> {
        let _entered = run::enter(Some(std::ptr::from_ref(self).addr()), scope).map_err(|p| p.at(&self.node.at))?;
        match self.program() {
            Some(program) => run::run(program?, self.origin(), scope),
            None => {
                let (name, offset) = self.lone_variable().unwrap_or_default();
                Ok(run::variable(scope, name).unwrap_or_else(|| value::unknown(name, scope, self.origin().at(offset))))
            }
        }
    }
}
