//! Lookups that ask the environment, a command, a web server or a cluster.

use minijinja::Value;
use serde_json::json;
use strictplay_modules::{Fields, Outcome};

use super::each_term;
use crate::problem::Result;
use crate::template::library::call::{fail, list};
use crate::template::library::filters::encodings::documents;
use crate::template::library::methods::text::lines;
use crate::template::library::{Builtin, Call, define};
use crate::template::{from_json, run, to_json, value};

pub const LOOKUPS: &[Builtin] = &[
    define("env", "* default", |call| {
        each_term(call, |term| {
            let name = term.split_whitespace().next().unwrap_or_default();
            let found =
                call.scope.environment_variable(name).map(Value::from).or_else(|| call.given("default").cloned());
            Ok([found.unwrap_or_else(|| "".into())])
        })
    })
    .taking_undefined(),
    define("pipe", "*", |call| {
        call.draw(|| each_term(call, |script| Ok([shell(call, script)?.trim_end().to_owned()])))
    }),
    define("lines", "*", |call| call.draw(|| each_term(call, |script| Ok(split_lines(&shell(call, script)?))))),
    define("url", "* split_lines username password use_netrc **", |call| {
        call.draw(|| each_term(call, |url| fetch(call, url)))
    }),
    define("k8s", "* resource_name label_selector field_selector cluster_info src resource_definition **", cluster),
    define("kustomize", "* dir binary_path opt_dirs enable_helm environment", |call| call.draw(|| kustomize(call))),
    define("config", "* on_missing plugin_type plugin_name show_origin", |call| {
        each_term(call, |name| config(call, name))
    }),
];

fn call_module(call: &Call<'_>, module: &str, arguments: serde_json::Value) -> Result<Outcome> {
    let mut fields: Fields = arguments.as_object().cloned().unwrap_or_default();
    for (name, option) in call.other_named() {
        fields.insert(name.clone(), to_json(&value::plain(option)?));
    }
    fields.retain(|_, field| !field.is_null());
    call.scope.call_module(module, fields)
}

fn option(call: &Call<'_>, name: &str) -> Result<serde_json::Value> {
    Ok(to_json(&value::plain(&call.get(name).into())?))
}

fn split_lines(text: &str) -> Vec<Value> {
    lines(text, false).into_iter().map(Value::from).collect()
}

/// Commands run in the playbook's folder.
fn folder(call: &Call<'_>) -> Option<String> {
    run::variable(call.scope, "playbook_dir").and_then(|folder| folder.as_str().map(str::to_owned))
}

fn shell(call: &Call<'_>, script: &str) -> Result<String> {
    let outcome = call_module(call, "shell", json!({"cmd": script, "chdir": folder(call)}))?;
    Ok(outcome.text("stdout").unwrap_or_default().to_owned())
}

fn fetch(call: &Call<'_>, url: &str) -> Result<Vec<Value>> {
    let (user, password) = (option(call, "username")?, option(call, "password")?);
    let arguments = json!({"url": url, "return_content": true, "url_username": user, "url_password": password});
    let outcome = call_module(call, "uri", arguments)?;
    let content = outcome.text("content").unwrap_or_default();
    Ok(if call.flag_or("split_lines", true) { split_lines(content) } else { vec![content.into()] })
}

fn cluster(call: &Call<'_>) -> Result<Value> {
    if call.get("cluster_info").is_some() {
        return cluster_info(call);
    }
    let selectors = |name| {
        Ok::<_, crate::problem::Problem>(
            call.get(name).map(|_| option(call, name)).transpose()?.map(|selector| json!([selector])),
        )
    };
    let mut arguments = json!({
        "name": option(call, "resource_name")?,
        "label_selectors": selectors("label_selector")?,
        "field_selectors": selectors("field_selector")?,
    });
    let definition = match call.get("src") {
        Some(_) => documents(&super::files::read(call, &call.text("src")?)?.to_string())?.into_iter().next(),
        None => call.get("resource_definition").map(value::plain).transpose()?,
    };
    if let Some(object) = definition.as_ref().map(to_json) {
        let (name, namespace) = (&object["metadata"]["name"], &object["metadata"]["namespace"]);
        arguments =
            json!({"api_version": object["apiVersion"], "kind": object["kind"], "name": name, "namespace": namespace});
    }
    let outcome = call_module(call, "kubernetes.core.k8s_info", arguments)?;
    if let Some(refusal) = outcome.text("msg") {
        return fail(refusal);
    }
    Ok(outcome.fields.get("resources").map_or_else(|| list::<Value>([]), from_json))
}

fn cluster_info(call: &Call<'_>) -> Result<Value> {
    let about = serde_json::Value::from(call_module(call, "kubernetes.core.k8s_cluster_info", json!({}))?.fields);
    let versions = about["apis"].as_object().into_iter().flat_map(Fields::keys);
    let mut groups: Vec<&str> =
        versions.map(|version| version.split_once('/').map_or("", |(group, _)| group)).collect();
    groups.dedup();
    match &*call.text("cluster_info")? {
        "version" => Ok(list([from_json(&about["version"]["server"])])),
        "api_groups" => Ok(list(groups)),
        _ => fail("`cluster_info` is `version` or `api_groups`"),
    }
}

fn kustomize(call: &Call<'_>) -> Result<Value> {
    let program = call.text_or("binary_path", "kubectl")?;
    let verb = if program.ends_with("kustomize") { "build" } else { "kustomize" };
    let mut argv = vec![Value::from("env")];
    match call.get("environment") {
        Some(map) if value::is_map(map) => {
            argv.extend(value::entries(map)?.iter().map(|(name, item)| format!("{name}={item}").into()))
        }
        Some(words) => argv.extend(words.to_string().split_whitespace().map(Value::from)),
        None => {}
    }
    argv.extend([program.into(), verb.into(), call.text_or("dir", ".")?.into()]);
    argv.extend(call.get("opt_dirs").map(value::one_or_many).transpose()?.unwrap_or_default());
    argv.extend(call.flag("enable_helm").then(|| "--enable-helm".into()));
    let outcome = call_module(call, "command", json!({"argv": to_json(&value::plain(&list(argv))?)}))?;
    Ok(list([format!("{}\n", outcome.text("stdout").unwrap_or_default())]))
}

/// A setting is known only by its environment variable, or by the variable that the run sets from it.
fn config(call: &Call<'_>, name: &str) -> Result<Option<Value>> {
    let short = name.trim_start_matches("DEFAULT_").trim_start_matches("ANSIBLE_");
    let from_run = || run::variable(call.scope, &format!("ansible_{}", short.to_lowercase()));
    let from_file = || crate::plugins::search::config().by_name(short).map(str::to_owned);
    let text = call.scope.environment_variable(&format!("ANSIBLE_{short}")).or_else(from_file);
    let typed = |text: String| match crate::yaml::resolve_plain(&text) {
        value if value.is_integer() || value.kind() == minijinja::value::ValueKind::Bool => value,
        _ => text.into(),
    };
    match text.map(typed).or_else(from_run) {
        None if call.text_or("on_missing", "error")? == "error" => {
            fail(format!("the setting `{name}` is not known; set ANSIBLE_{short}"))
        }
        found => Ok(found),
    }
}
