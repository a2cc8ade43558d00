//! The metrics installer, in both of its forms, on a real control plane.

use crate::support::{ControlPlane, Test};

const OBJECTS: &str = "kubectl get deployments,services,configmaps,serviceaccounts -o json \
    | python3 -c 'import json, sys; print([(o[\"kind\"], o[\"metadata\"][\"name\"], o.get(\"data\"), o.get(\"spec\", {}).get(\"template\", {}).get(\"spec\")) \
    for o in json.load(sys.stdin)[\"items\"]])' | sed s/$NS/NS/g";

fn installer() -> Test {
    let test = Test::new().on_cluster();
    test.sh("cp -r $REPOSITORY/playbooks/inventory . && sed -i \"s/^metrics_namespace=.*/metrics_namespace=$NS\\nmetrics_work_dir=${PWD//\\//\\\\/}work/\" inventory/hosts.ini").succeeds();
    test
}

fn installs_fails_and_resumes(playbook: &str) {
    let run = format!("-i inventory $REPOSITORY/playbooks/{playbook}");
    let clean = installer();
    clean.run(&run).succeeds();
    clean.run(&run).succeeds().recap_has("changed=0 ");

    let test = installer();
    test.edit("inventory/hosts.ini", "requests_memory=512Mi", "requests_memory=4Gi");
    test.run(&run).exits(2).recap_has("must be less than or equal to memory limit").never_says("dashboard");
    test.sh("kubectl get deployments -o name").prints("");
    test.edit("inventory/hosts.ini", "requests_memory=4Gi", "requests_memory=512Mi");
    let resumed = test.run("resume").succeeds().says("Starting at \"metrics : Render the collector manifest\"");
    resumed.never_says("the config manifest").never_says("the access manifest");
    assert_eq!(test.sh(OBJECTS).succeeds().says("dashboard").stdout, clean.sh(OBJECTS).stdout);
}

#[test]
fn with_modules() {
    installs_fails_and_resumes("metrics.yml");
}

#[test]
fn with_commands() {
    installs_fails_and_resumes("metrics-commands.yml");
}

#[test]
fn starting_the_control_plane_again_changes_nothing() {
    ControlPlane::shared().run("").succeeds().recap_has("changed=0 ");
}

#[test]
fn with_no_way_to_install_the_programs_it_says_what_is_missing() {
    let test = Test::new().env("XDG_CACHE_HOME", "/nonexistent");
    let script = "mkdir bin; ln -s $(command -v strictplay sh cat) bin; PATH=$PWD/bin strictplay $REPOSITORY/playbooks/local-cluster.yml";
    test.sh(script).exits(2).recap_has("not on PATH: etcd, kube-apiserver").recap_has("install micromamba");
}
