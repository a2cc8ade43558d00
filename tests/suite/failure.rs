//! When a task has failed, and what that does to the run.

use crate::support::Test;

/// The exit code of a run whose one task prints `stderr`, exits with `rc` and has this `failed_when`.
fn exit_code(rc: i32, stderr: &str, failed_when: &str) -> i32 {
    let task = format!(
        "- shell: echo '{stderr}' >&2; exit {rc}\n  register: r\n  vars: {{text: '{{{{ r.stderr }}}}'}}\n  failed_when: {failed_when}"
    );
    Test::tasks(&task).run("play.yml").code.unwrap()
}

#[test]
fn a_failure_stands_unless_the_condition_names_it() {
    for (rc, stderr, failed_when, expected) in [
        (1, "is invalid", "false", 0),
        (1, "is invalid", "\"'error' in r.stderr\"", 2),
        (1, "is invalid", "\"'error' in r.stderr and r.rc != 0\"", 2),
        (1, "is invalid", "\"'error' in text and r.rc != 0\"", 2),
        (1, "is invalid", "{all: [\"r.stderr is search('error')\", r.rc != 0]}", 2),
        (1, "is invalid", "\"r.stderr.find('error') != -1 and r is failed\"", 2),
        (1, "is invalid", "r.stdout | length > 0", 2),
        (1, "is invalid", "\"(r.rc not in [0] and 'error' in r.stderr) | bool\"", 2),
        (1, "is invalid", "\"true if r.rc != 0 and 'error' in r.stderr else false\"", 2),
        (1, "is invalid", "\"r.rc != 0 and ['error'] | select('in', r.stderr) | list | length > 0\"", 2),
        (1, "is invalid", "\"r.rc != 0 and r.stderr_lines | intersect(['error']) | length > 0\"", 2),
        (1, "AlreadyExists", "\"(r.rc != 0 and 'Already' not in r.stderr) | bool\"", 0),
        (1, "", "\"r.rc in ['2', '3']\"", 1),
        (1, "", "\"'2' == r['rc']\"", 1),
        (1, "", "\"r.rc | string == '2'\"", 0),
        (1, "is invalid", "r.rc not in [0, 1]", 0),
        (2, "is invalid", "r.rc not in [0, 1]", 2),
        (1, "is invalid", "\"'error' in r.stderr or r['rc'] > 1\"", 0),
        (1, "AlreadyExists", "\"'AlreadyExists' not in r.stderr\"", 0),
        (1, "AlreadyExists", "\"not 'AlreadyExists' in r.stderr\"", 0),
        (1, "AlreadyExists", "{not: \"'AlreadyExists' in r.stderr\"}", 0),
        (1, "AlreadyExists", "\"r.stderr is not search('Already')\"", 0),
        (1, "AlreadyExists", "\"r.stderr.find('Already') == -1\"", 0),
        (1, "AlreadyExists", "\"('Already' in r.stderr) == false\"", 0),
        (1, "Forbidden", "\"r is failed and 'AlreadyExists' not in r.stderr\"", 2),
        (0, "deprecated", "{any: [r.rc != 0, \"'deprecated' in r.stderr\"]}", 2),
        (0, "", "{all: [r.absent is defined, r.absent == 1]}", 0),
        (127, "not found", "r.rc == 1", 2),
        (127, "not found", "r.rc not in [0, 127]", 0),
        (126, "denied", "false", 0),
        (137, "killed", "r.rc == 1", 2),
    ] {
        assert_eq!(
            exit_code(rc, stderr, failed_when),
            expected,
            "rc {rc}, stderr {stderr}, failed_when: {failed_when}"
        );
    }
}

#[test]
fn the_recap_has_the_cause_the_tree_and_the_way_on() {
    let test = Test::tasks("- include_tasks: apply.yml\n- command: touch reached").file(
        "apply.yml",
        r#"
        - name: Apply
          shell: echo noise; echo 'request above limit' >&2; exit 3
          register: r
          loop: [web]
          failed_when: {any: ["'error' in r.stderr", r.rc != 0]}
    "#,
    );
    let ran = test.run("play.yml").exits(2).recap_has("failed=1").recap_has("FAILED  Apply");
    let lines: Vec<String> =
        ran.recap().lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for line in [
        "at apply.yml:1",
        "from play.yml:4",
        "host localhost",
        "item web",
        "rc 3",
        "stderr request above limit",
        "false 'error' in r.stderr",
        "true r.rc != 0",
    ] {
        assert!(lines.iter().any(|shown| shown == line), "no line `{line}` in {lines:#?}");
    }
    assert!(lines.last().unwrap().starts_with("strictplay resume "));
    assert!(!test.exists("reached"));
}

#[test]
fn the_recap_falls_back_on_stdout_and_lists_what_was_let_pass() {
    let test = Test::tasks(
        "
        - {command: ls /ignored, ignore_errors: true}
        - {command: ls /excused, failed_when: false}
        - block: [{command: ls /rescued}]
          rescue: [{debug: {var: ansible_failed_result.rc}}]
        - shell: echo on-stdout; exit 1
    ",
    );
    let ran = test.run("play.yml").exits(2).recap_has("/ignored").recap_has("/excused").recap_has("/rescued");
    ran.recap_has("stdout   on-stdout").recap_has("rescued=1    ignored=1");
}

