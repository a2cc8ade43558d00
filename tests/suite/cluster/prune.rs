use serde_json::{Value, json};

use super::config_map;
use crate::support::{Ran, Test};

fn apply(test: &Test, objects: &[Value], arguments: &str) -> Ran {
    test.write("set.json", &json!(objects).to_string());
    test.run(&format!("play.yml {arguments}"))
}

#[test]
fn only_what_was_applied_under_the_name_is_deleted() {
    let test = Test::tasks("- k8s: {src: set.json, prune: '{{ set | default(\"app\") }}'}").on_cluster();
    let maps = ["kept", "dropped", "remade", "moved"].map(|name| config_map(name, &json!({})));
    apply(&test, &maps, "").succeeds();
    apply(&test, &maps[3..], "-e set=other").succeeds();
    let copies = "kubectl get cm remade -o json >copy && kubectl delete cm remade && kubectl create -f copy";
    test.sh(&format!("{copies} && sed s/remade/foreign/ copy | kubectl create -f -")).succeeds();
    apply(&test, &[], "").exits(2).recap_has("empty set");
    apply(&test, &maps[..1], "--check").recap_has("changed=1");
    test.sh("kubectl get configmap dropped").succeeds();
    apply(&test, &maps[..1], "").recap_has("changed=1");
    test.sh("kubectl get configmaps").never_says("dropped").says("kept").says("remade").says("moved").says("foreign");
    apply(&test, &maps[..1], "").recap_has("changed=0");
}

#[test]
fn a_namespace_is_not_pruned_while_it_holds_something_foreign() {
    let test = Test::tasks("- k8s: {src: set.json, prune: app}").on_cluster();
    let name = format!("{}-own", test.sh("printf $NS").stdout);
    let objects = [config_map("kept", &json!({})), json!({"kind": "Namespace", "metadata": {"name": name}})];
    apply(&test, &objects, "").succeeds();
    test.sh("kubectl -n $NS-own create configmap foreign").succeeds();
    apply(&test, &objects[..1], "").succeeds().recap_has("changed=0").recap_has("foreign would go with it");
    test.sh("kubectl -n $NS-own delete configmap foreign").succeeds();
    apply(&test, &objects[..1], "").recap_has("changed=1");
}

#[test]
fn a_filtered_set_is_refused() {
    let test = Test::tasks("- k8s: {kind: ConfigMap, name: one, prune: set, label_selectors: [a=b]}");
    test.run("play.yml").exits(2).recap_has("cannot go with `label_selectors`");
}
