//! A task's arguments, in any of the ways that they can be written.

use indexmap::IndexMap;
use strictplay_modules::{Fields, Signature};

use super::Action;
use crate::condition::Condition;
use crate::key_value;
use crate::plugins::{host::can_stand_in, installation};
use crate::problem::{Problem, Result};
use crate::source::Position;
use crate::template::{self, Data, SharedScope, Value};
use crate::yaml::{Kind, Node};

/// The only `name=value` words that are taken out of a command line.
const COMMAND_OPTIONS: [&str; 7] =
    ["creates", "removes", "chdir", "executable", "stdin", "stdin_add_newline", "strip_empty_ends"];

#[derive(Debug, Default)]
pub struct Arguments {
    pub named: Vec<Argument>,
    /// Templates that each give a map of arguments.
    spread: Vec<(Data, Position)>,
    /// The arguments that are conditions, which the module has tested while it waits.
    conditions: Vec<(&'static str, Condition)>,
}

#[derive(Debug)]
pub struct Argument {
    pub name: String,
    pub key: Node,
    pub node: Node,
    pub value: Data,
}

#[derive(Debug, Clone, Default)]
pub struct Rendered(pub IndexMap<String, Value>);

impl Rendered {
    pub fn to_fields(&self) -> Fields {
        self.0.iter().map(|(name, value)| (name.clone(), template::to_json(value))).collect()
    }

    /// Adds the entries of a map, which win. `what` names it in the error.
    pub fn add_map(&mut self, map: Option<Value>, what: &str) -> Result<()> {
        let Some(map) = map.filter(|map| !map.is_none()) else { return Ok(()) };
        let is_map = map.kind() == minijinja::value::ValueKind::Map;
        let pairs = map.as_object().and_then(|map| map.try_iter_pairs()).filter(|_| is_map);
        let pairs =
            pairs.ok_or_else(|| Problem::new(format!("{what} must be a map, but is `{}`", template::to_text(&map))))?;
        self.0.extend(pairs.map(|(name, value)| (name.to_string(), value)));
        Ok(())
    }

    pub fn refuse_unknown(&self, action: &Action) -> Result<()> {
        let Some(signature) = action.closed_signature() else { return Ok(()) };
        let parameters = (signature.parameters)();
        let unknown = self
            .0
            .keys()
            .filter(|name| !can_stand_in(signature, name))
            .find(|name| !parameters.iter().any(|parameter| parameter.names().any(|known| known == *name)));
        unknown.map_or(Ok(()), |name| Err(unknown_parameter(signature, name)))
    }
}

impl Arguments {
    pub(super) fn parse(
        module: &str,
        signature: Option<&Signature>,
        value: &Node,
        args: Option<&Node>,
    ) -> Result<Self> {
        let mut arguments = Self::default();
        if let Some(args) = args.filter(|args| args.as_str().is_some_and(template::is_template)) {
            arguments.spread.push((Data::new(args), args.at.clone()));
        } else {
            let entries = args.map(|args| args.map("`args`")).transpose()?.unwrap_or_default();
            entries.iter().for_each(|entry| arguments.add(entry.key.clone(), entry.value.clone()));
        }
        let free_form = signature.and_then(|signature| signature.free_form);
        let takes_list = matches!(signature.map(Signature::short_name), Some("kubectl" | "oc"));
        match (&value.kind, free_form) {
            (Kind::Map(entries), _) => {
                entries.iter().for_each(|entry| arguments.add(entry.key.clone(), entry.value.clone()))
            }
            _ if value.is_null() => {}
            (Kind::Vault(_), Some(name)) => arguments.add(Node::scalar(name, &value.at), value.clone()),
            (Kind::List(_), Some(name)) if takes_list => arguments.add(Node::scalar(name, &value.at), value.clone()),
            _ => match value.as_str() {
                Some(line) => arguments.add_line(module, signature, value, line)?,
                None => {
                    return Err(value
                        .unexpected(&format!("the arguments of `{module}`"), "a map or text")
                        .hint("quote it"));
                }
            },
        }
        arguments.modernise(signature.map_or("", Signature::short_name));
        Ok(arguments)
    }

    /// Reads the spellings that older playbooks have.
    fn modernise(&mut self, module: &str) {
        match module {
            // It silenced a warning that Ansible no longer gives.
            "command" | "shell" => _ = self.remove("warn"),
            "service" | "systemd_service" => {
                let dashed = self.named.iter_mut().filter(|argument| argument.name.starts_with("daemon-"));
                dashed.for_each(|argument| argument.name = argument.name.replace('-', "_"));
            }
            _ => {}
        }
    }

    /// Renders them over `rendered`, which holds the defaults. One that gives `omit` keeps its default.
    pub fn render(&self, scope: &SharedScope, mut rendered: Rendered) -> Result<Rendered> {
        for (map, at) in &self.spread {
            rendered.add_map(map.render(scope)?, "a task's arguments").map_err(|problem| problem.at(at))?;
        }
        for argument in &self.named {
            let name = match template::is_template(&argument.name) {
                true => template::to_text(&Data::new(&argument.key).render(scope)?.unwrap_or_default()),
                false => argument.name.clone(),
            };
            rendered.0.extend(argument.value.render(scope)?.map(|value| (name, value)));
        }
        Ok(rendered)
    }

