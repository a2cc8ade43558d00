use super::StandIn;
use super::flux::with_release;
use crate::support::{Ran, Test};

fn run(test: &Test, example: &str) -> Ran {
    test.run(&format!("\"$REPOSITORY\"/examples/incidents/{example}"))
}

#[test]
fn rejected_apply() {
    let test = Test::new().on_cluster();
    run(&test, "1-rejected-apply.yml").exits(2).recap_has("must be less than or equal to memory limit");
    test.run("resume -e request=512Mi").succeeds();
    test.sh("kubectl get rc collector").succeeds();
}

#[test]
fn stale_helm_release() {
    let test = with_release(Test::new());
    let _flux = StandIn::start(&test, "flux new");
    run(&test, "2-stale-helm-release.yml").exits(2).recap_has("must be less than or equal to cpu limit");
    run(&test, "2-stale-helm-release.yml -e cpu=1").succeeds();
}

#[test]
fn prohibited_transition() {
    let test = Test::new().on_cluster();
    run(&test, "3-prohibited-transition.yml").exits(2).recap_has("Default -> Medium -> Low");
    test.sh("kubectl get configmap node-settings").exits(1);
    run(&test, r#"3-prohibited-transition.yml -e '{"steps": ["Medium", "Low"]}'"#).succeeds();
    run(&test, "3-prohibited-transition.yml").succeeds().recap_has("changed=0");
}

#[test]
fn dropped_limit() {
    let test = Test::new().on_cluster();
    run(&test, "4-dropped-limit.yml -e merge=true").exits(2).recap_has("the limit is still in the cluster");
    run(&test, "4-dropped-limit.yml").succeeds();
}

#[test]
fn embedded_metadata() {
    let test = Test::new().on_cluster();
    run(&test, "5-embedded-metadata.yml").exits(2).recap_has("spec.template.spec.metadata.labels: must be a map");
    test.sh("kubectl get machinesets.example.test -o name").prints("");
    run(&test, r#"5-embedded-metadata.yml -e '{"labels": {"ssd": "true"}}'"#).succeeds();
}
