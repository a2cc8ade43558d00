//! Going on from a failed task.

use crate::support::Test;

const UNTIL_FIXED: &str = "- command: test -e fixed";

/// Runs the playbook to its failure, and takes the cause away.
fn failed(test: Test, arguments: &str) -> Test {
    test.run(&format!("play.yml {arguments}")).exits(2).recap_has("strictplay resume");
    test.write("fixed", "");
    test
}

#[test]
fn results_facts_hosts_and_handlers_are_restored() {
    let test = failed(
        Test::playbook(
            "
        - hosts: localhost
          tasks:
            - {shell: echo init >> log; echo node, register: init}
            - add_host: {name: '{{ init.stdout }}', groups: new, ansible_connection: local, color: red}
        - hosts: new
          gather_facts: false
          tasks:
            - {copy: {content: a, dest: ./conf}, notify: restart}
            - command: test -e fixed
            - shell: echo {{ color }} {{ hostvars.localhost.ansible_system }} >> log
          handlers: [{name: restart, shell: echo restart >> log}]
    ",
        ),
        "",
    );
    test.run("resume").succeeds().says("4 tasks restored").says("play.yml:9) on node: it failed");
    assert_eq!(test.log(), "init red Linux restart");
    test.run("resume").exits(1).says("no unfinished run");
}

#[test]
fn it_starts_at_the_first_task_that_differs_and_says_why() {
    let tasks = format!(
        "- shell: echo init >> log\n- copy: {{content: '{{{{ size }}}}', dest: ./a}}\n- template: {{src: t.j2, dest: ./b}}\n- copy: {{src: f, dest: ./c}}\n{UNTIL_FIXED}"
    );
    let test = failed(Test::tasks(&tasks).file("t.j2", "{{ color }}").file("f", "one"), "-e size=1 -e color=red");
    test.run("resume --dry-run -e size=2").succeeds().says("play.yml:5").says("`content` changed from `1` to `2`");
    test.run("resume --dry-run -e color=blue").succeeds().says("play.yml:6").says("t.j2 now renders differently");
    test.write("f", "two");
    test.run("resume").succeeds().says("play.yml:7").says("content of f changed");
    assert_eq!([test.log(), test.read("b"), test.read("c")], ["init", "red", "two"]);
}

#[test]
fn moves_comments_and_names_are_no_difference() {
    let test = failed(
        Test::tasks(&format!(
            "- {{name: Old, shell: echo init >> log}}\n- debug: msg=a\n- shell: echo two >> log\n{UNTIL_FIXED}"
        )),
        "",
    );
    test.edit(
        "play.yml",
        "- {name: Old, shell: echo init >> log}",
        "# Now in its own file.\n  - import_tasks: init.yml",
    );
    test.edit("play.yml", "msg=a", "msg=b");
    test.write("init.yml", "- {name: New, ansible.builtin.shell: {cmd: \"echo {{ 'init' }} >> log\"}}");
    test.run("resume").succeeds();
    assert_eq!(test.log(), "init two");
}

#[test]
fn files_that_the_run_changed_or_removed_are_no_difference() {
    let test = Test::tasks(&format!(
        "
        - shell: echo {{{{ lookup('file', 'counter') }}}} {{{{ lookup('file', 'token') }}}} >> log
        - copy: {{src: counter, dest: ./copied}}
        - shell: echo 2 > counter; rm token; echo changed >> log
        {UNTIL_FIXED}
    "
    ));
    let test = failed(test.file("counter", "1").file("token", "abc"), "");
    test.run("resume").succeeds().says("3 tasks restored");
    assert_eq!(test.log(), "1 abc changed");
}

#[test]
fn a_template_that_was_edited_during_the_run_is_a_difference() {
    let test = Test::tasks("- template: {src: t.j2, dest: ./out}\n- shell: touch waiting; until [ -e edited ]; do sleep 0.05; done; grep new out").file("t.j2", "old");
    let running = test.spawn("play.yml");
    test.wait_for("waiting");
    test.write("t.j2", "new");
    test.write("edited", "");
    running.wait().exits(2);
    test.run("resume").succeeds();
}