const THREE_HOSTS: &str = "-i a,b,c -c local play.yml";

fn on_three_hosts(play_keywords: &str, tasks: &str) -> Test {
    Test::playbook(&format!("- {{hosts: all, gather_facts: false, {play_keywords} tasks: {tasks}}}"))
}

const B_FAILS: &str =
    "[{shell: 'test {{ inventory_hostname }} != b'}, {shell: 'echo {{ inventory_hostname }} >> log', throttle: 1}]";

#[test]
fn one_hosts_failure_halts_all_unless_the_play_says_otherwise() {
    for (keywords, log) in [
        ("", ""),
        ("any_errors_fatal: false,", "a c"),
        ("max_fail_percentage: 50,", "a c"),
        ("max_fail_percentage: 30,", ""),
        ("strict: false,", "a c"),
        ("serial: 1,", "a"),
    ] {
        let test = on_three_hosts(keywords, B_FAILS);
        test.run(THREE_HOSTS).exits(2);
        assert_eq!(test.log(), log, "{keywords}");
    }
}

#[test]
fn identical_failures_are_shown_once() {
    let ran = on_three_hosts("", "[{command: ls /absent}]").run(THREE_HOSTS).exits(2).recap_has("a, b, c");
    assert_eq!(ran.recap().matches("No such file").count(), 1);
}

#[test]
fn always_runs_on_every_host_after_a_halt_and_a_rescue_halts_nothing() {
    let always = "[{shell: 'echo always-{{ inventory_hostname }} >> log', throttle: 1}]";
    let test = on_three_hosts("", &format!("[{{block: {B_FAILS}, always: {always}}}, {{command: touch reached}}]"));
    test.run(THREE_HOSTS).exits(2);
    assert_eq!((test.log().as_str(), test.exists("reached")), ("always-a always-b always-c", false));

    let test = on_three_hosts(
        "",
        &format!("[{{block: {B_FAILS}, rescue: [{{shell: echo rescue >> log}}]}}, {{block: {always}}}]"),
    );
    test.run(THREE_HOSTS).succeeds();
    assert_eq!(test.log(), "a c rescue always-a always-b always-c");
}

#[test]
fn a_rescue_that_the_tags_leave_empty_rescues_nothing() {
    Test::tasks("- {block: [{command: /bin/false, tags: x}], rescue: [{debug: }]}").run("play.yml -t x").exits(2);
}

#[test]
fn a_loop_stops_at_its_first_failure_unless_errors_are_ignored() {
    for (keyword, code, log) in [("", 2, "a b"), ("ignore_errors: true", 0, "a b c"), ("strict: false", 2, "a b c")] {
        let test = Test::tasks(&format!(
            "- shell: echo {{{{ item }}}} >> log && test {{{{ item }}}} != b\n  loop: [a, b, c]\n  {keyword}"
        ));
        test.run("play.yml").exits(code);
        assert_eq!(test.log(), log);
    }
}

#[test]
fn a_wrong_playbook_is_never_excused() {
    for task in [
        "command: echo {{ absent }}",
        "file: \"{{ {'path': 'x', 'stat': 'touch'} }}\"",
        "debug: msg={{ 1 | from_json | first }}",
    ] {
        for excuse in ["ignore_errors: true", "failed_when: false"] {
            Test::tasks(&format!("- {task}\n  {excuse}")).run("play.yml").exits(2).recap_has("play.yml:4");
        }
    }
    Test::tasks("- {command: 'echo {{ absent }}', ignore_errors: true, strict: false}")
        .run("play.yml")
        .succeeds()
        .recap_has("absent");
}

#[test]
fn text_is_not_taken_for_a_boolean() {
    let test = Test::tasks("- {command: touch wiped, when: wipe}\n- {debug: , when: wipe | bool}");
    test.run("play.yml -e wipe=no").exits(2).says("bool");
    assert!(!test.exists("wiped"));
    test.run("play.yml -e wipe=maybe").exits(2).says("maybe");
}

#[test]
fn waits_end_as_their_conditions_say() {
    let wait = |keywords: &str| {
        let test =
            Test::tasks(&format!("- {{shell: echo try >> log; wc -l < log, register: r, delay: 0, {keywords}}}"));
        (test.run("play.yml").code.unwrap(), test.log().split(' ').count())
    };
    assert_eq!(wait("until: r.stdout == '3'"), (0, 3));
    assert_eq!(wait("until: false, retries: 2"), (2, 3));
    assert_eq!(wait("until: false, retries: 0"), (2, 1));
    assert_eq!(wait("until: false, retries: 1, failed_when: r.rc > 0"), (2, 2));
    assert_eq!(wait("until: false, retries: 1, failed_when: false"), (0, 2));
    assert_eq!(wait("until: false, retries: 1, ignore_errors: true"), (0, 2));
    assert_eq!(wait("until: false, retries: 9, abort_when: {any: [r.stdout == '2']}"), (2, 2));
    assert_eq!(wait("until: false, retries: 2, args: {creates: log}"), (2, 3));
}

