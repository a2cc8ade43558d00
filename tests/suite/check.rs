//! `strictplay check`.

use crate::support::Test;

/// Each finding as `code:line`.
fn findings(test: &Test, path: &str) -> String {
    let report: serde_json::Value =
        serde_json::from_str(&test.run(&format!("check {path} --format json")).stdout).unwrap();
    let all = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| format!("{}:{}", finding["code"].as_str().unwrap(), finding["line"]));
    all.collect::<Vec<_>>().join(" ")
}

#[test]
fn each_rule_fires_and_stays_quiet_where_it_should() {
    for (tasks, expected) in [
        ("- {command: a, register: r, failed_when: \"'error' in r.stderr\"}", "bad-words-only:1"),
        ("- {command: a, register: r, failed_when: \"'error' in r.stderr and r.rc != 0\"}", "bad-word-and-rc:1"),
        ("- {command: a, register: r, failed_when: \"'error' in r.stderr or r.rc != 0\"}", ""),
        ("- {command: a, register: r, failed_when: \"r.rc != 0 and 'exists' not in r.stderr\"}", ""),
        ("- {command: a, register: r, failed_when: [r.rc != 0, r.stdout]}", "bare-failed-when:1"),
        ("- {command: a, register: probe, ignore_errors: true}", "ignored-result:1"),
        (
            "- {command: a, register: probe, ignore_errors: true}\n- {command: b, register: probe}\n- debug: var=probe",
            "ignored-result:1",
        ),
        ("- {command: a, register: probe, ignore_errors: true}\n- {command: b, when: probe is failed}", ""),
        ("- {command: a, register: probe, ignore_errors: true}\n# probe\n- name: A probe\n  ping:", "ignored-result:1"),
        ("- {command: a, register: probe, failed_when: false}", "ignored-result:1"),
        ("- {command: oc apply, ignore_errors: true}\n- {command: oc delete, ignore_errors: true}", "ignored-result:1"),
        ("- block: [{command: a}]\n  rescue:\n    - debug: msg=oops", "rescue-only-prints:3"),
        ("- {block: [{command: a}], rescue: [{debug: }, {fail: }]}", ""),
        (
            "- command: a {{ nowhere }} {{ optional | default(1) }} {{ given }} {{ ansible_facts }}\n  vars: {given: 1}",
            "undefined-variable:1",
        ),
        ("- {command: a, run_once: true, when: inventory_hostname == 'b'}", "run-once-when:1"),
        (
            "- set_fact: {ocp_version: 4.10, other_version: '4.10', delay: 0.50, go_version: 1.21}",
            "version-as-number:1",
        ),
        ("- {command: a, when: true, when: false}", "duplicate-key:1"),
        ("- {assert: {that: nowhere}, delegate_to: '{{ nobody }}'}", "undefined-variable:1 undefined-variable:1"),
        ("- {command: a, failed_when: false}\n- {command: rm a, failed_when: false}", "ignored-result:1"),
        ("- block: [{command: a}, {command: b}]\n  ignore_errors: true", "ignored-result:2"),
        ("- {block: [{command: a, ignore_errors: false}, {debug: }], ignore_errors: true}", ""),
        ("- {command: a, ignore_errors: true}  # noqa: ignore-errors", ""),
        ("- {command: a, register: r, failed_when: \"'x' in (r.stdout | from_json)\"}", ""),
        ("- block: [{command: a, when: \"'b' in group_names\"}]\n  run_once: true", "run-once-when:2"),
        ("- when: inventory_hostname == 'b'\n  block: [{command: a, run_once: true}]", "run-once-when:2"),
        ("- {command: a, run_once: true, when: 'inventory_hostname == ansible_play_hosts[0]'}", ""),
        ("- {command: a, run_once: true, when: 'inventory_hostname != ansible_play_hosts[0]'}", "run-once-when:1"),
        ("- {hosts: web, tasks: [{command: a, run_once: true, when: inventory_hostname == groups.web | first}]}", ""),
        (
            "- {hosts: all, tasks: [{command: a, run_once: true, when: inventory_hostname == groups.web | first}]}",
            "run-once-when:1",
        ),
        ("- debug: var=nowhere.stdout", "undefined-variable:1"),
        ("- command: a {{ disks[0].name | default('sda') }}", ""),
        ("- ping:\n  when: ansible_version.full is version(4.10, '>=')", "version-as-number:2"),
        ("- set_fact: go_version={{ go | default(1.20) }}", "version-as-number:1"),
        ("- {set_fact: go_version=1.20, when: \"ansible_version.full != '4.10' and ansible_forks > 0.50\"}", ""),
        ("- name: A\n  command: a  # noqa ignore-errors\n  ignore_errors: true", ""),
        ("- ping:  # noqa: undefined-variable\n  when:\n    - nowhere", ""),
        ("- command: a\n  ignore_errors: true\n- ping:  # noqa: ignored-result", "ignored-result:2"),
        ("- command: a {{ disk | lower | replace('a', 'b') | default('sda') }}", ""),
        ("- comand: a", "unknown-module:1"),
    ] {
        assert_eq!(findings(&Test::new().file("tasks.yml", tasks), "tasks.yml"), expected, "{tasks}");
    }
}

#[test]
fn warnings_fail_only_on_request_and_can_be_silenced() {
    let test = Test::tasks("- name: Apply\n  command: touch ran\n  ignore_errors: true");
    test.run("check play.yml")
        .succeeds()
        .says("warning[ignored-result]")
        .says("6 |     ignore_errors: true")
        .says("0 errors, 1 warning");
    test.run("check play.yml --deny-warnings").exits(1);
    assert!(!test.exists("ran"));
    for (from, to) in [
        ("true", "true  # noqa: ignored-result"),
        ("Apply", "Apply  # noqa: other, ignored-result"),
        ("  - name", "  # noqa: ignored-result\n  - name"),
    ] {
        test.edit("play.yml", from, to);
        test.run("check play.yml --deny-warnings").succeeds();
        test.edit("play.yml", to, from);
    }
}

