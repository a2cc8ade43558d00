use serde_json::{Value, json};

use super::{config_map, deployment};
use crate::support::Test;

const CONTAINER: &str = "kubectl get deployment app -o jsonpath='{.spec.template.spec.containers[0]}'";

fn applier(options: &str) -> Test {
    Test::tasks(&format!("- k8s: {{src: object.json, wait: false, {options}}}")).on_cluster()
}

fn apply(test: &Test, object: &Value) -> crate::support::Ran {
    test.write("object.json", &object.to_string());
    test.run("play.yml")
}

#[test]
fn every_bad_object_is_reported_and_none_is_written() {
    let test = Test::tasks("- k8s: {src: all.yml}").on_cluster().file(
        "all.yml",
        "
        {apiVersion: v1, kind: ConfigMap, metadata: {name: good}}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: typo}, dta: {}}
        ---
        {apiVersion: v1, kind: Service, metadata: {name: far}, spec: {ports: [{port: 99999}]}}
        ---
        {apiVersion: v1, kind: Nonsense, metadata: {name: odd}}",
    );
    let ran = test.run("play.yml").exits(2).recap_has("typo (all.yml:3)").recap_has("\"dta\"");
    ran.recap_has("far (all.yml:5)").recap_has("spec.ports[0].port").recap_has("no kind Nonsense");
    test.sh("kubectl get configmap good").exits(1);
}

