//! Watching a run, and its reports.

use crate::support::Test;

const HOSTILE: &str = "<script>document.title='owned'</script><b>&amp;]]>";

/// A failing run whose names, output and diff are all markup and escape sequences.
fn reported() -> Test {
    let test = Test::playbook(r#"
        - hosts: all
          gather_facts: false
          tasks:
            - {set_fact: {token: hunter2-hunter2}, no_log: true}
            - name: "Write {{ lookup('file', 'hostile') }}"
              copy: {content: "{{ lookup('file', 'hostile') }} {{ token }}\n", dest: "./{{ inventory_hostname }}"}
            - {name: Probe, command: ls /ignored, ignore_errors: true}
            - {name: Not now, ping: , when: false}
            - name: Apply
              shell: cat hostile >&2; printf '\033]0;title\007\033[2J\000\377\357\277\277 {{ token }}' >&2; test {{ inventory_hostname }} = a
    "#).file("hostile", HOSTILE);
    let ran = test.run("-i a,b -c local play.yml --diff --json run.json --junit run.xml --html run.html").exits(2);
    ran.never_says("\x1b").never_says("\x07").says("\\e[2J");
    test.sh("grep -l hunter2 run.json run.xml run.html").exits(1);
    test
}

#[test]
fn json_lines_fit_their_schema() {
    let test = reported();
    let check = "import json, jsonschema; schema = json.load(open('schema'))
for line in open('run.json'): jsonschema.validate(event := json.loads(line), schema); print(event['version'], event['event'], event.get('exit', ''))";
    test.write("check", check);
    test.sh("strictplay schema events > schema; python3 check")
        .succeeds()
        .says("1 run_started")
        .says("1 result")
        .says("1 run_finished failed");
    test.sh("strictplay show --json - 2>/dev/null | cmp - run.json").succeeds();
}

#[test]
fn junit_is_well_formed_and_has_the_failure() {
    let test = reported();
    test.sh("xmllint --xpath 'concat(count(//testcase), \" \", count(//failure), \" \", count(//skipped))' run.xml")
        .prints("10 1 2");
    test.sh("xmllint --xpath 'string(//testcase[@name=\"[b] Apply\"]/failure)' run.xml").says(HOSTILE);
    test.sh("strictplay show --junit again.xml; cmp run.xml again.xml").succeeds();
}

#[test]
fn a_run_that_fails_outside_any_task_is_not_green_in_junit() {
    let test = Test::playbook("- {hosts: nobody, tasks: [{ping: }]}");
    test.run("play.yml --junit run.xml").exits(1);
    test.sh("xmllint --xpath 'string(//error/@message)' run.xml").says("no task ran");
    test.run("absent.yml --junit run.xml --json run.json").exits(1);
    test.sh("xmllint --xpath 'string(//error/@message)' run.xml; tail -n 1 run.json")
        .says("no playbook")
        .says("refused");
}

#[test]
fn the_html_page_shows_text_as_text_and_can_be_searched() {
    let test = reported();
    let browser = "chromium --headless --no-sandbox --disable-gpu --user-data-dir=profile --host-resolver-rules='MAP * ~NOTFOUND' --dump-dom";
    let page = test
        .sh(&format!("{browser} \"file://$PWD/run.html#search=/ignored\""))
        .succeeds()
        .says("<title>failed: play.yml</title>");
    let page = page.says("1 of 5 tasks").says("<ins>+&lt;script&gt;").never_says("<b>").never_says("src=").stdout;
    let places = ["Failures</h2>", "Timeline</h2>", "Tasks</h2>"].map(|heading| page.find(heading).unwrap());
    assert!(places.is_sorted());
    test.sh("strictplay show --html again.html; cmp run.html again.html").succeeds();
}

const TALKS_THEN_RETRIES: &str = "
    - {name: Install, shell: 'echo pulling images for a very long time; sleep 1'}
    - {name: Wait, command: /bin/false, retries: 1, delay: 1, ignore_errors: true}
";

#[test]
fn a_terminal_gets_a_live_view_that_fits() {
    let test = Test::tasks(TALKS_THEN_RETRIES).env("TERM", "xterm");
    let on_terminal =
        |setup: &str| test.sh(&format!("script -qec '{setup}; strictplay play.yml' /dev/null")).succeeds();
    on_terminal("stty cols 100 rows 24")
        .says("0/1 hosts done | Install")
        .says("[localhost] pulling images for")
        .says("retrying, 1 left")
        .says("\x1b[33m");
    on_terminal("stty cols 24 rows 24; export NO_COLOR=1")
        .says("  [localhost] pulling i\r")
        .says("\x1b[J")
        .never_says("\x1b[3")
        .never_says("\x1b[0m");
}

#[test]
fn a_pipe_gets_plain_lines_and_output_on_request() {
    let test = Test::tasks(TALKS_THEN_RETRIES);
    test.run("play.yml").succeeds().never_says("\x1b").never_says("pulling").says("retrying: [localhost] (1 left)");
    test.run("play.yml --stream").succeeds().says("[localhost] pulling images");
}

#[test]
fn a_long_silent_task_has_a_heartbeat() {
    Test::tasks("- {name: Slow, command: sleep 12}")
        .run("play.yml")
        .succeeds()
        .says("s: Slow on localhost")
        .recap_has("Slowest tasks");
}

#[test]
fn a_closed_pipe_does_not_stop_the_run() {
    let test = Test::tasks("- command: sleep 0.3\n- {debug: , loop: '{{ range(3000) }}'}\n- command: touch reached");
    test.sh("set -o pipefail; strictplay play.yml | true").succeeds().never_says("panic");
    assert!(test.exists("reached"));
}

#[test]
fn a_report_that_cannot_be_written_is_refused_before_the_run() {
    let test = Test::tasks("- command: touch ran");
    test.run("play.yml --html absent/run.html").exits(1).says("absent/run.html");
    assert!(!test.exists("ran"));
    test.run("play.yml --junit /dev/full").exits(2).says("No space left");
}
