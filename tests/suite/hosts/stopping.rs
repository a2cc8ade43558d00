use super::nodes::{LOGIN, Nodes};

#[test]
fn a_failure_halts_every_host_and_resume_repeats_nothing() {
    let tasks = "
        - shell: echo before >>{{ here }}/log
        - shell: test $(hostname) != node2 || ls {{ here }}/repair
        - shell: echo after >>{{ here }}/log
    ";
    let nodes = Nodes::play(&[], tasks);
    nodes.run("play.yml").exits(2).recap_has("node2").recap_has("No such file");
    assert_eq!(nodes.test.log(), "before before before");
    nodes.test.write("repair", "");
    nodes.test.run("resume").succeeds();
    assert_eq!(nodes.test.log(), "before before before after after after");
}

#[test]
fn output_is_live_and_ctrl_c_or_a_timeout_ends_the_remote_processes() {
    let tasks = "
        - shell: echo working on it; sleep 600 & wait
          timeout: '{{ limit }}'
          become: true
    ";
    let nodes = Nodes::play(&[], tasks);
    let running = nodes.test.spawn(&format!("{LOGIN} play.yml -l node1 -e limit=0 --stream >output"));
    crate::support::wait_until("live output", || {
        nodes.test.exists("output") && nodes.test.read("output").contains("working on it")
    });
    running.signal("INT");
    running.wait().exits(130);
    nodes.sh(1, "pgrep -x sleep").exits(1);
    nodes.run("play.yml -l node1 -e limit=2").exits(2).recap_has("within 2 s");
    nodes.sh(1, "pgrep -x sleep").exits(1);
}
