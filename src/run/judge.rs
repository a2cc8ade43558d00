//! Evaluates a task's conditions on its result, and words the verdict.

use std::sync::Arc;

use super::hosts::list;
use super::scope::Variables;
use super::step::{Prepared, Step};
use crate::condition::{Condition, Tree, Valued};
use crate::event::{Failure, ShownCondition, Status};
use crate::playbook::Setting;
use crate::problem::Result;
use crate::template::{self, Value};
use crate::vars::Vars;
use crate::verdict::{self, Fact, FailedWhen, Verdict, Why};

#[derive(Debug, Default)]
pub struct Judged {
    pub status: Status,
    pub changed: bool,
    pub failure: Option<Failure>,
    /// The value of `failed_when`, if the task has one.
    pub failed_when: Option<bool>,
}

pub fn shown(keyword: &str, tree: &Tree<Valued>) -> ShownCondition {
    ShownCondition { keyword: keyword.to_owned(), tree: tree.map(&mut |(leaf, value)| (leaf.text.clone(), *value)) }
}

impl Step<'_> {
    /// The result as `register` keeps it.
    pub fn value(&self, judged: &Judged) -> Value {
        let outcome = &self.result.outcome;
        let mut fields: indexmap::IndexMap<&str, Value> =
            outcome.fields.iter().map(|(name, value)| (name.as_str(), template::from_json(value))).collect();
        for (text, lines) in [("stdout", "stdout_lines"), ("stderr", "stderr_lines")] {
            fields.extend(outcome.text(text).map(|text| (lines, list(text.lines().flat_map(|line| line.split('\r'))))));
        }
        fields.insert("changed", judged.changed.into());
        fields.insert("failed", (judged.status >= Status::Ignored && judged.status != Status::Unreachable).into());
        fields.extend((judged.status == Status::Skipped).then(|| ("skipped", true.into())));
        fields.extend(judged.failed_when.map(|value| ("failed_when_result", value.into())));
        fields.extend(self.extra.iter().cloned());
        let own_name = self.job.task.register.as_deref();
        let of_item = self
            .item
            .iter()
            .flat_map(|item| item.vars.iter())
            .filter(|(name, _)| Some(*name) != own_name || self.is_loop_variable(name));
        fields.extend(of_item.filter_map(|(name, variable)| Some((name, variable.data.as_plain()?.clone()))));
        Value::from_pairs(fields)
    }

    fn is_loop_variable(&self, name: &str) -> bool {
        self.job.task.looping.as_ref().is_some_and(|looping| *looping.variable == *name)
    }

    pub fn scope_with(&self, judged: &Judged) -> Arc<Variables> {
        let mut locals = Vars::default();
        self.job.task.register.iter().for_each(|name| locals.set(name, self.value(judged)));
        self.scope.with_locals(locals)
    }

    /// Applies `changed_when` and `failed_when` to the module's outcome.
    pub fn judge(&mut self, prepared: &Prepared) -> Result<Judged> {
        let (task, outcome) = (&self.job.task, Arc::clone(&self.result.outcome));
        let status = if outcome.failed { Status::Failed } else { Status::Ok };
        let mut judged =
            Judged { status, changed: outcome.changed, failure: self.result.failure.take(), failed_when: None };
        if outcome.skipped {
            return Ok(Judged { status: Status::Skipped, ..judged });
        }
        self.store_facts(prepared);
        if let Some(condition) = &task.changed_when {
            judged.changed =
                condition.literal().map_or_else(|| condition.test(&self.scope_with(&judged).shared()), Ok)?;
        }
        let (failed_when, tree) = match &task.failed_when {
            None => (FailedWhen::Absent, None),
            Some(condition) if condition.literal() == Some(false) => (FailedWhen::LiteralFalse, None),
            Some(condition) => {
                let scope = self.scope_with(&judged);
                let (value, tree) = condition.explain(&scope.shared())?;
                (
                    FailedWhen::Evaluated { value, facts: tree.map(&mut |leaf| self.fact(leaf, outcome.failed)) },
                    Some(tree),
                )
            }
        };
        judged.failed_when =
            task.failed_when.as_ref().map(|_| matches!(failed_when, FailedWhen::Evaluated { value: true, .. }));
        let why = match verdict::judge(outcome.failed, outcome.rc(), &failed_when, task.place.strict) {
            Verdict::Passed => return Ok(Judged { status: Status::Ok, ..judged }),
            Verdict::Excused => return Ok(Judged { status: Status::Excused, ..judged }),
            Verdict::Failed(why) => why,
        };
        let failure = judged.failure.get_or_insert_default();
        failure.conditions.extend(tree.map(|tree| shown("failed_when", &tree)));
        let (result, rc) = (task.register.as_deref().unwrap_or("result"), outcome.rc().unwrap_or_default());
        let (reason, hint) = match why {
            Why::ModuleFailed => (None, None),
            Why::ConditionTrue => ((!outcome.failed).then(|| "`failed_when` is true".to_owned()), None),
            Why::NotNamed => (
                Some("it failed, and `failed_when` does not name this failure".to_owned()),
                Some(format!(
                    "to let a known failure pass, name it: `{result}.rc not in [0, 1]`, or `{result} is failed and 'TEXT' not in {result}.stderr`"
                )),
            ),
            Why::RcNotNamed => (
                Some(verdict::signal_of(rc).map_or("the program could not be run".to_owned(), |signal| {
                    format!("the program was ended by signal {signal}")
                })),
                Some(format!("only `failed_when: false`, or a condition that holds the number {rc}, lets this pass")),
            ),
        };
        (failure.reason, failure.hint) = (reason.or(failure.reason.take()), hint);
        judged.status = self.status_of_failure()?;
        Ok(judged)
    }

    fn status_of_failure(&self) -> Result<Status> {
        Ok(if self.scope.flag(Setting::IgnoreErrors)? { Status::Ignored } else { self.failed_status() })
    }

    fn fact(&self, (leaf, value): &Valued, has_failed: bool) -> Fact {
        let rc = self.result.outcome.rc().unwrap_or_default();
        let numbers =
            [Some(rc.unsigned_abs()), verdict::signal_of(rc), verdict::signal_of(rc).map(|signal| signal + 128)];
        let reading = if has_failed {
            leaf.reading(&|name| self.is_made_from_result(name, 0))
        } else {
            crate::condition::Reading::Other
        };
        Fact {
            value: *value,
            reading,
            names_rc: has_failed && numbers.into_iter().flatten().any(|number| leaf.holds_number(number)),
        }
    }

    fn is_made_from_result(&self, name: &str, depth: usize) -> bool {
        let uses_it =
            |data: template::Data| data.variables().iter().any(|used| self.is_made_from_result(used, depth + 1));
        self.job.task.register.as_deref() == Some(name)
            || (depth < 4 && self.scope.defined(name).is_some_and(|variable| uses_it(variable.data)))
    }

    /// Applies `abort_when` and `until`. Returns what is still unmet if there is to be another attempt.
    pub fn judge_wait(&mut self, judged: &mut Judged, retries: Option<u64>, left: u64) -> Result<Option<Failure>> {
        let task = &self.job.task;
        let is_waiting = retries.is_some_and(|retries| retries > 0 || (task.place.strict && task.until.is_some()));
        if judged.status == Status::Skipped || (!is_waiting && task.abort_when.is_none()) {
            return Ok(None);
        }
        let scope = self.scope_with(judged).shared();
        let explain = |keyword, condition: &Condition| {
            condition.explain(&scope).map(|(value, tree)| (value, shown(keyword, &tree)))
        };
        let failure = |reason: String, condition: Option<ShownCondition>| Failure {
            conditions: condition.into_iter().collect(),
            ..Failure::because(reason)
        };
        if let Some((true, condition)) =
            task.abort_when.as_ref().map(|condition| explain("abort_when", condition)).transpose()?
        {
            (judged.status, judged.failure) =
                (self.status_of_failure()?, Some(failure("`abort_when` is true".to_owned(), Some(condition))));
            return Ok(None);
        }
        let (is_met, condition) = match task.until.as_ref().filter(|_| is_waiting) {
            Some(until) => explain("until", until).map(|(value, condition)| (value, Some(condition)))?,
            None => (!is_waiting || judged.status < Status::Ignored, None),
        };
        if is_met || left > 0 {
            return Ok((!is_met)
                .then(|| Failure { reason: condition.map(|_| "`until` is false".to_owned()), ..Failure::default() }));
        }
        let attempts = crate::report::count(retries.unwrap_or(0) as usize + 1, "attempt");
        let reason = format!(
            "{} after {attempts}",
            if condition.is_some() { "`until` is still false" } else { "it still fails" }
        );
        let is_excused = match &task.failed_when {
            Some(condition) if task.place.strict => condition.literal() == Some(false),
            _ => judged.failed_when == Some(false),
        };
        self.extra.extend(retries.filter(|retries| *retries > 0).map(|retries| ("attempts", retries.into())));
        judged.status = if is_excused { Status::Excused } else { self.status_of_failure()? };
        judged.failure = Some(failure(reason, condition));
        Ok(None)
    }

    fn store_facts(&self, prepared: &Prepared) {
        let outcome = &self.result.outcome;
        let Some(facts) =
            outcome.fields.get("ansible_facts").and_then(|facts| facts.as_object()).filter(|_| !outcome.failed)
        else {
            return;
        };
        // A host must not be able to choose how the next connection is made.
        let is_safe = |name: &str| {
            !["ansible_ssh_", "ansible_become"]
                .iter()
                .any(|start| name.starts_with(start) && !name.starts_with("ansible_ssh_host_key"))
                && !matches!(
                    name,
                    "ansible_connection"
                        | "ansible_host"
                        | "ansible_port"
                        | "ansible_user"
                        | "ansible_password"
                        | "ansible_python_interpreter"
                )
        };
        let facts: Vec<(String, Value)> = facts
            .iter()
            .filter(|(name, _)| is_safe(name))
            .map(|(name, value)| (name.clone(), template::from_json(value)))
            .collect();
        for host in &prepared.fact_hosts {
            host.add_facts(facts.iter().cloned());
            host.vars.write().has_gathered |=
                prepared.action.signature().is_some_and(|signature| signature.short_name() == "setup");
        }
    }
}
