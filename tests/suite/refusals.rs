//! What is refused before any task runs.

use crate::support::Test;

#[test]
fn a_wrong_task_gets_its_place_and_a_hint() {
    for (task, said) in [
        ("{command: ls, register: r, failed_when: [r.rc != 0, r.stdout]}", "any:"),
        ("{command: ls, failed_when: {any: []}}", "at least one"),
        ("{command: ls, when: {any: [a], all: [b]}}", "one key"),
        ("{command: ls, when: \"'a == b'\"}", "quoted string"),
        ("{command: ls, register: r, until: \"r.rc == '0'\"}", "without the quotes"),
        ("{command: ls, when: false and a = b}", "syntax"),
        ("{command: ls, when: a, when: b}", "twice"),
        ("{command: ls, whne: a}", "did you mean `when`"),
        ("{command: ls, chdir: /}", "indent it under `command`"),
        ("{command: ls, copy: {dest: a}}", "two modules"),
        ("{comand: ls}", "did you mean `command`"),
        ("{name: nothing}", "no module"),
        ("{command: 'echo {{ a'}", "syntax"),
        ("{command: 'echo {{ a | uper }}'}", "uper"),
        ("{command: ls, notify: absent}", "no handler"),
        ("{command: ls, register: a-b}", "name of a variable"),
        ("{command: ls, ignore_errors: perhaps}", "true or false"),
        ("{copy: {dest: a, content: b, mode: 644}}", "0644"),
        ("{file: {path: a, stat: touch}}", "did you mean `state`"),
        ("{file: {path: a, state: folder}}", "directory"),
        ("{include_tasks: absent.yml}", "absent.yml"),
        ("{import_tasks: play.yml, loop: [a]}", "cannot loop"),
        ("{include_role: {name: absent}}", "cannot find the role"),
        ("{meta: flush}", "flush_handlers"),
    ] {
        let test = Test::tasks(&format!("- command: touch first\n- {task}"));
        test.run("play.yml").exits(1).says("play.yml:5:").says(task).says(said);
        assert!(!test.exists("first"), "{task}");
    }
}

#[test]
fn a_duplicate_key_is_shown_with_both_lines() {
    Test::tasks("- ping:\n  when: first\n  when: second")
        .run("play.yml")
        .exits(1)
        .says("when: first")
        .says("when: second");
}

#[test]
fn all_problems_are_reported_together() {
    let test = Test::tasks("- include_tasks: later.yml\n- import_role: {name: web}\n- comand: ls")
        .file("later.yml", "- debug: {mgs: a}")
        .file("roles/web/tasks/main.yml", "\n- debug:\n  when: a ==");
    test.run("play.yml --syntax-check")
        .exits(1)
        .says("later.yml:1:11")
        .says("main.yml:2:")
        .says("play.yml:6:5")
        .says("3 problems");
}

#[test]
fn an_unknown_module_in_a_conditional_include_fails_only_when_reached() {
    let test = Test::tasks("- ping:\n- {include_tasks: cloud.yml, when: cloud | bool}")
        .file("cloud.yml", "- some_cloud_vm: {name: a}");
    test.run("play.yml -e cloud=no").succeeds();
    test.run("play.yml -e cloud=yes").exits(2).recap_has("some_cloud_vm");
}

#[test]
fn an_unknown_action_in_a_conditional_import_fails_only_when_reached() {
    let test = Test::tasks("- ping:\n- {import_tasks: cloud.yml, when: cloud | bool}")
        .file("cloud.yml", "- local_action: {module: some_cloud_vm, name: a}");
    test.run("play.yml -e cloud=no").succeeds();
    test.run("play.yml -e cloud=yes").exits(2).recap_has("some_cloud_vm");
    test.edit("play.yml", ", when: cloud | bool", "");
    test.run("play.yml").exits(1).says("some_cloud_vm");
}

