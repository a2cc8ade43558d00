use serde_json::json;

use super::{StandIn, deployment, grant, set_status, with_gadget};
use crate::support::Test;

fn rollout(tasks: &str) -> Test {
    Test::tasks(tasks).on_cluster().file("app.json", &deployment(json!({})).to_string())
}

#[test]
fn a_run_goes_on_and_succeeds_once_its_objects_are_ready() {
    let test = rollout("- k8s: {src: app.json, wait_timeout: 60}\n- command: touch reached");
    let running = test.spawn("play.yml");
    test.wait_for("reached");
    let _kubelet = StandIn::start(&test, "kubelet app=app ready");
    running.wait().succeeds();
    test.sh("kubectl get deployment app -o jsonpath={.status.availableReplicas}").prints("1");
}

#[test]
fn a_run_fails_if_they_never_are_unless_they_are_exempt() {
    let test = rollout("- k8s: {src: app.json, wait_timeout: 2}\n- command: '{{ then | default(\"true\") }}'");
    test.run("play.yml").exits(2).recap_has("/app: 0 of 1 pods are available");
    test.run("play.yml --no-verify").succeeds();
    test.run("play.yml -e '{then: kubectl rollout pause deployment/app}'").succeeds().recap_has("it is paused");
    test.run("play.yml -e '{then: kubectl delete deployment/app}'").succeeds();
    test.edit("play.yml", "wait_timeout: 2}", "wait_timeout: 2}\n    ignore_errors: true");
    test.run("play.yml").succeeds();
}

#[test]
fn a_crash_loop_ends_the_wait_with_states_events_and_logs() {
    let mut object = deployment(json!({}));
    let test = Test::tasks("- k8s: {src: app.json, wait: true}").on_cluster();
    object["spec"]["template"]["spec"]["nodeName"] = test.sh("printf $NS").stdout.into();
    test.write("app.json", &object.to_string());
    let _logs = StandIn::start(&test, "kubelet-logs");
    test.wait_for("node-ready");
    let event = json!({
        "apiVersion": "v1", "kind": "Event", "metadata": {"name": "e"}, "type": "Warning", "reason": "Odd", "message": "seen",
        "involvedObject": {"kind": "Deployment", "name": "app", "namespace": test.sh("printf $NS").stdout},
    });
    test.sh(&format!("echo '{event}' | kubectl create -f -")).succeeds();
    let kubelet = StandIn::start(&test, "kubelet app=app crashing");
    let ran = test.run("play.yml").exits(2).recap_has("CrashLoopBackOff").recap_has("exit code 3");
    let ran = ran.recap_has("event Odd: seen").recap_has("log: cannot open the database").recap_has("previous=true");
    assert!(ran.elapsed.as_secs() < 60);

    // The old pod still crashes, and says nothing about the repair.
    drop(kubelet);
    test.edit("app.json", "\"image\":\"app\"", "\"image\":\"repaired\"");
    test.edit("play.yml", "wait: true", "wait: true, wait_timeout: 3");
    test.run("play.yml").exits(2).recap_has("timed out").never_says("CrashLoopBackOff");
}

#[test]
fn a_job_that_fails_after_the_last_task_fails_the_run_and_its_resumption() {
    let test = Test::tasks(
        "
        - k8s:
            api_version: batch/v1
            kind: Job
            name: migrate
            definition: {spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: app}]}}}}",
    )
    .on_cluster();
    let _kubelet = StandIn::start(&test, "kubelet job-name=migrate killed");
    test.run("play.yml").exits(2).recap_has("BackoffLimitExceeded").recap_has("OOMKilled");
    test.run("resume").exits(2).recap_has("migrate");
}

#[test]
fn what_cannot_be_judged_is_listed() {
    let test = Test::tasks(
        "
        - k8s: {api_version: example.test/v1, kind: Gadget, name: one, wait_timeout: 4}
        - k8s:
            definition:
              - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: late}, provisioner: none, volumeBindingMode: WaitForFirstConsumer}
              - {kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: late, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}",
    );
    with_gadget(test.on_cluster())
        .run("play.yml")
        .succeeds()
        .recap_has("no status to judge")
        .recap_has("first consumer");
}

#[test]
fn finding_nothing_is_a_failure() {
    let test = Test::tasks("- k8s_info: {kind: Pod, label_selectors: [app=absent], wait: true, wait_timeout: 1}");
    test.on_cluster().run("play.yml").exits(2).recap_has("app=absent: nothing was found");
}

#[test]
fn a_refused_request_ends_the_wait_unless_it_was_asked_for() {
    let task =
        "- k8s_wait: {api_version: example.test/v1, kind: Gadget, namespace: '{{ ns }}', condition: {type: Complete}}";
    let test = with_gadget(Test::tasks(task).on_cluster());
    let refused = json!({"type": "Complete", "status": "True", "reason": "UpdateProhibited", "message": "too far"});
    set_status(&test, "one", &json!({"conditions": [refused]}));
    test.run("play.yml -e ns=$NS").exits(2).recap_has("too far");
    test.edit("play.yml", "type: Complete", "type: Complete, reason: UpdateProhibited");
    test.run("play.yml -e ns=$NS").succeeds();
}

#[test]
fn own_conditions_are_judged_on_fresh_status_and_must_hold_for_a_while() {
    let test = with_gadget(
        Test::tasks(
            "
            - k8s_wait:
                api_version: example.test/v1
                kind: Gadget
                name: one
                namespace: \"{{ lookup('env', 'NS') }}\"
                ready_when: {all: [object.status.phase == 'Up', conditions.Synced.status == 'True']}
                abort_when: object.status.phase == 'Broken'
                stable_for: 1
                timeout: 2",
        )
        .on_cluster(),
    );
    test.run("play.yml").exits(2).recap_has("timed out");
    let synced = json!([{"type": "Synced", "status": "True"}]);
    set_status(&test, "one", &json!({"phase": "Up", "observedGeneration": 0, "conditions": synced}));
    test.run("play.yml").exits(2).recap_has("has not yet seen generation 1");
    set_status(&test, "one", &json!({"observedGeneration": 1}));
    assert!(test.run("play.yml").succeeds().elapsed.as_secs() >= 1);
    set_status(&test, "one", &json!({"phase": "Broken"}));
    test.run("play.yml").exits(2).recap_has("`abort_when` is true");
    test.edit("play.yml", "object.status.phase == 'Broken'", "objekt.status.phase == 'Broken'");
    test.run("play.yml").exits(2).recap_has("objekt").never_says("timed out");
}

#[test]
fn a_wait_needs_no_right_to_watch_or_to_read_events() {
    let test =
        rollout("- k8s: {src: app.json, wait: true, wait_timeout: '{{ seconds }}', impersonate_user: '{{ user }}'}");
    grant(&test, "get,create,patch", "deployments");
    test.run("play.yml -e user=$NS -e seconds=1").exits(2).recap_has("timed out").recap_has("the events of Deployment");
    let _kubelet = StandIn::start(&test, "kubelet app=app ready");
    test.run("play.yml -e user=$NS -e seconds=60").succeeds();
}
