use serde_json::json;

use super::{StandIn, config_map, set_status, with_gadget};
use crate::support::{ControlPlane, Test, wait_until};

const THROUGH_PROXY: &str = "K8S_AUTH_HOST=$(cat proxy-url) strictplay play.yml";
const WAIT: &str = "- k8s_wait: {api_version: example.test/v1, kind: Gadget, name: one, namespace: \"{{ lookup('env', 'NS') }}\", condition: {type: Ready}}";

fn proxy(test: &Test, faults: &str) -> StandIn {
    let proxy = StandIn::start(test, &format!("fault-proxy {faults}"));
    test.wait_for("proxy-url");
    proxy
}

fn make_ready(test: &Test) {
    set_status(test, "one", &json!({"conditions": [{"type": "Ready", "status": "True"}]}));
}

#[test]
fn a_busy_server_is_asked_again_after_the_time_it_names() {
    let test = Test::tasks("- k8s: {kind: ConfigMap, name: map}").on_cluster();
    let _proxy = proxy(&test, "busy");
    assert!(test.sh(THROUGH_PROXY).succeeds().elapsed.as_secs() >= 1);
    test.sh("grep -v dryRun requests | grep POST | cut -c1-3 | xargs").prints("429 503 201");
}

#[test]
fn a_transition_is_judged_again_after_a_conflict() {
    let test = Test::tasks(
        "
        - k8s:
            kind: ConfigMap
            name: map
            definition: {data: {step: b}}
            transitions: [{field: data.step, allow: {a: [b], z: [a]}}]",
    )
    .on_cluster()
    .file("race", "#!/bin/sh\nkubectl patch configmap map -p '{\"data\": {\"step\": \"z\"}}'\n");
    test.sh("kubectl create configmap map --from-literal step=a").succeeds();
    let _proxy = proxy(&test, "race");
    test.sh(THROUGH_PROXY).exits(2).recap_has("z -> a -> b");
    assert!(test.read("requests").contains("409 PATCH"));
}

#[test]
fn an_object_that_someone_else_creates_first_is_merged_into() {
    let test = Test::tasks("- k8s: {kind: ConfigMap, name: map, definition: {data: {ours: a}}}").on_cluster();
    test.write("race", "#!/bin/sh\nkubectl create configmap map --from-literal theirs=b\n");
    let _proxy = proxy(&test, "race");
    test.sh(THROUGH_PROXY).succeeds();
    test.sh("kubectl get configmap map -o jsonpath={.data}").prints(r#"{"ours":"a","theirs":"b"}"#);
}

#[test]
fn unchanged_objects_cost_one_list_and_no_write() {
    let maps: Vec<_> = (0..20).map(|n| config_map(&format!("map-{n}"), &json!({"a": "b"}))).collect();
    let test =
        Test::tasks("- k8s: {src: maps.json, apply: true}").on_cluster().file("maps.json", &json!(maps).to_string());
    test.run("play.yml").succeeds();
    let _proxy = proxy(&test, "");
    test.sh(THROUGH_PROXY).recap_has("changed=0");
    test.sh("grep configmaps requests | cut -d' ' -f2").prints("GET");
}

#[test]
fn a_wait_survives_a_dropped_and_an_expired_watch() {
    let test = with_gadget(Test::tasks(WAIT).on_cluster());
    let _proxy = proxy(&test, "drop");
    std::thread::scope(|scope| {
        scope.spawn(|| test.sh(THROUGH_PROXY).succeeds());
        wait_until("a third watch", || {
            test.exists("requests") && test.read("requests").matches("watch=true").count() == 3
        });
        make_ready(&test);
    });
}

#[test]
fn a_wait_survives_a_restart_of_the_server() {
    let plane = ControlPlane::start();
    let test = with_gadget(plane.admit(Test::tasks(WAIT)));
    std::thread::scope(|scope| {
        scope.spawn(|| test.sh("strictplay play.yml >output 2>&1; code=$?; cat output; exit $code").succeeds());
        wait_until("the watch", || {
            test.sh("kubectl get --raw /metrics | grep '^apiserver_longrunning.*gadgets.*scope=\"resource\"'").code
                == Some(0)
        });
        plane.run("-e state=stopped").succeeds();
        plane.run("").succeeds();
        make_ready(&test);
    });
}

#[test]
fn a_server_that_is_not_there_fails_the_task_in_bounded_time() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let test = Test::tasks(&format!(
        "- k8s_info: {{kind: Pod, host: '127.0.0.1:{port}', api_key: none, validate_certs: false}}"
    ));
    assert!(test.run("play.yml").exits(2).recap_has("Connection refused").elapsed.as_secs() < 30);
}

#[test]
fn a_command_in_a_pod_succeeds_only_if_its_status_says_so() {
    let test = Test::tasks(
        "
        - {k8s_exec: {namespace: '{{ ns }}', pod: solo, command: seq 100000}, register: long}
        - assert: {that: [long.rc == 0, long.stdout_lines | length == 100000]}
        - k8s_exec: {namespace: '{{ ns }}', pod: solo, command: \"sh -c 'echo no room >&2; {{ end }}'\"}",
    )
    .on_cluster();
    test.sh("until kubectl run solo --image app; do sleep 0.1; done").succeeds();
    let _proxy = proxy(&test, "");
    let run = |end: &str| test.sh(&format!("{THROUGH_PROXY} -e ns=$NS -e '{{end: {end}}}'"));
    run("exit 0").succeeds();
    run("exit 3").exits(2).recap_has("no room").recap_has("rc       3");
    run("kill -9 $$").exits(2).recap_has("outcome is unknown");
}
