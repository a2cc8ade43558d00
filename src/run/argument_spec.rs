//! Checks a role's variables against its argument spec.

use serde_json::Value;
use strictplay_modules::parameter::{FromArgument, python_repr, python_text};
use strictplay_modules::{Fields, Outcome};

use super::step::Step;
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

fn check_options(options: &Fields, values: &Fields, prefix: &str, errors: &mut Vec<String>) {
    errors.extend(
        values
            .keys()
            .filter(|name| !options.contains_key(*name))
            .map(|name| format!("`{prefix}{name}` is not an option")),
    );
    for (name, option) in options {
        let path = format!("{prefix}{name}");
        match values.get(name).filter(|value| !value.is_null()) {
            None if option["required"] == true => errors.push(format!("`{path}` is required")),
            None => {}
            Some(value) => check_value(option, option["type"].as_str().unwrap_or("str"), value, &path, errors),
        }
    }
}

fn check_value(option: &Value, kind: &str, value: &Value, path: &str, errors: &mut Vec<String>) {
    let checked = match kind {
        "int" => i64::from_argument(value.clone()).map(drop),
        "float" => f64::from_argument(value.clone()).map(drop),
        "bool" => bool::from_argument(value.clone()).map(drop),
        "dict" => Fields::from_argument(value.clone()).map(|fields| {
            option["options"]
                .as_object()
                .into_iter()
                .for_each(|options| check_options(options, &fields, &format!("{path}."), errors));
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
