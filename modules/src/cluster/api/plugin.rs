//! Credentials that change: those of an exec plugin or a token file. Both are on the task's host.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::Profile;
use crate::cluster::object::{items, remove, slot, text};
use crate::{Context, Error, Result};

pub fn is_renewable(profile: &Profile) -> bool {
    !profile.user["exec"].is_null() || !profile.user["tokenFile"].is_null()
}

/// The user with fixed credentials in place of the changing ones, and when those expire.
pub fn log_in(profile: &Profile, context: &Context<'_>) -> Result<(Value, Option<Timestamp>)> {
    let mut user = if profile.user.is_object() { profile.user.clone() } else { json!({}) };
    if let Some(Value::String(path)) = remove(&mut user, "", "tokenFile") {
        user["token"] = String::from_utf8_lossy(&context.read(&path)?).trim().into();
    }
    if let Some(token) =
        remove(&mut user, "", "auth-provider").and_then(|mut it| remove(&mut it, "/config", "id-token"))
    {
        user["token"] = token;
    }
    let Some(plugin) = remove(&mut user, "", "exec").filter(Value::is_object) else { return Ok((user, None)) };
    let status = run(&plugin, profile, context)?;
    if let Some(token) = status.get("token") {
        user["token"] = token.clone();
    }
    for (field, given) in [("client-certificate-data", "clientCertificateData"), ("client-key-data", "clientKeyData")] {
        if let Some(pem) = status[given].as_str() {
            *slot(&mut user, field) = BASE64_STANDARD.encode(pem).into();
        }
    }
    Ok((user, text(&status["expirationTimestamp"]).parse().ok()))
}

fn run(plugin: &Value, profile: &Profile, context: &Context<'_>) -> Result<Value> {
    let program = text(&plugin["command"]);
    let mut request =
        json!({"apiVersion": plugin["apiVersion"], "kind": "ExecCredential", "spec": {"interactive": false}});
    if plugin["provideClusterInfo"] == true {
        request["spec"]["cluster"] = profile.cluster.clone();
    }
    let mut environment = context.environment.to_vec();
    environment.extend(items(&plugin["env"]).iter().map(|it| (text(&it["name"]).into(), text(&it["value"]).into())));
    environment.push(("KUBERNETES_EXEC_INFO".to_owned(), request.to_string()));
    let argv: Vec<&str> = std::iter::once(program).chain(items(&plugin["args"]).iter().map(text)).collect();
    let exit = Context { environment: &environment, ..*context }.run(&argv, None)?;
    if exit.rc != 0 {
        let hint = if exit.never_started { text(&plugin["installHint"]) } else { "" };
        let cause = String::from_utf8_lossy(&exit.stderr);
        return Err(Error::failed(format!("the credential plugin {program} exited {}: {cause}{hint}", exit.rc)));
    }
    let answer = serde_json::from_slice(&exit.stdout).ok().and_then(|mut answer| remove(&mut answer, "", "status"));
    answer.ok_or_else(|| Error::failed(format!("the credential plugin {program} did not print an ExecCredential")))
}
