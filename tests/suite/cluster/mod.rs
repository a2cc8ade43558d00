//! The Kubernetes and Helm modules, on a real control plane. `stand-ins` holds what it lacks.

mod credentials;
mod faults;
mod flux;
mod helm;
mod incidents;
mod operations;
mod prune;
mod waits;
mod writes;

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::support::{REPOSITORY, Test};

/// A script from `stand-ins` that runs until this is dropped.
struct StandIn(Child);

impl StandIn {
    fn start(test: &Test, line: &str) -> Self {
        let mut command = test.command(&format!("exec '{REPOSITORY}'/tests/suite/cluster/stand-ins/{line}"));
        Self(command.process_group(0).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        _ = Command::new("bash").args(["-c", &format!("kill -9 -- -{} 2>/dev/null", self.0.id())]).status();
        _ = self.0.wait();
    }
}

/// Defines a kind that takes any content, and has a status of its own.
fn define(test: &Test, api_version: &str, kind: &str) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let ((group, version), plural) = (api_version.split_once('/').unwrap(), format!("{}s", kind.to_lowercase()));
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let version =
        json!({"name": version, "served": true, "storage": true, "subresources": {"status": {}}, "schema": schema});
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": [version]},
    });
    test.write("crd.json", &definition.to_string());
    test.sh(&format!(
        "kubectl apply -f crd.json && timeout 60 sh -c 'until kubectl get {plural}.{group}; do sleep 0.1; done'"
    ))
    .succeeds();
}

/// A Deployment named `app`, with these fields in its container `main`.
fn deployment(mut container: Value) -> Value {
    container["name"] = "main".into();
    container["image"] = container.get("image").cloned().unwrap_or("app".into());
    let template = json!({"metadata": {"labels": {"app": "app"}}, "spec": {"containers": [container]}});
    let spec = json!({"selector": {"matchLabels": {"app": "app"}}, "template": template});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "app"}, "spec": spec})
}

fn config_map(name: &str, data: &Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data})
}

/// Writes the status of a Gadget, as its operator would.
fn set_status(test: &Test, name: &str, status: &Value) {
    test.sh(&format!(
        "kubectl patch gadget {name} --subresource=status --type=merge -p '{}'",
        json!({"status": status})
    ))
    .succeeds();
}

/// With a Gadget named `one`, which has no status yet.
fn with_gadget(test: Test) -> Test {
    define(&test, "example.test/v1", "Gadget");
    test.sh("echo '{apiVersion: example.test/v1, kind: Gadget, metadata: {name: one}}' | sed '1i ---' | kubectl create -f -").succeeds();
    test
}

/// Lets the user `$NS` do only this in the test's namespace.
fn grant(test: &Test, verbs: &str, resources: &str) {
    let role = format!("kubectl create role some --verb {verbs} --resource {resources}");
    test.sh(&format!("{role} && kubectl create rolebinding some --role some --user $NS")).succeeds();
}
