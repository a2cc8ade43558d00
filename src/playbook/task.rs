use std::sync::Arc;

use super::keywords::literal;
use super::{Action, Arguments, Keywords, Loader, Place};
use crate::condition::Condition;
use crate::digest::Digest;
use crate::problem::{Problem, Result};
use crate::source::Position;
use crate::template::{self, Data};
use crate::vars::is_legal_name;
use crate::yaml::Node;

#[derive(Debug)]
pub struct Task {
    pub at: Position,
    /// The task as it was written.
    pub node: Node,
    pub place: Place,
    pub name: Option<Data>,
    /// The module's name as the task spells it.
    pub module: String,
    pub action: Action,
    pub arguments: Arguments,
    /// Identifies the task across edits to its name, its conditions and its position.
    pub shape: Digest,
    pub keywords: Keywords,
    pub register: Option<Arc<str>>,
    pub looping: Option<Loop>,
    pub failed_when: Option<Condition>,
    pub changed_when: Option<Condition>,
    pub until: Option<Condition>,
    pub abort_when: Option<Condition>,
    pub retries: Option<Data>,
    pub delay: Option<Data>,
    pub async_seconds: Option<Data>,
    pub poll: Option<Data>,
    pub listen: Vec<Data>,
}

#[derive(Debug)]
pub struct Loop {
    /// The `x` of `with_x`.
    pub lookup: Option<String>,
    pub items: Data,
    pub at: Position,
    pub variable: Arc<str>,
    pub index_variable: Option<Arc<str>>,
    pub label: Option<Data>,
    pub pause: Option<Data>,
    pub extended: Option<Data>,
    pub break_when: Option<Condition>,
}

impl Loop {
    pub const CONTROLS: [&str; 7] =
        ["loop_var", "index_var", "label", "pause", "extended", "extended_allitems", "break_when"];
}

impl Task {
    pub const KEYWORDS: [&str; 16] = [
        "name",
        "register",
        "loop",
        "loop_control",
        "failed_when",
        "changed_when",
        "until",
        "abort_when",
        "retries",
        "delay",
        "async",
        "poll",
        "listen",
        "args",
        "action",
        "local_action",
    ];

    pub fn is_keyword(name: &str) -> bool {
        Self::KEYWORDS.contains(&name) || Keywords::is_name(name) || name.starts_with("with_")
    }

    /// The name as it is written, or else the module's.
    pub fn spelt_name(&self) -> String {
        self.node.get("name").and_then(|name| name.text("").ok()).unwrap_or_else(|| self.module.clone())
    }
}

impl Loader {
    pub(super) fn task(&mut self, node: &Node, mut keywords: Keywords, place: &Place) -> Result<Task> {
        let given = |name| node.get(name).filter(|value| !value.is_null());
        let mut condition = |name| {
            let parsed = given(name).map(|value| self.condition(value, place)).transpose();
            self.report(parsed).flatten().flatten()
        };
        let [failed_when, changed_when, until, abort_when] =
            ["failed_when", "changed_when", "until", "abort_when"].map(&mut condition);
        self.problems
            .extend(given("failed_when").filter(|_| place.strict).and_then(|list| refuse_bare_list(node, list)));
        let [retries, delay, async_seconds, poll] = ["retries", "delay", "async", "poll"].map(|name| {
            self.problems.extend(literal::<f64>(name, given(name)?).err());
            Some(self.data(given(name)?))
        });
        let register = given("register").map(|name| variable_name(name, "`register`")).transpose();
        let (register, looping) = (self.report(register).flatten(), self.looping(node, place));
        let looping = self.report(looping).flatten();
        let (module, action, arguments, shape) = self.action(node, &mut keywords, place)?;
        Ok(Task {
            at: node.at.clone(),
            node: node.clone(),
            place: place.clone(),
            name: given("name").map(Data::new),
            listen: given("listen").map(Node::one_or_many).unwrap_or_default().iter().map(Data::new).collect(),
            module,
            action,
            arguments,
            shape,
            keywords,
            register,
            looping,
            failed_when,
            changed_when,
            until,
            abort_when,
            retries,
            delay,
            async_seconds,
            poll,
        })
    }

    fn looping(&mut self, node: &Node, place: &Place) -> Result<Option<Loop>> {
        let mut loops =
            node.map("a task")?.iter().filter(|entry| entry.name() == "loop" || entry.name().starts_with("with_"));
        let Some(entry) = loops.next() else { return Ok(None) };
        if let Some(second) = loops.next() {
            return Err(Problem::new("a task can have only one loop")
                .at(&second.key.at)
                .related(&entry.key.at, "the first"));
        }
        let lookup = entry.name().strip_prefix("with_");
        if let Some(lookup) = lookup.filter(|lookup| !template::is_lookup(lookup)) {
            return Err(Problem::new(format!("there is no lookup `{lookup}` to loop over"))
                .at(&entry.key.at)
                .suggest(entry.name(), ["with_items", "with_dict", "with_fileglob", "with_sequence", "with_nested"]));
        }
        let controls = node.get("loop_control").map(|map| map.map("`loop_control`")).transpose()?.unwrap_or_default();
        if let Some(unknown) = controls.iter().find(|control| !Loop::CONTROLS.contains(&control.name())) {
            let problem =
                Problem::new(format!("`loop_control` has no keyword `{}`", unknown.name())).at(&unknown.key.at);
            return Err(problem.suggest(unknown.name(), Loop::CONTROLS));
        }
        let control = |name| node.get("loop_control")?.get(name).filter(|value| !value.is_null());
        let name = |key| control(key).map(|name| variable_name(name, key)).transpose();
        Ok(Some(Loop {
            lookup: lookup.map(str::to_owned),
            items: self.data(&entry.value),
            at: entry.value.at.clone(),
            variable: name("loop_var")?.unwrap_or_else(|| "item".into()),
            index_variable: name("index_var")?,
            label: control("label").map(|label| self.data(label)),
            pause: control("pause").map(|pause| self.data(pause)),
            extended: control("extended").map(|extended| self.data(extended)),
            break_when: control("break_when").map(|when| self.condition(when, place)).transpose()?.flatten(),
        }))
    }
}

fn variable_name(node: &Node, what: &str) -> Result<Arc<str>> {
    let name = node.text(what)?;
    if is_legal_name(&name) {
        return Ok(name.into());
    }
    Err(Problem::new(format!("`{name}` cannot be the name of a variable"))
        .at(&node.at)
        .hint("use letters, digits and `_`"))
}

fn refuse_bare_list(task: &Node, list: &Node) -> Option<Problem> {
    let items = list.as_list().filter(|items| items.len() > 1)?;
    let key = task.as_map()?.iter().find(|entry| entry.name() == "failed_when")?;
    let spelt = |item: &Node| match item.as_str() {
        Some(text) if text.starts_with(char::is_alphabetic) && !text.contains([':', '#', '\n']) => text.to_owned(),
        _ => template::to_json(&item.to_value()).to_string(),
    };
    let lines: String = items.iter().map(|item| format!("\n      - {}", spelt(item))).collect();
    let problem = Problem::new("a `failed_when` list does not say whether one item or all of them mean failure");
    Some(problem.at(&key.key.at).code("bare-failed-when").hint(format!(
        "to fail if one is true:\n  failed_when:\n    any:{lines}\n\
         to fail only if all are true, as Ansible does:\n  failed_when:\n    all:{lines}\n\
         `strictplay fix` rewrites such lists"
    )))
}
