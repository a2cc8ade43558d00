//! The ways in which a task can hide a failure. Each warning points at the task's own keyword.

use std::cell::Cell;

use super::mentions::Mentions;
use super::placed::place_of;
use crate::condition::Reading;
use crate::playbook::builtin::Builtin;
use crate::playbook::{Action, Block, Task, Visit, walk};
use crate::problem::Problem;
use crate::template::{Data, Expression};

/// Supposes that the module failed with a message that nobody foresaw, and asks what Ansible would make of it.
pub fn hidden_by_failed_when(task: &Task) -> Option<Problem> {
    let (condition, result) = (task.failed_when.as_ref()?, task.register.as_deref()?);
    let leaves = condition.tree.leaves();
    let (has_bad_word, has_state) = (Cell::new(false), Cell::new(false));
    let supposed = condition.tree.map(&mut |leaf| {
        let negated = leaves.iter().any(|(other, negated)| std::sync::Arc::ptr_eq(other, leaf) && *negated);
        match leaf.reading(&|name| name == result) {
            Reading::State => {
                has_state.set(true);
                Some(!negated)
            }
            // Parsing the output of a command that failed is an error in itself.
            Reading::Search { .. } if leaf.text.contains("from_json") => None,
            Reading::Search { true_if_found } => {
                has_bad_word.set(has_bad_word.get() || true_if_found != negated);
                Some(!true_if_found)
            }
            Reading::Other => None,
        }
    });
    if !has_bad_word.get() || supposed.value(&|value| *value) != Some(false) {
        return None;
    }
    let problem = match has_state.get() {
        true => Problem::new(
            "this fails only if the command failed and also printed the bad word; Ansible lets any other failure pass",
        )
        .code("bad-word-and-rc"),
        false => Problem::new("this looks only for bad words; Ansible lets a failure in other words pass")
            .code("bad-words-only"),
    };
    Some(
        problem
            .at(&place_of(&task.node, "failed_when"))
            .hint(format!("fail on either: `{result} is failed or ...`, or an `any:` tree")),
    )
}

pub fn rescue_only_prints(block: &Block) -> Option<Problem> {
    let (mut first, mut only_prints) = (None, true);
    walk(&block.rescue, None, &mut |visit, _| {
        if let Visit::Task(task) = visit {
            first.get_or_insert_with(|| task.at.clone());
            only_prints &= matches!(task.action, Action::Builtin(Builtin::Debug, _)) && task.failed_when.is_none();
        }
    });
    let problem = Problem::new("this `rescue` only prints, so the run goes on as if the block had worked")
        .code("rescue-only-prints");
    first.filter(|_| only_prints).map(|at| problem.at(&at).hint("end it with a `fail` task, or repair what went wrong"))
}

pub fn defined_nowhere(task: &Task, mentions: &mut Mentions) -> Vec<Problem> {
    const SPECIAL: [&str; 12] = [
        "item",
        "omit",
        "vars",
        "hostvars",
        "groups",
        "group_names",
        "playbook_dir",
        "play_hosts",
        "environment",
        "object",
        "conditions",
        "strictplay_version",
    ];
    let conditions = [&task.keywords.when, &task.failed_when, &task.changed_when, &task.until, &task.abort_when]
        .into_iter()
        .flatten()
        .chain(if let Action::Assert(that) = &task.action { Some(that) } else { None });
    let values = task
        .arguments
        .values()
        .chain(task.looping.as_ref().map(|looping| &looping.items))
        .chain(&task.keywords.environment)
        .chain(task.keywords.settings.iter().map(|(_, value)| value))
        .chain(task.keywords.vars.iter().map(|(_, variable)| &variable.data));
    let is_special = |name: &String| {
        SPECIAL.contains(&name.as_str())
            || ["ansible_", "inventory_", "role_", "molecule_"].iter().any(|start| name.starts_with(start))
    };
    let names: Vec<String> = values
        .flat_map(Data::variables)
        .chain(conditions.flat_map(|condition| condition.variables()))
        .chain(printed(task).iter().flat_map(Expression::variables))
        .filter(|name| !is_special(name))
        .collect();
    let problem = |name: String| {
        mentions.is_newly_unknown(&name).then_some(())?;
        let offset = task.at.source.text[task.at.offset..].find(&name).unwrap_or(0);
        let problem = Problem::new(format!("the variable `{name}` is defined nowhere"))
            .code("undefined-variable")
            .at(&task.at.source.at(task.at.offset + offset));
        let mut long_names: Vec<&String> =
            mentions.known().filter(|known| known.len() > 4 && known.len().abs_diff(name.len()) < 3).collect();
        long_names.sort();
        Some(
            problem
                .hint("define it, give it a default, or pass this check the inventory (-i) or variables (-e) that do")
                .suggest(&name, long_names),
        )
    };
    names.into_iter().filter_map(problem).collect()
}

/// The expression under a `debug`'s `var`.
fn printed(task: &Task) -> Option<Expression> {
    let var = task.arguments.get("var").filter(|_| matches!(task.action, Action::Builtin(Builtin::Debug, _)))?;
    Expression::compile(var.value.as_plain()?.as_str()?, &var.node.at).ok()
}
