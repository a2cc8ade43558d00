//! Checks a role's variables against its argument spec.

use serde_json::Value;
use strictplay_modules::parameter::{FromArgument, python_repr, python_text};
use strictplay_modules::{Fields, Outcome};

use super::step::Step;
use crate::key_value;
use crate::playbook::builtin::ValidateArgumentSpec;
use crate::problem::Result;
use crate::template::{self, Scope};

impl Step<'_> {
    pub fn validate_argument_spec(&self, wanted: &ValidateArgumentSpec) -> Result<Outcome> {
        let mut values = Fields::new();
        for (name, option) in &wanted.argument_spec {
            let value = self.scope.variable(name).map(|data| data.render(&self.scope.shared())).transpose()?.flatten();
            value
                .iter()
                .filter(|_| option["no_log"] == true)
                .for_each(|value| self.job.run.project.files.secrets.keep_value(value));
            values.extend(value.map(|value| (name.clone(), template::to_json(&value))));
        }
        values.extend(wanted.provided_arguments.clone());
        let mut errors = Vec::new();
        check_options(&wanted.argument_spec, &values, "", &mut errors);
        Ok(match errors.is_empty() {
            true => Outcome::unchanged().with("msg", "The arg spec validation passed"),
            false => Outcome::failed(format!("the arguments do not fit the argument spec:\n{}", errors.join("\n")))
                .with("argument_errors", errors),
        })
    }
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice).iter().filter_map(Value::as_str).collect()
}

/// Returns the values under their options' own names.
fn check_options(options: &Fields, values: &Fields, prefix: &str, errors: &mut Vec<String>) -> Fields {
    let mut given = Fields::new();
    for (name, value) in values {
        let answers_to =
            |(own, option): &(&String, &Value)| *own == name || names(&option["aliases"]).contains(&&**name);
        match options.iter().find(answers_to) {
            Some((own, _)) => _ = given.insert(own.clone(), value.clone()),
            None => errors.push(format!("`{prefix}{name}` is not an option")),
        }
    }
    for (name, option) in options {
        let path = format!("{prefix}{name}");
        match given.get(name).filter(|value| !value.is_null()) {
            None if option["required"] == true => errors.push(format!("`{path}` is required")),
            None => {}
            Some(value) => check_value(option, option["type"].as_str().unwrap_or("str"), value, &path, errors),
        }
    }
    given
}

/// The rules of a map's option that tie its options to each other.
fn broken_rules(option: &Value, given: &Fields) -> Vec<String> {
    let rules = |kind: &str| option[kind].as_array().into_iter().flatten();
    let count = |group: &Value| names(group).iter().filter(|name| given.contains_key(**name)).count();
    let is_whole = |group: &Value| count(group) == names(group).len();
    let needs = |amount: &str, group: &Value| format!("needs {amount} of {}", names(group).join(", "));
    let exclusive =
        rules("mutually_exclusive").filter(|group| count(group) > 1).map(|group| needs("at most one", group));
    let one_of = rules("required_one_of").filter(|group| count(group) == 0).map(|group| needs("one", group));
    let together = rules("required_together").filter(|group| count(group) > 0 && !is_whole(group));
    let by = option["required_by"].as_object().into_iter().flatten();
    let by = by.filter(|(name, group)| given.get(*name).is_some_and(|value| !value.is_null()) && !is_whole(group));
    let conditional = rules("required_if").filter_map(|rule| {
        let (name, group, is_one_enough) = (rule[0].as_str()?, &rule[2], rule[3] == true);
        let is_met = if is_one_enough { count(group) > 0 } else { is_whole(group) };
        (given.get(name) == Some(&rule[1]) && !is_met).then(|| needs(if is_one_enough { "one" } else { "all" }, group))
    });
    let all = together.chain(by.map(|(_, group)| group)).map(|group| needs("all", group));
    exclusive.chain(one_of).chain(all).chain(conditional).collect()
}

/// A map, or text that is JSON or `name=value` pairs.
fn as_map(value: &Value) -> Result<Fields, String> {
    Fields::from_argument(value.clone()).or_else(|why| {
        let (pairs, rest) = key_value::split(&value.as_str().unwrap_or_default().replace(',', " "), |_| true);
        let is_pairs = !pairs.is_empty() && rest.trim().is_empty();
        if is_pairs { Ok(pairs.into_iter().map(|pair| (pair.name, pair.value.into())).collect()) } else { Err(why) }
    })
}

fn check_value(option: &Value, kind: &str, value: &Value, path: &str, errors: &mut Vec<String>) {
    let checked = match kind {
        "int" => i64::from_argument(value.clone()).map(drop),
        "float" => f64::from_argument(value.clone()).map(drop),
        "bool" => bool::from_argument(value.clone()).map(drop),
        "dict" => as_map(value).map(|fields| {
            if let Some(options) = option["options"].as_object() {
                let given = check_options(options, &fields, &format!("{path}."), errors);
                errors.extend(broken_rules(option, &given).iter().map(|rule| format!("`{path}` {rule}")));
            }
        }),
        "list" if value.is_object() => Err("expected a list, found a map".to_owned()),
        "list" => {
            let element = option["elements"].as_str().filter(|kind| *kind != "list").unwrap_or("raw");
            let items = Vec::<Value>::from_argument(value.clone()).unwrap_or_default();
            return items
                .iter()
                .enumerate()
                .for_each(|(index, item)| check_value(option, element, item, &format!("{path}[{index}]"), errors));
        }
        _ => Ok(()),
    };
    errors.extend(checked.err().map(|why| format!("`{path}`: {why}")));
    let is_same = |choice: &Value| python_text(choice.clone()) == python_text(value.clone());
    if option["choices"].as_array().is_some_and(|choices| !choices.iter().any(is_same)) {
        errors.push(format!(
            "`{path}` must be one of {}, but is {}",
            python_repr(&option["choices"]),
            python_repr(value)
        ));
    }
}
