use super::nodes::Nodes;
use crate::support::Test;

#[test]
fn jobs_are_collected_with_the_shell_rule_and_their_time_limit() {
    let nodes = Nodes::start(Test::new().file("job.sh", "#!/bin/sh\nsleep 0.2; cat \"$0\" >/dev/null && echo \"$1\""));
    nodes.test.write("play.yml", include_str!("plays/jobs.yml"));
    for way in ["", "-b --become-user ann", "-c local"] {
        nodes.run(&format!("play.yml -l node1 {way}")).succeeds().never_says("uncollected");
    }
}

#[test]
fn an_uncollected_job_fails_the_run_or_outlives_it() {
    let tasks = "
        - {shell: '{{ script }}', async: 60, poll: 0, register: job, args: {chdir: '{{ here }}'}}
        - wait_for: {path: '{{ job.results_file | dirname }}/status', search_regex: '.', sleep: 0}
          when: \"'ls' in script\"
    ";
    let nodes = Nodes::play(&[], tasks);
    nodes.run("play.yml -l node1 -e 'script=\"ls /no/image | cat\"'").exits(2).recap_has("No such file");
    nodes
        .run("play.yml -l node1 -e 'script=\"until [ -e go ]; do sleep 0.1; done; touch went\"'")
        .succeeds()
        .recap_has("still running");
    nodes.test.write("go", "");
    nodes.test.wait_for("went");
}

#[test]
fn a_job_that_restarts_the_host_outlives_a_token_time_limit() {
    let test = Test::tasks("- {shell: sleep 2 && sh ./reboot, async: 1, poll: 0}").file("reboot", "touch restarted");
    test.run("play.yml").succeeds();
    test.wait_for("restarted");
}