#[test]
fn a_block_is_retried_whole() {
    let test = Test::tasks(
        "- {retries: 2, delay: 0, block: [{shell: echo a >> log}, {shell: 'test $(wc -l < log) -ge {{ n }}'}]}",
    );
    test.run("play.yml -e n=3").succeeds();
    test.run("play.yml -e n=7").exits(2);
    assert_eq!(test.log(), "a a a a a a");
}

const LEAVES_A_CHILD: &str = "shell: echo so-far; sleep 60 & echo $! > next; mv next child; wait";

fn assert_child_is_gone(test: &Test) {
    crate::support::wait_until("the child to end", || !test.sh("ps -o stat= -p $(cat child)").stdout.contains('S'));
}

#[test]
fn a_timeout_ends_the_process_group_and_keeps_its_output() {
    let test = Test::tasks(&format!("- {LEAVES_A_CHILD}\n  timeout: 1"));
    test.run("play.yml").exits(2).recap_has("within 1 s").recap_has("stdout   so-far");
    assert_child_is_gone(&test);
}

#[test]
fn an_interrupt_ends_the_process_group_and_exits_130() {
    for signal in ["INT", "TERM"] {
        let test = Test::tasks(&format!("- {LEAVES_A_CHILD}\n  ignore_errors: true\n- command: touch reached"));
        let running = test.spawn("play.yml");
        test.wait_for("child");
        running.signal(signal);
        running.wait().exits(130).recap_has("INTERRUPTED").recap_has("strictplay resume");
        assert_child_is_gone(&test);
        assert!(!test.exists("reached"));
    }
}

#[test]
fn an_interrupt_ends_the_wait_for_a_playbook_that_never_comes() {
    let test = Test::new();
    test.sh("mkfifo play.yml").succeeds();
    let running = test.spawn("play.yml");
    let _silent_writer = std::fs::File::create(test.path("play.yml")).unwrap();
    running.signal("TERM");
    running.wait().exits(130);
}

#[test]
fn a_prompt_with_no_terminal_is_not_a_yes() {
    Test::tasks("- {pause: {prompt: Delete?}, ignore_errors: true}").run("play.yml").exits(2).recap_has("no terminal");
    let test = Test::playbook(
        "- {hosts: localhost, gather_facts: false, vars_prompt: [{name: size}], tasks: [{debug: var=size}]}",
    );
    test.run("play.yml").exits(1).says("-e size=VALUE");
    test.run("play.yml -e size=big").succeeds().says("big");
    test.sh("(sleep 1; echo typed) | script -qec 'strictplay play.yml' /dev/null")
        .succeeds()
        .says("\"size\": \"typed\"");
}

#[test]
fn owed_handlers_and_skipped_plays_are_listed() {
    let test = Test::playbook(
        "
        - {hosts: bastion, tasks: [{ping: }]}
        - hosts: localhost
          gather_facts: false
          tasks: [{command: /bin/true, notify: restart}, {command: /bin/false}]
          handlers: [{name: restart, command: touch restarted}]
    ",
    );
    test.run("play.yml").exits(2).recap_has("restart on localhost").recap_has("no host matches `bastion`");
    assert!(!test.exists("restarted"));
    test.run("play.yml --force-handlers").exits(2);
    assert!(test.exists("restarted"));
}

#[test]
fn one_changed_item_notifies_the_handlers_of_all() {
    let test = Test::playbook(
        "
        - hosts: localhost
          gather_facts: false
          tasks: [{debug: {}, loop: [a, b], changed_when: item == 'a', notify: '{{ item }}'}]
          handlers: [{name: a, shell: echo a >> log}, {name: b, shell: echo b >> log}]
    ",
    );
    test.run("play.yml").succeeds();
    assert_eq!(test.log(), "a b");
}

#[test]
fn a_long_flag_may_be_cut_short() {
    Test::tasks("- {debug: {var: x}, tags: t}").run("play.yml --tag t --extra-var x=given").succeeds().says("given");
}

#[test]
fn handlers_that_end_play_passes_over_are_listed() {
    let test = Test::playbook(
        "
        - hosts: localhost
          gather_facts: false
          tasks: [{command: 'true', notify: restart}, {meta: end_play}]
          handlers: [{name: restart, command: 'false'}]
    ",
    );
    test.run("play.yml").succeeds().recap_has("still owed").recap_has("restart on localhost");
}

#[test]
fn a_list_of_conditions_from_a_variable_does_not_pass_for_having_items() {
    let test = Test::tasks("- assert: {that: '{{ checks }}'}");
    test.run("play.yml -e '{checks: [true, \"{{ 1 == 1 }}\"]}'").succeeds();
    test.run("play.yml -e '{checks: [true, \"{{ 1 == 2 }}\"]}'").exits(2);
    test.run("play.yml -e '{checks: [1 == 2]}'").exits(2).says("neither true nor false");
}