#[test]
fn a_repository_is_searched_for_playbooks_roles_and_variables() {
    let test = Test::new()
        .file("repo/ansible.cfg", "[defaults]\nroles_path = shared\n")
        .file(
            "repo/plays/site.yml",
            "- {hosts: all, roles: [{role: vendor, strict: false}], tasks: [{command: 'a {{ size }}'}]}",
        )
        .file("repo/shared/vendor/tasks/main.yml", "- {command: a, failed_when: [true, true]}")
        .file("repo/shared/unused/tasks/extra.yml", "\n- ping:\n- {command: a, failed_when: [true, true]}")
        .file("repo/shared/unused/templates/chart.yml", "{{ not: yaml")
        .file("repo/inventory/hosts.ini", "[all:vars]\nsize=1\n\nkube_version=1.30\n")
        .file("repo/compose.yml", "services: {a: {command: b}}");
    assert_eq!(findings(&test, "repo"), "bare-failed-when:2 version-as-number:4");
    test.run("check repo/shared/unused").exits(1);
    test.run("check absent").exits(1).says("does not exist");
}

#[test]
fn a_playbook_or_role_alone_sees_the_variables_of_its_project_and_roles() {
    let test = Test::new()
        .file("repo/ansible.cfg", "[defaults]\nroles_path = ../vendor:roles\n")
        .file("repo/plays/site.yml", "- {hosts: all, roles: [web, base], tasks: [{command: 'a {{ slip }}'}]}")
        .file("repo/roles/web/tasks/main.yml", "- command: a {{ size }}")
        .file("repo/inventory/group_vars/all.yml", "size: 1")
        .file("vendor/base/tasks/main.yml", "- command: a {{ port }}")
        .file("vendor/base/defaults/main.yml", "port: 1");
    test.run("check repo/plays/site.yml").says("`slip`").says("0 errors, 1 warning");
    assert_eq!(findings(&test, "repo/roles/web"), "");
}

#[test]
fn run_once_in_a_role_is_judged_by_its_play() {
    let test = Test::new().file("roles/a/tasks/main.yml", "- {ping: , run_once: true, when: \"'web' in group_names\"}");
    assert_eq!(findings(&test, "."), "");
    assert_eq!(findings(&test.file("site.yml", "- {hosts: all, roles: [a]}"), "."), "run-once-when:1");
}

#[test]
fn the_name_of_an_import_calls_no_plugin_and_writes_no_file() {
    let test =
        Test::tasks("- import_tasks: \"{{ 'a.yml' | own }}\"\n- import_tasks: \"{{ lookup('password', 'made') }}\"")
            .file("filter_plugins/own.py", "open('ran', 'w')\ndef own(): pass");
    test.run("check play.yml").succeeds().says("warning[unchecked-import]").says("0 errors, 2 warnings");
    assert!(!test.exists("ran") && !test.exists("made"));
}

#[test]
fn a_role_may_be_named_through_a_roles_folder_that_is_absent() {
    let test =
        Test::new().file("a/site.yml", "- {hosts: all, roles: [../../web]}").file("web/tasks/main.yml", "- ping:");
    assert_eq!(findings(&test, "a/site.yml"), "");
}

#[test]
fn a_role_that_is_only_off_the_path_says_where_it_is() {
    let test =
        Test::new().file("a/site.yml", "- {hosts: all, roles: [web]}").file("roles/web/tasks/main.yml", "- ping:");
    test.run("check a/site.yml").exits(1).says("add roles to `roles_path`");
}

#[test]
fn the_source_of_a_collection_stands_for_the_collection() {
    let test = Test::new()
        .file("repo/galaxy.yml", "{namespace: acme, name: tools}")
        .file("repo/plugins/modules/probe.sh", "#!/bin/sh")
        .file("repo/roles/a/tasks/main.yml", "- import_role: {name: acme.tools.b}\n- acme.tools.probe:")
        .file("repo/roles/b/tasks/main.yml", "- probe:\n- acme.tools.absent:");
    assert_eq!(findings(&test, "repo"), "unknown-module:2");
    assert_eq!(findings(&test, "repo/roles/a"), "unknown-module:2");
}

#[test]
fn what_a_test_harness_may_supply_is_only_a_warning() {
    let playbook = "- {hosts: all, roles: [acme.web]}";
    let test = Test::new().file("role/tasks/main.yml", "- ping:").file("role/tests/test.yml", playbook);
    let test = test.file("role/molecule/default/converge.yml", playbook);
    test.run("check role").succeeds().says("0 errors, 2 warnings");
    test.file("role/site.yml", playbook).run("check role").exits(1);
}

#[test]
fn sarif_has_the_rule_and_the_place() {
    let test = Test::new().file("my tasks.yml", "- {command: a, failed_when: [true, true]}");
    let sarif: serde_json::Value = serde_json::from_str(&test.run("check . --format sarif").exits(1).stdout).unwrap();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(
        (&sarif["version"], &result["ruleId"], &result["level"]),
        (&"2.1.0".into(), &"bare-failed-when".into(), &"error".into())
    );
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "my%20tasks.yml");
    assert_eq!(result["locations"][0]["physicalLocation"]["region"]["startColumn"], 16);
}

#[test]
fn the_shipped_playbooks_are_clean() {
    Test::new().run("check $REPOSITORY/playbooks --deny-warnings").succeeds();
}
