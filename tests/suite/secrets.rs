//! Secrets stay out of every output, and reach files and commands whole.

use crate::support::Test;

const SECRET: &str = "correct-horse-battery";

/// Gives `value` the secret by `source`, prints it in several ways, and fails.
fn leaks_nothing(test: Test, arguments: &str) {
    let printing = r#"
  - copy: {content: "{{ value }}", dest: ./written}
    diff: true
  - name: Use {{ value }}
    debug: {msg: "{{ item }}"}
    loop: ["{{ value }}", "{{ value | b64encode }}", "{{ ('user:' ~ value) | b64encode }}"]
  - shell: echo "login with {{ value }} was denied" >&2; exit 7
"#;
    test.write("play.yml", &(test.read("play.yml") + printing));
    let ran = test
        .run(&format!("play.yml -vv --stream --json events {arguments}"))
        .exits(2)
        .recap_has("login with ******** was denied");
    let all =
        [ran.stdout, ran.stderr, test.read("events"), test.run("show -v").stdout, test.run("runs").stdout].concat();
    for form in [SECRET, "Y29ycmVjdC1ob3JzZS1iYXR0ZXJ5", "cnJlY3QtaG9yc2UtYmF0dGVy"] {
        assert!(!all.contains(form), "{form} is in {all}");
    }
    assert_eq!(test.read("written"), SECRET);
    test.sh(&format!("grep -r {SECRET} $STRICTPLAY_STATE_DIR")).exits(1);
}

#[test]
fn from_no_log_tasks() {
    let from = |tasks: &str| {
        leaks_nothing(
            Test::tasks(tasks).file("token", SECRET).file("login.json", &format!("{{\"token\": \"{SECRET}\"}}")),
            "",
        )
    };
    from("- {set_fact: {value: \"{{ lookup('file', 'token') }}\"}, no_log: true}");
    from("- {command: cat token, register: r, no_log: true}\n- set_fact: {value: '{{ r.stdout }}'}");
    from(
        "- {command: cat login.json, register: r, no_log: true}\n- set_fact: {value: '{{ (r.stdout | from_json).token }}'}",
    );
    from("- {slurp: {src: token}, register: r, no_log: true}\n- set_fact: {value: '{{ r.content | b64decode }}'}");
    leaks_nothing(
        Test::tasks("- {shell: 'true login --token={{ value }}', no_log: true}"),
        &format!("-e value={SECRET}"),
    );
}

#[test]
fn from_password_variables() {
    let test = || Test::tasks("- set_fact: {value: '{{ db_password | default(db.password) }}'}");
    leaks_nothing(test(), &format!("-e db_password={SECRET}"));
    leaks_nothing(test().file("group_vars/all.yml", &format!("db: {{password: {SECRET}}}")), "");
    leaks_nothing(
        test().env("FROM", SECRET).file("group_vars/all.yml", "db_password: \"{{ lookup('env', 'FROM') }}\""),
        "",
    );
}

#[test]
fn from_vaults_that_ansible_made() {
    let test = || Test::tasks("- ping:").file("pass", "open sesame\r\n");
    let whole = test().file("group_vars/all/vault.yml", &format!("value: {SECRET}"));
    whole.sh("ansible-vault encrypt --vault-password-file pass group_vars/all/vault.yml").succeeds();
    whole.run("play.yml").exits(1).says("--vault-password-file");
    whole.run("play.yml --vault-password-file play.yml").exits(1).says("vault.yml");
    leaks_nothing(whole, "--vault-password-file pass");

    let inline = test().file("keys-client", "#!/bin/sh\n[ \"$2\" = prod ] && cat pass");
    inline
        .sh(&format!("ansible-vault encrypt_string --vault-id prod@pass --name value {SECRET} > vars.yml"))
        .succeeds();
    leaks_nothing(inline, "-e @vars.yml --vault-id prod@keys-client");
}

#[test]
fn a_vault_file_is_copied_decrypted() {
    let test = Test::tasks("- copy: {src: key, dest: ./out}").file("files/key", SECRET).file("pass", "open sesame");
    test.sh("ansible-vault encrypt --vault-password-file pass files/key").succeeds();
    test.run("play.yml --diff --vault-password-file pass").succeeds().never_says(SECRET);
    assert_eq!(test.read("out"), SECRET);
}

#[test]
fn a_failed_no_log_task_shows_its_place_and_rc_and_no_more() {
    let test =
        Test::tasks("- {shell: 'echo {{ item }} >&2; exit 5', loop: [pin7], no_log: true, retries: 1, delay: 0}");
    test.run("play.yml -v --stream").exits(2).recap_has("play.yml:4").recap_has("rc       5").never_says("pin7");
}

#[test]
fn masking_leaves_counts_and_places_alone() {
    let test =
        Test::tasks("- {set_fact: {a: localhost, b: play.yml, c: 'failed=1 '}, no_log: true}\n- command: /bin/false");
    test.run("play.yml").exits(2).recap_has("localhost").recap_has("play.yml:5").recap_has("failed=1 ");
}

#[test]
fn text_from_commands_and_files_is_never_a_template() {
    let test = Test::tasks(
        "
        - {command: cat braces, register: r}
        - set_fact: {kept: \"{{ [r.stdout, lookup('file', 'braces')] }}\"}
        - {shell: 'echo {{ item | quote }} >> log', loop: '{{ kept }}'}
    ",
    )
    .file("braces", "{{6*7}}");
    test.run("play.yml").succeeds();
    assert_eq!(test.log(), "{{6*7}} {{6*7}}");
}

#[test]
fn an_excerpt_shows_no_secret_that_was_never_rendered() {
    let test = Test::tasks("- {command: 'login literal-secret {{ nope }}', no_log: true}");
    test.run("play.yml").exits(2).says("`nope` is undefined").never_says("literal-secret");
    test.write("twice.yml", "db_password: first-secret\ndb_password: second-secret\n");
    test.run("play.yml -e @twice.yml").exits(1).says("twice.yml:1").never_says("-secret");
}