fn with_a_command_after_the_difference() -> Test {
    failed(
        Test::tasks(&format!(
            "
        - copy: {{content: '{{{{ size }}}}', dest: ./size}}
        - {{name: Initialise, shell: echo init >> log}}
        - {{shell: echo probe >> log, changed_when: false}}
        - shell: echo size{{{{ size }}}} >> log
        {UNTIL_FIXED}
    "
        )),
        "-e size=1",
    )
}

#[test]
fn a_finished_command_is_not_repeated_unasked() {
    for (flag, log) in
        [("--yes", "init probe size1 init probe size2"), ("--only-changed", "init probe size1 probe size2")]
    {
        let test = with_a_command_after_the_difference();
        test.run("resume -e size=2")
            .exits(1)
            .says("1 finished, unchanged task")
            .says("Initialise")
            .says("--only-changed");
        assert_eq!(test.read("size"), "1");
        test.run(&format!("resume -e size=2 {flag}")).succeeds();
        assert_eq!(test.log(), log);
    }
}

#[test]
fn on_a_terminal_it_asks() {
    let test = with_a_command_after_the_difference();
    test.sh("(sleep 1; echo k) | script -qec 'strictplay resume -e size=2' /dev/null")
        .succeeds()
        .says("keep their results (k)");
    assert_eq!(test.log(), "init probe size1 probe size2");
}

#[test]
fn from_starts_earlier() {
    let test = with_a_command_after_the_difference();
    test.run("resume --from Initalise").exits(1).says("did you mean `Initialise`");
    test.run("resume --from Initialise --yes").succeeds().says("--from names it");
    assert_eq!(test.log(), "init probe size1 init probe size1");
}

#[test]
fn a_failed_command_does_not_pass_for_an_identical_finished_one() {
    let test = Test::tasks("- ping:\n- shell: test ! -e broken\n- command: touch broken\n- shell: test ! -e broken");
    test.run("play.yml").exits(2);
    test.edit("play.yml", "  - ping:\n  - shell: test ! -e broken\n", "  - ping:\n");
    test.run("resume").exits(2);
}

#[test]
fn a_handler_is_still_owed_when_its_task_runs_again_unchanged() {
    let playbook = "
        - hosts: localhost
          gather_facts: false
          tasks:
            - copy: {content: '{{ size }}', dest: ./size}
            - {copy: {content: a, dest: ./conf}, notify: restart}
            - command: test -e fixed
          handlers: [{name: restart, shell: echo restart >> log}]
    ";
    let test = failed(Test::playbook(playbook), "-e size=1");
    test.run("resume -e size=2").succeeds();
    assert_eq!(test.log(), "restart");

    let test = failed(Test::playbook(playbook), "-e size=1");
    let run = test.sh("ls $STRICTPLAY_STATE_DIR/runs").stdout;
    test.run("play.yml -e size=1 --check").succeeds();
    test.run("play.yml -e size=1").succeeds().says("still owes handlers");
    test.run("play.yml -e size=1").succeeds();
    assert_eq!(test.log(), "restart");
    test.run(&format!("resume {run}")).exits(1).says("has since done the same work");
}

