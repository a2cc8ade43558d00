use serde_json::json;

use super::{StandIn, deployment};
use crate::support::Test;

#[test]
fn reading_by_module_and_by_lookup() {
    let test = Test::tasks(
        "
        - {k8s_info: {kind: Deployment, namespace: '{{ ns }}', hidden_fields: ['spec.template.spec.containers[0].image']}, register: found}
        - {k8s_info: {api_version: none.test/v1, kind: Nothing}, register: unknown}
        - {k8s_cluster_info: {}, register: about}
        - k8s: {definition: \"{{ lookup('kubernetes.core.kustomize', dir='base') }}\"}
        - assert:
            that:
              - found.resources[0].kind == 'Deployment' and 'image' not in found.resources[0].spec.template.spec.containers[0]
              - unknown.resources == [] and not unknown.api_found
              - about.apis['apps/v1'].Deployment.short_names == ['deploy'] and about.version.server.kubernetes.major == '1'
              - lookup('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, resource_name='made').data.a == 'b'
              - query('k8s', kind='Pod', namespace=ns, label_selector='app=none') == []
              - lookup('k8s', cluster_info='version').kubernetes.major == '1'
              - \"'apps' in query('k8s', cluster_info='api_groups')\"",
    )
    .on_cluster()
    .file("base/kustomization.yaml", "configMapGenerator: [{name: made, literals: [a=b], options: {disableNameSuffixHash: true}}]");
    test.sh("kubectl create deployment app --image app").succeeds();
    test.run("play.yml -e ns=$NS").succeeds();
}

#[test]
fn patching_and_scaling() {
    let test = Test::tasks(
        "
        - k8s_json_patch: {kind: Deployment, name: app, wait: false, patch: [{op: add, path: '{{ path }}', value: 7}]}
        - k8s_scale: {api_version: apps/v1, kind: Deployment, name: app, replicas: 0}",
    )
    .on_cluster()
    .file("app.json", &deployment(json!({})).to_string());
    test.sh("kubectl create -f app.json").succeeds();
    test.run("play.yml -e path=/spec/minReadySeconds --check").recap_has("changed=2");
    test.run("play.yml -e path=/spec/minReadySeconds").succeeds().recap_has("changed=2");
    test.run("play.yml -e path=/spec/minReadySeconds").recap_has("changed=0");
    test.sh("kubectl get deployment app -o 'jsonpath={.spec.minReadySeconds} {.spec.replicas}'").prints("7 0");
    test.run("play.yml -e path=/spec/minReadySecs").exits(2).recap_has("unknown field \"spec.minReadySecs\"");
    test.run("play.yml -e path=/no/where").exits(2).recap_has("does not apply");
}

#[test]
fn logs_and_draining() {
    let test = Test::tasks(
        "
        - {k8s_log: {label_selectors: [run=solo], tail_lines: 2}, register: read}
        - assert: {that: [\"'tailLines=2' in read.log\", \"read.log_lines[1] == 'cannot open the database'\"]}
        - k8s_drain: {name: '{{ ns }}', delete_options: {force: '{{ force }}', terminate_grace_period: 0, wait_timeout: 2, wait_sleep: 1}}",
    )
    .on_cluster();
    let _logs = StandIn::start(&test, "kubelet-logs");
    test.wait_for("node-ready");
    let pod = r#"kubectl run solo --image app --overrides "{\"spec\": {\"nodeName\": \"$NS\"}}""#;
    test.sh(&format!(
        "until {pod}; do sleep 0.1; done; kubectl create pdb guard --selector run=solo --min-available 1"
    ))
    .succeeds();
    test.sh("\"$REPOSITORY\"/tests/suite/cluster/stand-ins/kubelet run=solo ready").succeeds();
    test.run("play.yml -e ns=$NS -e force=false").exits(2).recap_has("has no controller to replace it");
    test.sh("kubectl get node $NS -o jsonpath={.spec.unschedulable}").prints("");
    test.run("play.yml -e ns=$NS -e force=true").exits(2).recap_has("disruption budget");
    test.sh("kubectl delete pdb guard").succeeds();
    test.run("play.yml -e ns=$NS -e force=true").succeeds();
    test.sh("kubectl get pods -o name; kubectl get node $NS -o jsonpath={.spec.unschedulable}").prints("true");
}

#[test]
fn a_command_that_cannot_start_fails_with_the_cause() {
    let test = Test::tasks("- k8s_exec: {namespace: '{{ ns }}', pod: solo, command: 'true'}").on_cluster();
    test.sh("until kubectl run solo --image app; do sleep 0.1; done").succeeds();
    test.run("play.yml -e ns=$NS").exits(2).recap_has("does not have a host assigned");
}

#[test]
fn megabytes_of_secret_data_are_masked_promptly() {
    let test = Test::tasks(
        "
        - {k8s_info: {kind: Secret, namespace: \"{{ lookup('env', 'NS') }}\"}, register: all}
        - debug: {msg: \"{{ (all.resources[2].data.big | b64decode)[400000:400600] }}\"}",
    )
    .on_cluster();
    test.sh("for n in 1 2 3; do head -c 600000 /dev/urandom | base64 >big && kubectl create secret generic s$n --from-file big; done")
        .succeeds();
    let line = test.read("big").lines().nth(5197).unwrap().to_owned();
    test.sh("timeout -s KILL 40 strictplay play.yml").succeeds().says("********").never_says(&line);
}