#[test]
fn an_object_is_checked_once_what_it_needs_is_written() {
    let test = Test::tasks(
        "
        - k8s:
            namespace: \"{{ lookup('env', 'NS') }}-new\"
            wait: false
            definition:
              - {kind: Pod, metadata: {name: p}, spec: {serviceAccountName: robot, containers: [{name: '{{ container }}', image: a}]}}
              - {kind: ServiceAccount, metadata: {name: robot}}
              - {kind: Namespace, metadata: {name: \"{{ lookup('env', 'NS') }}-new\"}}",
    )
    .on_cluster();
    test.run("play.yml --check -e container=main").succeeds().recap_has("no dry run is possible yet");
    test.run("play.yml -e container=NOT_A_NAME").exits(2).recap_has("already written: ServiceAccount");
    test.run("play.yml -e container=main").succeeds();
    test.sh("kubectl -n $NS-new get pod p").succeeds();
}

#[test]
fn a_dropped_limit_goes_even_as_the_request_passes_it() {
    let test = applier("");
    let probe = json!({"httpGet": {"port": 80}});
    let old =
        deployment(json!({"resources": {"limits": {"memory": "500Mi"}}, "livenessProbe": probe, "workingDir": "/srv"}));
    test.write("old.json", &old.to_string());
    test.sh("kubectl create -f old.json").succeeds();
    let mut new = deployment(json!({"resources": {"requests": {"memory": "1Gi"}}, "livenessProbe": probe}));
    apply(&test, &new).succeeds().recap_has("containers[main].workingDir");
    test.sh(CONTAINER).says(r#""resources":{"requests":{"memory":"1Gi"}}"#).says("/srv");
    apply(&test, &new).recap_has("changed=0");

    new = deployment(json!({}));
    new["spec"]["strategy"] = json!({"type": "Recreate"});
    apply(&test, &new).succeeds();
    test.sh(CONTAINER).never_says("Probe").never_says("1Gi");
    apply(&test, &new).recap_has("changed=0");
}

#[test]
fn last_applied_fields_go_and_what_others_set_stays() {
    let test = applier("");
    let mut old = deployment(json!({"env": [{"name": "OLD", "value": "1"}, {"name": "KEPT", "value": "1"}]}));
    old["spec"]["replicas"] = 3.into();
    test.write("old.json", &old.to_string());
    test.sh("kubectl apply -f old.json && kubectl set env deployment/app INJECTED=1").succeeds();
    apply(&test, &deployment(json!({"env": [{"name": "KEPT", "value": "1"}]}))).succeeds();
    test.sh(CONTAINER).never_says("OLD").says("KEPT").says("INJECTED");
    apply(&test, &deployment(json!({}))).succeeds();
    test.sh(CONTAINER).never_says("KEPT").says("INJECTED");
    test.sh("kubectl get deployment app -o jsonpath={.spec.replicas}").prints("3");
}

#[test]
fn omitted_replicas_keep_their_value_and_stated_fields_win() {
    let (test, mut object) = (applier(""), deployment(json!({"args": ["a", "b"]})));
    object["spec"]["replicas"] = 2.into();
    apply(&test, &object).succeeds();
    apply(&test, &deployment(json!({"args": ["a", "b"]}))).recap_has("changed=0");
    test.sh("kubectl set image deployment/app main=other").succeeds();
    apply(&test, &deployment(json!({"args": ["a"]}))).recap_has("changed=1");
    test.sh(CONTAINER).says(r#""args":["a"],"image":"app""#);
    test.sh("kubectl get deployment app -o jsonpath={.spec.replicas}").prints("2");
}

#[test]
fn a_merge_removes_nothing_and_an_apply_only_what_it_set() {
    let test = applier("apply: '{{ lookup(\"file\", \"applies\") }}'").file("applies", "false");
    apply(&test, &config_map("map", &json!({"merged": "1"}))).succeeds();
    apply(&test, &config_map("map", &json!({"more": "1"}))).succeeds();
    test.write("applies", "true");
    apply(&test, &config_map("map", &json!({"first": "1"}))).succeeds();
    apply(&test, &config_map("map", &json!({"second": "1"}))).succeeds();
    test.sh("kubectl get configmap map -o jsonpath={.data}").prints(r#"{"merged":"1","more":"1","second":"1"}"#);
}

#[test]
fn server_side_apply_honours_force_conflicts() {
    let test = applier("apply: true, server_side_apply: {field_manager: mine, force_conflicts: false}");
    test.sh("kubectl create configmap map --from-literal a=theirs").succeeds();
    apply(&test, &config_map("map", &json!({"a": "mine"}))).exits(2).recap_has("conflict with \"kubectl-create\"");
    test.edit("play.yml", "force_conflicts: false", "force_conflicts: true");
    test.run("play.yml").succeeds().recap_has("changed=1");
}

#[test]
fn string_data_counts_as_data_and_a_plan_hides_it() {
    let test = applier("apply: true");
    let secret = |data| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": data});
    apply(&test, &secret(json!({"pin": "4711", "old": "first-password"}))).succeeds();
    test.run("play.yml").recap_has("changed=0");
    test.write("object.json", &secret(json!({"pin": "4712"})).to_string());
    let ran = test.run("play.yml --check --diff").recap_has("changed=1").says("(hidden, changed)");
    ran.never_says("NDcxM").never_says("first-password");
    test.sh("kubectl get secret s -o jsonpath={.data}").says("old");
    test.run("play.yml").succeeds();
    test.sh("kubectl get secret s -o jsonpath={.data}").prints(r#"{"pin":"NDcxMg=="}"#);
}

#[test]
fn without_strictness_objects_are_merged_unchecked() {
    let test = Test::tasks("- {k8s: {src: object.json}, strict: false}").on_cluster();
    apply(&test, &deployment(json!({"workingDir": "/srv", "typo": 1}))).succeeds();
    apply(&test, &deployment(json!({}))).succeeds();
    test.sh(CONTAINER).says("/srv");
}

#[test]
fn patching_and_deleting_pass_over_what_is_missing() {
    let test = Test::tasks(
        "
        - k8s: {state: patched, kind: ConfigMap, name: '{{ item }}', definition: {metadata: {labels: {a: b}}}}
          loop: [there, missing]
        - k8s: {state: absent, kind: cm, label_selectors: [a=b], wait: true}
          register: first
        - k8s: {state: absent, kind: ConfigMap, name: there}
          register: second
        - assert: {that: [first is changed, second is not changed, second.method == 'delete']}",
    )
    .on_cluster();
    test.sh("kubectl create configmap there && kubectl create configmap other").succeeds();
    test.run("play.yml").succeeds();
    test.sh("kubectl get configmaps").says("other").never_says("missing").never_says("there");
}

#[test]
fn a_bad_secret_is_located_and_not_quoted() {
    let test = Test::tasks("- k8s: {src: secret.yml}").on_cluster();
    for (data, cause) in [
        ("stringData:\n  pin: 99887766: x", "secret.yml:4"),
        ("stringData: {pin: 99887766}", "stringData[pin]: must be text"),
        ("data: {pin: 99887766!}", "data[pin]: must be base64"),
    ] {
        test.write("secret.yml", &format!("kind: Secret\nmetadata: {{name: bad}}\n{data}"));
        test.run("play.yml").exits(2).recap_has(cause).never_says("99887766");
    }
}

#[test]
fn an_empty_selector_deletes_nothing() {
    let test = Test::tasks(
        "
        - k8s: {kind: ConfigMap, name: kept}
        - k8s: {kind: ConfigMap, state: absent, label_selectors: ['{{ selector }}']}",
    )
    .on_cluster();
    test.run("play.yml -e selector=").exits(2).recap_has("would match every object");
    test.sh("kubectl get configmap kept").succeeds();
}

#[test]
fn a_workload_that_cannot_be_applied_is_merged() {
    let ports = json!([{"containerPort": 80, "name": "web"}, {"containerPort": 80, "name": "metrics"}]);
    let (test, object) = (applier(""), deployment(json!({"ports": ports})));
    apply(&test, &object).succeeds().recap_has("changed=1").recap_has("was merged");
    apply(&test, &object).succeeds().recap_has("changed=0");
    test.sh(CONTAINER).says("web").says("metrics");
}

#[test]
fn check_mode_passes_over_what_an_earlier_task_would_have_made() {
    let test = Test::tasks(&format!(
        "
        - k8s: {{definition: [{}, {{kind: ServiceAccount, metadata: {{name: robot}}}}]}}
        - k8s: {{kind: Pod, name: p, definition: {{spec: {{serviceAccountName: robot, containers: [{{name: a, image: a}}]}}}}}}
        - k8s_json_patch: {{kind: Deployment, name: app, patch: [{{op: add, path: /spec/paused, value: true}}]}}
        - k8s_scale: {{kind: Deployment, name: app, replicas: 2}}",
        deployment(json!({})).to_string().replace("}}", "} }")
    ))
    .on_cluster();
    test.run("play.yml --check").succeeds().recap_has("changed=4").recap_has("no dry run is possible yet");
}

#[test]
fn a_map_that_an_apply_empties_stays_a_map() {
    let test = applier("apply: true");
    super::define(&test, "example.test/v1", "Gadget");
    for (options, changed) in [(json!({"a": 1}), 1), (json!({}), 1), (json!({}), 0)] {
        let spec = json!({"options": options});
        let object =
            json!({"apiVersion": "example.test/v1", "kind": "Gadget", "metadata": {"name": "one"}, "spec": spec});
        apply(&test, &object).succeeds().recap_has(&format!("changed={changed}"));
        test.sh("kubectl get gadget one -o jsonpath={.spec}").says(&spec.to_string());
    }
}

#[test]
fn a_bad_repeat_of_an_object_stops_the_first_too() {
    let (test, good) = (applier(""), config_map("twice", &json!({})));
    let mut bad = good.clone();
    bad["dta"] = json!({});
    apply(&test, &json!([good, bad])).exits(2).recap_has("item 2").recap_has("nothing was written");
    test.sh("kubectl get configmap twice").exits(1);
}

#[test]
fn a_new_object_with_a_version_is_refused_without_retries() {
    let mut exported = config_map("copy", &json!({}));
    exported["metadata"]["resourceVersion"] = "1".into();
    apply(&applier(""), &exported).exits(2).recap_has("resourceVersion").never_says("trying again");
}

#[test]
fn a_review_needs_no_name() {
    let test = Test::tasks(
        "
        - k8s:
            api_version: authorization.k8s.io/v1
            kind: SelfSubjectAccessReview
            definition: {spec: {resourceAttributes: {verb: get, resource: pods}}}
          register: review
        - assert: {that: review.result.status.allowed}",
    );
    test.on_cluster().run("play.yml").succeeds();
}
