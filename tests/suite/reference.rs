//! What strictplay says about itself.

use crate::support::{REPOSITORY, Test};

/// `STRICTPLAY_TEST_UPDATE=1` rewrites the pages in place of comparing them.
#[test]
fn the_generated_pages_are_fresh() {
    for (page, arguments) in [
        ("modules.md", "doc --markdown modules"),
        ("commands.md", "doc --markdown commands"),
        ("playbook.schema.json", "schema playbook"),
        ("events.schema.json", "schema events"),
    ] {
        let (path, fresh) =
            (format!("{REPOSITORY}/docs/reference/{page}"), Test::new().run(arguments).succeeds().stdout);
        if std::env::var_os("STRICTPLAY_TEST_UPDATE").is_some() {
            std::fs::write(&path, &fresh).unwrap();
        }
        assert!(
            std::fs::read_to_string(path).unwrap() == fresh,
            "{page} is out of date: run this test with STRICTPLAY_TEST_UPDATE=1"
        );
    }
}

#[test]
fn doc_describes_a_module() {
    let test = Test::new();
    test.run("doc ansible.builtin.file").succeeds().says("path, dest, name (text; required)");
    test.run("doc").succeeds().says("k8s_wait");
    test.run("doc flie").exits(1).says("did you mean `file`");
}

#[test]
fn the_schema_takes_our_playbooks_and_knows_condition_trees() {
    let test = Test::new().file(
        "valid",
        "#!/usr/bin/env python3\nimport json, jsonschema, sys, yaml
validator = jsonschema.Draft7Validator(json.load(open('schema')))
for path in sys.argv[1:]: validator.validate(yaml.safe_load(open(path)))",
    );
    test.sh("strictplay schema > schema; ./valid $REPOSITORY/{examples,playbooks,playbooks/roles/*/tasks}/*.yml")
        .succeeds();
    for wrong in [
        "{command: ls, failed_when: [a, b]}",
        "{command: ls, when: {any: []}}",
        "{command: ls, until: {all: [{nor: a}]}}",
        "{file: {stat: a}}",
    ] {
        test.write("wrong.yml", &format!("- {{hosts: all, tasks: [{{block: [{wrong}]}}]}}"));
        test.sh("./valid wrong.yml").exits(1).says("ValidationError");
    }
}

#[test]
fn completions_and_the_man_page_work() {
    let test = Test::new();
    let complete = "COMP_WORDS=(strictplay resume --only); COMP_CWORD=2; _strictplay strictplay --only resume; echo ${COMPREPLY[@]}";
    test.sh(&format!("source <(strictplay completions bash); {complete}")).prints("--only-changed");
    test.sh("strictplay man | groff -man -Tascii -P-cbou").succeeds().says("strictplay resume").says("--start-at-task");
}

#[test]
fn vars_shows_where_each_value_came_from() {
    let test = Test::playbook("- {hosts: all, vars: {size: '{{ 1 + 1 }}'}, tasks: [{ping: }]}")
        .file("hosts", "[web]\nweb1 size=1 db_password=pin\n");
    let ran = test.run("vars web1 play.yml -i hosts").succeeds().never_says("pin");
    ran.says("size: 2\n    from play vars, play.yml:1\n    over inventory, hosts:2\n");
    test.run("vars wbe1 play.yml -i hosts").exits(1).says("did you mean `web1`");
}