#[test]
fn drawn_values_and_unset_variables_keep_their_values() {
    let test = Test::tasks(&format!("
        - set_fact:
            drawn: \"{{{{ [999999999 | random, now().timestamp(), lookup('password', '/dev/null'), lookup('pipe', 'date +%N')] | join }}}}\"
        - shell: echo {{{{ drawn | quote }}}} {{{{ lookup('env', 'REGION') }}}} > first
        {UNTIL_FIXED}
        - shell: echo {{{{ drawn | quote }}}} {{{{ lookup('env', 'REGION') }}}} > second
    "));
    test.sh("REGION=east strictplay play.yml").exits(2);
    test.run("resume").exits(2);
    test.write("fixed", "");
    test.run("resume").succeeds();
    assert_eq!(test.read("first"), test.read("second"));
    assert!(test.read("second").ends_with(" east\n"));
}

#[test]
fn the_failed_task_looks_at_the_world_afresh() {
    let test = failed(Test::tasks("- assert: {that: \"'fixed' is exists\"}"), "");
    test.run("resume").succeeds();
}

#[test]
fn a_block_that_cleaned_up_starts_again() {
    let test = failed(
        Test::tasks(
            "
        - shell: echo init >> log
        - block: [{command: mkdir scratch}, {command: test -e fixed}, {command: touch scratch/used}]
          always: [{shell: rm -r scratch; echo cleaned >> log}]
    ",
        ),
        "",
    );
    test.run("resume").exits(1).says("the block starts again");
    test.run("resume --yes").succeeds();
    assert_eq!(test.log(), "init cleaned cleaned");
}

#[test]
fn a_killed_task_runs_again_but_not_beside_its_old_process() {
    let test = Test::tasks(
        "- shell: touch half; echo try >> log; until [ -e go ]; do sleep 0.05; done\n  args: {creates: half}",
    );
    let running = test.spawn("play.yml");
    test.wait_for("log");
    test.run("resume").exits(1).says("in use");
    test.run("runs").says("running");
    running.signal("KILL");
    running.wait();
    test.run("resume").exits(1).says("still running");
    test.run("show").succeeds().recap_has("unknown outcome");
    test.write("go", "");
    crate::support::wait_until("the old process to end", || test.run("resume --dry-run").code == Some(0));
    test.run("resume").succeeds().says("outcome is unknown");
    assert_eq!(test.log(), "try try");
}

#[test]
fn one_flag_resumes_or_starts_afresh() {
    let test = failed(Test::tasks(&format!("- shell: echo init >> log\n{UNTIL_FIXED}")), "--resume");
    test.run("play.yml --resume").succeeds().says("Resuming run");
    assert_eq!(test.log(), "init");
    test.run("play.yml --resume").succeeds();
    assert_eq!(test.log(), "init init");
}

#[test]
fn the_printed_command_works_from_any_folder() {
    let test = Test::tasks(&format!("- shell: echo init >> log\n{UNTIL_FIXED}")).file("elsewhere/file", "");
    let command = test.run("play.yml").exits(2).stdout.lines().last().unwrap().to_owned();
    test.write("fixed", "");
    test.sh("cd elsewhere; strictplay resume").exits(1);
    test.sh(&format!("cd elsewhere; {command}")).succeeds();
    assert_eq!(test.log(), "init");
}

#[test]
fn start_at_task_enters_includes_and_points_to_resume() {
    let test = Test::tasks("- {shell: echo init >> log, register: init}\n- include_tasks: inner.yml").file(
        "inner.yml",
        "- shell: echo one >> log\n- {name: Second, shell: echo two >> log}\n- debug: msg={{ init.rc }}",
    );
    test.run("play.yml --start-at-task Second").exits(2).recap_has("--start-at-task skipped that task");
    assert_eq!(test.log(), "two");
}

#[test]
fn past_runs_can_be_listed_and_shown() {
    let test = Test::tasks("- {name: Count, shell: seq 100}\n- {name: Break, command: ls /absent}");
    let first = test.run("play.yml").exits(2);
    assert_eq!(test.run("show").succeeds().recap(), first.recap());
    test.run("show --task Count").succeeds().says("\n1\n2\n").says("\n100\n");
    test.run("show --task Cuont").exits(1).says("did you mean `Count`");
    test.run("runs").succeeds().says("play.yml  failed   Break (play.yml:5)");
}

#[test]
fn a_handler_answers_a_new_change_though_it_has_run_before() {
    let playbook = "
        - hosts: localhost
          gather_facts: false
          tasks:
            - {copy: {content: '{{ size }}', dest: ./conf}, notify: restart}
            - command: test {{ size }} != 2 -o -e mended
            - meta: flush_handlers
            - command: test -e fixed
          handlers: [{name: restart, shell: echo restart >> log}]
    ";
    let test = failed(Test::playbook(playbook), "-e size=1");
    test.run("resume -e size=3").succeeds();
    assert_eq!(test.log(), "restart restart");

    let test = failed(Test::playbook(playbook), "-e size=1");
    test.run("resume -e size=2 --only-changed").exits(2);
    test.write("mended", "");
    test.run("resume --only-changed").succeeds();
    assert_eq!(test.log(), "restart restart");
}

#[test]
fn creates_still_guards_a_command_that_never_started() {
    let guarded = "- {shell: echo init >> log, args: {creates: made}";
    let test = Test::tasks(&format!("{guarded}, vars: {{ansible_connection: '{{{{ way }}}}'}}}}")).file("made", "");
    test.run("play.yml -e way=ssh -e ansible_ssh_executable=false").exits(4);
    test.run("resume -e way=local").succeeds();
    assert!(!test.exists("log"));

    let test = failed(Test::tasks(&format!("{UNTIL_FIXED}\n{guarded}}}")).file("made", ""), "");
    test.edit("play.yml", UNTIL_FIXED, "");
    test.run("resume").succeeds();
    assert!(!test.exists("log"));
}

#[test]
fn a_task_put_before_the_failed_one_is_not_said_to_have_failed() {
    let test = failed(Test::tasks(&format!("- ping:\n#new\n{UNTIL_FIXED}")), "");
    test.edit("play.yml", "#new", "- command: 'true'");
    test.run("resume").succeeds().never_says("it failed");
}

#[test]
fn run_once_is_not_repeated_by_a_host_that_had_dropped_out() {
    let playbook = "
        - hosts: all
          gather_facts: false
          any_errors_fatal: false
          tasks:
            - command: test {{ inventory_hostname }} = b -o -e fixed
            - {shell: echo init >> log; echo token, run_once: true, register: init}
            - shell: echo {{ inventory_hostname }}-{{ init.stdout }} >> log
    ";
    let test = failed(Test::playbook(playbook), "-i a,b -c local");
    test.run("resume").succeeds();
    assert_eq!(test.log(), "init b-token a-token");
}

#[test]
fn a_check_of_a_restored_result_says_how_to_look_again() {
    let test = failed(Test::tasks("- {stat: {path: fixed}, register: seen}\n- assert: {that: seen.stat.exists}"), "");
    test.run("resume").exits(2).recap_has("--from play.yml:4");
    test.run("resume --from play.yml:4").succeeds();
}

#[test]
fn a_task_added_to_a_finished_play_is_a_difference_for_later_hosts() {
    let playbook = "
        - {hosts: a, gather_facts: false, tasks: [{ping: }]}
        - hosts: b
          gather_facts: false
          tasks: [{shell: echo read >> log, changed_when: false}, {command: test -e fixed}]
    ";
    let test = failed(Test::playbook(playbook), "-i a,b -c local");
    test.edit("play.yml", "{ping: }", "{ping: }, {shell: echo new >> log}");
    test.run("resume").succeeds().says("it is new");
    assert_eq!(test.log(), "read new read");
}

#[test]
fn an_edit_to_the_failed_task_is_a_difference_for_its_earlier_turns() {
    let test = Test::tasks("- {include_tasks: turn.yml, loop: [1, 2]}");
    let test = failed(test.file("turn.yml", "- ping:\n- command: test {{ item }} != 2"), "");
    test.edit("turn.yml", "!= 2", "!= 3");
    test.run("resume").succeeds().says("was edited").never_says("it failed");
}