    /// The arguments, if none is a template.
    pub fn literal(&self) -> Option<Fields> {
        let field = |argument: &Argument| Some((argument.name.clone(), template::to_json(argument.value.as_plain()?)));
        self.named.iter().map(field).collect::<Option<_>>().filter(|_| self.spread.is_empty())
    }

    pub fn get(&self, name: &str) -> Option<&Argument> {
        self.named.iter().rfind(|argument| argument.name == name)
    }

    pub fn condition(&self, name: &str) -> Option<&Condition> {
        self.conditions.iter().find(|(known, _)| *known == name).map(|(_, condition)| condition)
    }

    /// Parses an argument as a condition, and leaves its text unrendered.
    pub(super) fn make_condition(&mut self, name: &'static str, strict: bool) -> Result<Vec<Problem>> {
        let Some(argument) = self.named.iter_mut().find(|argument| argument.name == name) else {
            return Ok(Vec::new());
        };
        argument.value = Data::plain(argument.node.to_value());
        self.conditions.extend(Condition::parse(&argument.node, strict)?.map(|condition| (name, condition)));
        Ok(self.condition(name).map(Condition::check).unwrap_or_default())
    }

    pub fn values(&self) -> impl Iterator<Item = &Data> {
        self.named.iter().map(|argument| &argument.value).chain(self.spread.iter().map(|(map, _)| map))
    }

    pub(super) fn remove(&mut self, name: &str) -> Option<Node> {
        self.named.extract_if(.., |argument| argument.name == name).last().map(|argument| argument.node)
    }

    /// What is wrong with them before any variable is known. A missing one may yet come from `module_defaults`.
    pub(super) fn check(&self, action: &Action, at: &Position, strict: bool) -> Vec<Problem> {
        let mut problems: Vec<Problem> = self.values().flat_map(Data::check).map(Problem::recurring).collect();
        let Some(signature) = action.closed_signature() else { return problems };
        let parameters = (signature.parameters)();
        for argument in self.named.iter().filter(|argument| strict && !template::is_template(&argument.name)) {
            if can_stand_in(signature, &argument.name) {
                let what = format!("the parameter `{}` of `{}`", argument.name, signature.short_name());
                problems.extend(installation::require(&what).err().map(|problem| problem.at(&argument.key.at)));
                continue;
            }
            let Some(parameter) =
                parameters.iter().find(|parameter| parameter.names().any(|name| name == argument.name))
            else {
                problems.push(unknown_parameter(signature, &argument.name).at(&argument.key.at));
                continue;
            };
            let Some(value) = argument.value.as_plain().filter(|value| !value.is_none()).map(template::to_json) else {
                continue;
            };
            if let Some(why) = (parameter.refuse_literal)(&value).or_else(|| (parameter.check)(value).err()) {
                problems.push(Problem::new(format!("parameter `{}`: {why}", argument.name)).at(&argument.node.at));
            }
        }
        problems.into_iter().map(|problem| problem.at(at)).collect()
    }

    fn add(&mut self, key: Node, node: Node) {
        self.named.push(Argument { name: key.to_value().to_string(), value: Data::new(&node), key, node });
    }

    fn add_line(&mut self, module: &str, signature: Option<&Signature>, node: &Node, line: &str) -> Result<()> {
        let free_form = signature.and_then(|signature| signature.free_form);
        let is_option = |name: &str| match signature.filter(|_| free_form.is_some()) {
            Some(signature) => {
                (free_form == Some("file") || COMMAND_OPTIONS.contains(&name))
                    && (signature.parameters)().iter().any(|parameter| parameter.name == name)
            }
            None => name.matches("{{").count() == name.matches("}}").count(),
        };
        let (pairs, rest) = key_value::split(line, is_option);
        let text = |text: &str, at: Position| match node.kind {
            Kind::Unsafe(_) => Node { kind: Kind::Unsafe(text.into()), at },
            _ => Node::scalar(text, &at),
        };
        for pair in &pairs {
            let at = node.position_of(pair.offset);
            self.add(text(&pair.name, at.clone()), text(&pair.value, at));
        }
        match free_form {
            _ if rest.trim().is_empty() => {}
            Some(name) => self.add(Node::scalar(name, &node.at), text(&rest, node.at.clone())),
            None if rest.trim().starts_with("{{") => {
                self.spread.push((Data::new(&text(rest.trim(), node.at.clone())), node.at.clone()))
            }
            None if signature.is_none() => {
                self.add(Node::scalar("_raw_params", &node.at), text(&rest, node.at.clone()))
            }
            None => {
                return Err(Problem::new(format!(
                    "`{module}` takes `name=value` pairs, and `{}` is not one",
                    rest.trim()
                ))
                .at(&node.at)
                .hint("quote a value that holds spaces, or write the arguments as a map"));
            }
        }
        Ok(())
    }
}

fn unknown_parameter(signature: &Signature, name: &str) -> Problem {
    let (module, parameters) = (signature.short_name(), (signature.parameters)());
    if signature.unsupported.contains(&name) {
        return Problem::new(format!("the built-in `{module}` does not support the parameter `{name}`"));
    }
    let known: Vec<&str> = parameters.iter().map(|parameter| parameter.name).collect();
    Problem::new(format!("`{module}` has no parameter `{name}`"))
        .code("unknown-parameter")
        .hint(format!("its parameters are {}", known.join(", ")))
        .suggest(name, parameters.iter().flat_map(|parameter| parameter.names()))
}
