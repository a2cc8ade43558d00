//! The actions that work on the run itself.

use std::sync::Arc;

use strictplay_modules::Outcome;
use strictplay_modules::parameter::{Parameters, parse_bool};

use super::judge::shown;
use super::step::{Prepared, Step};
use crate::condition::Condition;
use crate::event::{Event, Failure};
use crate::playbook::builtin::{AddHost, Assert, Builtin, Debug, Fail, GroupBy, SetStats};
use crate::problem::{Problem, Result};
use crate::template::{self, Expression, Value};
use crate::vars::{Vars, is_legal_name};

impl Step<'_> {
    pub fn builtin(&mut self, builtin: Builtin, prepared: &Prepared) -> Result<Outcome> {
        let fields = || prepared.arguments.to_fields();
        match builtin {
            Builtin::AddHost => self.add_host(prepared),
            Builtin::Debug => self.debug(Debug::take(&mut fields())?, prepared),
            Builtin::Fail => {
                Ok(Outcome { failed: true, ..Outcome::default() }.with("msg", Fail::take(&mut fields())?.msg))
            }
            Builtin::GroupBy => self.group_by(GroupBy::take(&mut fields())?),
            Builtin::IncludeVars => self.include_vars(Parameters::take(&mut fields())?, prepared),
            Builtin::SetFact => self.set_fact(prepared),
            Builtin::SetStats => Ok(self.set_stats(SetStats::take(&mut fields())?)),
            Builtin::ValidateArgumentSpec => self.validate_argument_spec(&Parameters::take(&mut fields())?),
        }
    }

    pub fn assert(&mut self, condition: &Condition, prepared: &Prepared) -> Result<Outcome> {
        let Assert { fail_msg, success_msg, .. } = Assert::take(&mut prepared.arguments.to_fields())?;
        let (holds, tree) = condition.explain(&self.scope.shared())?;
        if holds {
            return Ok(Outcome::unchanged().with("changed", false).with("msg", success_msg));
        }
        let first_false = tree
            .leaves()
            .into_iter()
            .find(|((_, value), negated)| *value == Some(*negated))
            .map(|((leaf, _), _)| leaf.text.clone());
        self.result.failure = Some(Failure { conditions: vec![shown("that", &tree)], ..Failure::default() });
        Ok(Outcome { failed: true, ..Outcome::default() }
            .with("assertion", first_false)
            .with("evaluated_to", false)
            .with("msg", fail_msg))
    }

    fn debug(&self, debug: Debug, prepared: &Prepared) -> Result<Outcome> {
        if debug.verbosity > self.job.run.options().verbosity.into() {
            return Ok(
                Outcome { skipped: true, ..Outcome::default() }.with("skipped_reason", "Verbosity threshold not met.")
            );
        }
        let Some(text) = debug.var else {
            return Ok(Outcome::unchanged()
                .with("msg", prepared.arguments.0.get("msg").map_or("Hello world!".into(), template::to_json)));
        };
        if debug.msg.is_some() {
            return Err(Problem::new("`debug` takes `msg` or `var`, not both"));
        }
        let written = self.job.task.arguments.get("var");
        // Text that a template made could have come from a command, so it may only name a variable.
        let is_name = text.chars().all(|letter| letter.is_alphanumeric() || "_.[]'\"-".contains(letter));
        if !is_name && written.is_none_or(|var| var.value.as_plain().is_none()) {
            return Err(
                Problem::new("`var` takes a variable's name, not its value").hint("remove the `{{ }}`, or use `msg`")
            );
        }
        let value = match Expression::compile(&text, written.map_or(&self.job.task.at, |var| &var.node.at))?
            .evaluate(&self.scope.shared())
        {
            Err(problem) if problem.undefined.is_some() => Value::from(format!("<< {} >>", problem.message)),
            value => value?,
        };
        let is_password = crate::vars::is_password_name(&text) && value.as_str().is_some();
        Ok(Outcome::unchanged()
            .with(&text, if is_password { crate::secrets::MASK.into() } else { template::to_json(&value) }))
    }

    fn set_fact(&mut self, prepared: &Prepared) -> Result<Outcome> {
        let facts = || prepared.arguments.0.iter().filter(|(name, _)| *name != "cacheable");
        if let Some((name, _)) = facts().find(|(name, _)| !is_legal_name(name)) {
            return Err(
                Problem::new(format!("`{name}` cannot be the name of a variable")).hint("use letters, digits and `_`")
            );
        }
        let is_cacheable =
            prepared.arguments.0.get("cacheable").and_then(|flag| parse_bool(&flag.to_string())).unwrap_or(false);
        for host in &prepared.fact_hosts {
            facts().for_each(|(name, value)| host.vars.write().set.set(name, value.clone()));
            if is_cacheable {
                host.add_facts(facts().map(|(name, value)| (name.clone(), value.clone())));
            }
        }
        let all = Value::from_pairs(facts().map(|(name, value)| (name.as_str(), value.clone())));
        let shown = (self.job.run.options().verbosity > 0).then(|| ("facts".to_owned(), template::to_json(&all)));
        self.extra.push(("ansible_facts", all));
        Ok(Outcome { fields: shown.into_iter().collect(), ..Outcome::default() })
    }

    fn set_stats(&self, stats: SetStats) -> Outcome {
        let (run, host) = (&self.job.run, stats.per_host.then(|| Arc::clone(&self.job.host.name)));
        let mut state = run.state.lock();
        let known = state.stats.entry(host.clone()).or_default();
        for (name, value) in &stats.data {
            let total = known.get(name).filter(|_| stats.aggregate).and_then(|before| sum(before, value));
            known.insert(name.clone(), total.unwrap_or_else(|| value.clone()));
        }
        let data = known.clone();
        drop(state);
        run.emit(Event::Stats { host, data });
        Outcome::unchanged().with(
            "ansible_stats",
            serde_json::json!({"data": stats.data, "per_host": stats.per_host, "aggregate": stats.aggregate}),
        )
    }

    fn add_host(&self, prepared: &Prepared) -> Result<Outcome> {
        let mut rest = prepared.arguments.to_fields();
        let AddHost { name, groups } = AddHost::take(&mut rest)?;
        let (name, port) = crate::inventory::split_port(name.trim());
        if name.is_empty() {
            return Err(Problem::new("`add_host` was given an empty name"));
        }
        let groups: Vec<&str> = groups.iter().map(|group| group.trim()).filter(|group| !group.is_empty()).collect();
        let mut vars = Vars::default();
        port.inspect(|port| vars.set("ansible_ssh_port", *port));
        prepared
            .arguments
            .0
            .iter()
            .filter(|(name, _)| rest.contains_key(*name))
            .for_each(|(name, value)| vars.set(name, value.clone()));
        let changed = self.job.run.hosts.change_inventory(|inventory| {
            let is_new_value = |known: &Vars| {
                vars.iter()
                    .any(|(name, new)| known.get(name).map(template::Data::as_plain) != Some(new.data.as_plain()))
            };
            let changed = inventory.hosts.get(name).is_none_or(|host| {
                is_new_value(&host.vars) || groups.iter().any(|group| !host.groups.contains(*group))
            });
            groups.iter().chain(&["all"]).for_each(|group| inventory.add_host(name, group, &vars));
            changed
        });
        Ok(Outcome::changed(changed)
            .with("add_host", serde_json::json!({"host_name": name, "groups": groups, "host_vars": rest})))
    }

    fn group_by(&self, GroupBy { key, parents }: GroupBy) -> Result<Outcome> {
        let (group, name) = (key.replace(' ', "-"), &self.job.host.name);
        let parents: Vec<String> = parents.iter().map(|parent| parent.replace(' ', "-")).collect();
        let changed = self.job.run.hosts.change_inventory(|inventory| {
            let (is_new, mut vars) =
                (inventory.hosts.get(name).is_none_or(|host| !host.groups.contains(group.as_str())), Vars::default());
            if !inventory.hosts.contains_key(name) {
                vars.set("ansible_connection", "local");
            }
            inventory.add_host(name, &group, &vars);
            parents
                .iter()
                .try_for_each(|parent| inventory.add_child(parent, &group, &self.job.task.at))
                .map(|()| is_new)
        })?;
        Ok(Outcome::changed(changed).with("add_group", group).with("parent_groups", parents))
    }
}

fn sum(before: &serde_json::Value, more: &serde_json::Value) -> Option<serde_json::Value> {
    use serde_json::Value::{Array, Number, Object, String};
    Some(match (before, more) {
        (Number(a), Number(b)) => a
            .as_i64()
            .zip(b.as_i64())
            .and_then(|(a, b)| a.checked_add(b))
            .map_or((a.as_f64()? + b.as_f64()?).into(), Into::into),
        (String(a), String(b)) => format!("{a}{b}").into(),
        (Array(a), Array(b)) => [&a[..], b].concat().into(),
        (Object(a), Object(b)) => Object(a.clone().into_iter().chain(b.clone()).collect()),
        _ => return None,
    })
}
