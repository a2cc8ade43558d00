//! These use whichever Helm is on `PATH`.

use serde_json::json;

use super::{StandIn, deployment};
use crate::support::{REPOSITORY, Test};

const RELEASE: &str = "- helm: {name: web, chart_ref: ./chart, namespace: \"{{ lookup('env', 'NS') }}\"";

fn with_chart(tasks: &str) -> Test {
    Test::tasks(tasks).on_cluster().file("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}").file(
        "chart/templates/service.yaml",
        "
        apiVersion: v1
        kind: Service
        metadata: {name: web, annotations: {drawn: x{{ randAlphaNum 8 }}}}
        spec: {ports: [{port: {{ .Values.port | default 80 }}}]}",
    )
}

#[test]
fn a_release_is_unchanged_only_if_deployed_with_the_same_chart_and_values() {
    let test = with_chart(&format!("{RELEASE}, values: {{port: '{{{{ port | int }}}}'}}}}"));
    for _ in 0..2 {
        test.run("play.yml -e port=99999").exits(2).recap_has("must be between 1 and 65535");
    }
    test.run("play.yml -e port=80").succeeds().recap_has("changed=1");
    test.run("play.yml -e port=80").succeeds().recap_has("changed=0");
    test.run("play.yml -e port=81 --check --diff").recap_has("changed=1").says("port: 81");
    test.run("play.yml -e port=80").recap_has("changed=0");
    test.edit("chart/templates/service.yaml", "drawn", "edited");
    test.run("play.yml -e port=80").succeeds().recap_has("changed=1");
}

#[test]
fn its_objects_are_verified() {
    let test = with_chart(&format!("{RELEASE}, timeout: 60s}}"))
        .file("chart/templates/app.json", &deployment(json!({})).to_string());
    let _kubelet = StandIn::start(&test, "kubelet app=app crashing");
    test.run("play.yml").exits(2).recap_has("CrashLoopBackOff");
    test.run("play.yml").exits(2).recap_has("changed=0");
}

#[test]
fn a_stuck_release_is_recovered_only_on_request() {
    let test = with_chart(&format!("{RELEASE}, wait: false, recover_pending: '{{{{ recovers }}}}'}}"));
    test.write("chart/templates/app.json", &deployment(json!({})).to_string());
    test.sh("helm install web ./chart --wait >/dev/null 2>&1 & until kubectl get deployment app; do sleep 0.1; done; kill -9 $!");
    test.run("play.yml -e recovers=false")
        .exits(2)
        .recap_has("has been pending-install for")
        .recap_has("helm uninstall web");
    test.run("play.yml -e recovers=true").succeeds();
    test.sh("helm status web").says("STATUS: deployed");
}

#[test]
fn flags_suit_the_version_and_values_stay_out_of_them() {
    let test = with_chart(
        r#"
        - helm:
            name: web
            chart_ref: ./chart
            namespace: "{{ ns }}"
            binary_path: ./spy
            atomic: true
            force: true
            values: {db: {password: first-password}}
            set_values: [{value: 'port=81,a\.b[1]=x\,y,list={1,true}'}, {value: 'text=1', value_type: string}, {value: 'map={"a": [1]}', value_type: json}]
          loop: [install, upgrade]
        - {helm_info: {name: web, namespace: "{{ ns }}"}, register: info}
        - debug: {var: info.status.release_values}
        - assert:
            that:
              - info.status.revision == '2' and info.status.chart == 'web-1.0.0' and info.status.manifest[0].spec.ports[0].port == 81
              - info.status['values']['a.b'] == [none, 'x,y'] and info.status['values'].list == [1, true]
              - info.status['values'].text == '1' and info.status['values'].map.a == [1]
        - {helm: {name: web, namespace: "{{ ns }}", state: absent}, loop: [1, 2], register: gone}
        - assert: {that: "gone.results | map(attribute='changed') == [true, false]"}"#,
    )
    .file("spy", "#!/bin/sh\necho \"$@\" >>log\nexec helm \"$@\"\n");
    test.run("play.yml -e ns=$NS").succeeds().never_says("first-password");
    assert!(test.log().contains("upgrade") && !test.log().contains("first-password") && !test.log().contains("port"));
}

#[test]
fn a_chart_is_rendered_from_a_repository() {
    let test = with_chart(
        r#"
        - {helm_repository: {name: own, url: "http://127.0.0.1:{{ port }}"}, loop: [1, 2], register: added}
        - {helm_template: {chart_ref: own/web, values: {port: 82}, update_repo_cache: true}, register: rendered}
        - {helm_repository: {name: own, state: absent}, register: removed}
        - assert:
            that: ["added.results | map(attribute='changed') == [true, false]", "'port: 82' in rendered.stdout", removed is changed]"#,
    );
    let test = test.env("HELM_CONFIG_HOME", "config").env("HELM_CACHE_HOME", "cache");
    test.sh(r#"
        helm package chart && helm repo index .
        python3 -u -m http.server --bind 127.0.0.1 0 >served 2>&1 & trap "kill $!" EXIT
        until port=$(grep -om1 'port [0-9]*' served); do sleep 0.1; done
        strictplay play.yml -e port=${port#port }"#)
        .succeeds();
}

#[test]
fn a_chart_may_bring_its_own_namespace_and_crds() {
    let test =
        with_chart("- helm: {name: web, chart_ref: chart, namespace: '{{ ns }}', create_namespace: true, wait: false}");
    let definition =
        std::fs::read_to_string(format!("{REPOSITORY}/examples/incidents/files/machine-set-crd.yml")).unwrap();
    test.write("chart/crds/crd.yaml", &definition.replace("example.test", "chart.test"));
    test.write("chart/templates/pool.yaml", "apiVersion: chart.test/v1\nkind: MachineSet\nmetadata: {name: pool}\n");
    test.run("play.yml -e ns=$NS-new --check").succeeds().recap_has("changed=1");
    test.run("play.yml -e ns=$NS-new").succeeds().recap_has("changed=1");
    test.run("play.yml -e ns=$NS-new").succeeds().recap_has("changed=0");
}

#[test]
fn a_workload_that_the_cluster_has_lost_is_a_failure() {
    let mut idle = deployment(json!({}));
    idle["spec"]["replicas"] = 0.into();
    let test = with_chart(&format!("{RELEASE}, force: '{{{{ forces | default(false) }}}}'}}"));
    test.write("chart/templates/app.json", &idle.to_string());
    test.run("play.yml").succeeds();
    test.sh("kubectl delete service web").succeeds();
    test.run("play.yml").succeeds().recap_has("/web is in release web, but not in the cluster");
    test.sh("kubectl delete deployment app").succeeds();
    test.run("play.yml").exits(2).recap_has("/app is in release web, but not in the cluster");
    test.run("play.yml -e forces=true").succeeds().never_says("not in the cluster");
}
