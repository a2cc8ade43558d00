use serde_json::json;

use super::{StandIn, define, grant};
use crate::support::Test;

/// With a HelmRelease that is ready, and takes its values from the Secret `overrides`.
pub fn with_release(test: Test) -> Test {
    let test = test.on_cluster();
    define(&test, "helm.toolkit.fluxcd.io/v2", "HelmRelease");
    let spec = json!({"valuesFrom": [{"kind": "Secret", "name": "overrides"}]});
    let release = json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": "app"}, "spec": spec});
    let status = json!({"status": {"observedGeneration": 1, "conditions": [{"type": "Ready", "status": "True"}]}});
    test.write("release.json", &release.to_string());
    test.sh(&format!("kubectl create -f release.json && kubectl patch helmrelease app --subresource=status --type=merge -p '{status}'")).succeeds();
    test
}

const OVERRIDES: &str =
    "- k8s: {kind: Secret, name: overrides, definition: {stringData: {values.yaml: 'cpu: {{ cpu }}'}}";

#[test]
fn only_the_answer_to_the_request_is_believed() {
    for version in ["old", "new"] {
        let test = with_release(Test::tasks(&format!("{OVERRIDES}}}\n- k8s: {{src: release.json, wait: true}}")));
        let _flux = StandIn::start(&test, &format!("flux {version}"));
        test.run("play.yml -e cpu=255").exits(2).recap_has("less than or equal to cpu limit");
        test.run("play.yml -e cpu=255").exits(2).recap_has("changed=0");
        test.run("play.yml -e cpu=1").succeeds();
    }
}

#[test]
fn an_old_ready_is_not_enough() {
    let test = with_release(Test::tasks(&format!("{OVERRIDES}, wait_timeout: 1}}")));
    test.run("play.yml -e cpu=1").exits(2).recap_has("Flux has not yet handled");
}

#[test]
fn a_suspended_release_is_never_ready() {
    let test = with_release(Test::tasks(&format!("{OVERRIDES}, wait: true}}")));
    let _flux = StandIn::start(&test, "flux new");
    test.sh(r#"kubectl patch helmrelease app --type=merge -p '{"spec": {"suspend": true}}'"#).succeeds();
    test.run("play.yml -e cpu=1").exits(2).recap_has("it is suspended");
    test.edit("play.yml", ", wait: true", "");
    test.run("play.yml -e cpu=1").succeeds().recap_has("it is suspended");
}

#[test]
fn without_the_right_to_list_releases_they_go_unverified() {
    let test = with_release(Test::tasks(&format!("{OVERRIDES}, impersonate_user: '{{{{ user }}}}'}}")));
    grant(&test, "get,create,patch", "secrets");
    test.run("play.yml -e cpu=1 -e user=$NS").succeeds().recap_has("Unverified").recap_has("any HelmRelease");
}