#[test]
fn strict_false_covers_what_is_under_it_and_no_more() {
    let vendor = "- {shell: exit 1, register: r, failed_when: [r.rc != 0, r.stderr != ''], when: false, when: true}";
    for call in
        ["include_role: {name: vendor}", "import_role: {name: vendor}", "include_tasks: roles/vendor/tasks/main.yml"]
    {
        let test = Test::tasks(&format!("- {{{call}, strict: false}}")).file("roles/vendor/tasks/main.yml", vendor);
        test.run("play.yml").succeeds().recap_has("excused");
        test.edit("play.yml", "strict: false", "strict: true");
        test.run("play.yml").exits(1);
    }
}

#[test]
fn a_request_that_selects_nothing_is_an_error() {
    let test = Test::playbook("- {hosts: \"{{ on | default('masters') }}\", gather_facts: false, tasks: [{name: Work, command: touch ran, tags: install}]}")
        .file("hosts", "[masters]\nm1 ansible_connection=local\n[spare]\n")
        .file("broken", "[masters\n");
    for (arguments, said) in [
        ("-e on=spare", "no task ran"),
        ("-e on=mastres", "did you mean `masters`"),
        ("-l m1,m2", "`m2` selects no host"),
        ("-l ''", "--limit is empty"),
        ("-t install,other", "`other` selects no task"),
        ("--skip-tags instal", "did you mean `install`"),
        ("--skip-tags install", "no task ran"),
        ("--start-at-task Wrok", "did you mean `Work`"),
        ("-i absent", "absent does not exist"),
        ("-i broken", "broken:1"),
        ("-e 'a=b c'", "`c` is not a `name=value` pair"),
        ("-e @absent.yml", "absent.yml"),
        ("--bogus", "--bogus"),
    ] {
        test.run(&format!("-i hosts play.yml {arguments}")).exits(1).says(said);
        assert!(!test.exists("ran"), "{arguments}");
    }
    test.run("-i hosts play.yml --skip-tags unrelated -l 'all:!spare'").succeeds();
}

#[test]
fn a_tag_that_only_an_unentered_include_has_is_not_a_success() {
    let test = Test::tasks("- {ping: , tags: always}\n- include_tasks: inner.yml")
        .file("inner.yml", "- {ping: , tags: inner}");
    test.run("play.yml -t inner").exits(2).says("`inner` selects no task");
}

#[test]
fn a_missing_vars_file_is_an_error() {
    let test =
        Test::playbook("- {hosts: localhost, gather_facts: false, vars_files: ['{{ size }}.yml'], tasks: [{ping: }]}");
    test.run("play.yml -e size=big").exits(1).says("big.yml");
    test.run("play.yml").exits(1).says("size");
}

#[test]
fn imports_and_includes_cannot_go_round_for_ever() {
    let test = Test::tasks("- import_tasks: a.yml").file("a.yml", "- import_tasks: a.yml");
    test.run("play.yml").exits(1).says("imports itself");
    test.write("a.yml", "- include_tasks: a.yml");
    test.run("play.yml").exits(2).says("limit of 200");
}

#[test]
fn an_unsupported_setting_is_named() {
    let test = Test::tasks("- ping:").file("ansible.cfg", "[defaults]\nnocows = 1\nfact_caching = jsonfile\n");
    test.run("play.yml").succeeds().says("`fact_caching`").never_says("nocows");
}

#[test]
fn a_start_that_the_tags_leave_out_is_not_said_to_be_missing() {
    let test = Test::tasks("- {name: first, ping: }\n- {ping: , tags: t}");
    test.run("play.yml --start-at-task first -t t").exits(1).says("leaves it out").never_says("no task is named");
}

#[test]
fn a_bad_template_that_was_not_refused_up_front_fails_when_it_is_evaluated() {
    let broken = "- ping:\n- {assert: {that: a ==}, when: reach | bool}\n- {debug: {msg: '{{ a'}, when: reach | bool}";
    for include in ["{import_tasks: broken.yml, strict: false}", "include_tasks: \"{{ 'broken' }}.yml\""] {
        let test = Test::tasks(&format!("- {include}")).file("broken.yml", broken);
        test.run("play.yml -e reach=no").succeeds();
        test.run("play.yml -e reach=yes").exits(2).recap_has("broken.yml:2").recap_has("syntax");
    }
}
