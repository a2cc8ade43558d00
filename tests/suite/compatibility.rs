//! The settings and layouts that existing projects use.

use crate::support::Test;

const LOGS_HOSTS: &str = "- hosts: all\n  gather_facts: false\n  connection: local\n  serial: 1\n  tasks:\n  - shell: echo {{ inventory_hostname }}:{{ colour }} >>log\n";

#[test]
fn ansible_cfg_gives_paths_relative_to_itself() {
    let test = Test::playbook("- {hosts: web, gather_facts: false, connection: local, roles: [far]}")
        .file("conf/ansible.cfg", "[defaults]\ninventory = hosts\nroles_path = none:../shared\n[tags]\nskip = slow\n")
        .file("conf/hosts", "[web]\none\n")
        .file("shared/far/tasks/main.yml", "- shell: echo fast >>log\n- {shell: echo slow >>log, tags: slow}")
        .env("ANSIBLE_CONFIG", "conf/ansible.cfg");
    test.run("play.yml").succeeds();
    assert_eq!(test.log(), "fast");
}

#[test]
fn a_variable_beats_the_file_and_the_config_lookup_sees_both() {
    let test = Test::tasks(
        "- debug: msg=\"{{ lookup('config', 'DEFAULT_FORKS') + 1 }} {{ lookup('config', 'DEFAULT_REMOTE_USER') }}\"",
    )
    .file("ansible.cfg", "[defaults]\nforks = 7\nremote_user = ann\n");
    test.run("play.yml").succeeds().says("8 ann");
    test.env("ANSIBLE_FORKS", "2").run("play.yml").succeeds().says("3 ann");
}

#[test]
fn an_unsupported_setting_is_named() {
    let test =
        Test::tasks("- ping:").file("ansible.cfg", "[defaults]\nfact_caching = jsonfile\ncallbacks_enabled = timer\n");
    test.run("play.yml").succeeds().says("`fact_caching`").says("`callbacks_enabled`");
    test.env("ANSIBLE_HASH_BEHAVIOUR", "blend").run("play.yml").exits(1).says("`replace` or `merge`");
}

#[test]
fn paths_in_ansible_cfg_can_hold_variables() {
    Test::playbook("- {hosts: localhost, gather_facts: false, roles: [far]}")
        .file("ansible.cfg", "[defaults]\nroles_path = $UNSET/roles:${VENDOR}/roles\n")
        .file("vendor/roles/far/tasks/main.yml", "- ping:")
        .sh("VENDOR=$PWD/vendor strictplay play.yml")
        .succeeds();
}

#[test]
fn older_spellings_of_parameters_are_read() {
    Test::tasks("- {command: 'true', args: {warn: false}}\n- {service: {name: x, state: started, daemon-reload: true}, when: false}")
        .run("play.yml")
        .succeeds();
}

#[test]
fn tasks_can_be_listed_in_spite_of_an_action_plugin() {
    Test::playbook("- {hosts: localhost, pre_tasks: [{name: Vet, custom: {}}], roles: [checks]}")
        .file("roles/checks/action_plugins/custom.py", "")
        .run("play.yml --list-tasks")
        .succeeds()
        .says("Vet\tTAGS")
        .says("`custom` is an action plugin");
}

#[test]
fn a_listing_only_warns_of_what_is_wrong_behind_an_include() {
    let test = Test::playbook("- {hosts: localhost, tasks: [{name: Open, include_tasks: gone.yml}]}");
    test.run("play.yml --list-tasks").succeeds().says("Open\tTAGS").says("cannot find the task file");
    test.run("play.yml --syntax-check").exits(1).says("cannot find the task file");
}

#[test]
fn tasks_are_listed_as_ansible_lists_them() {
    Test::playbook("- {hosts: \"{{ where | default('localhost') }}\", roles: [outer]}")
        .file(
            "roles/outer/tasks/main.yml",
            "- {name: Own, ping: {}, tags: [b, a]}\n- ping:\n- {name: Other, include_role: {name: inner}}",
        )
        .file("roles/inner/tasks/main.yml", "- ping:")
        .sh("diff <(strictplay play.yml --list-tasks) <(ansible-playbook play.yml --list-tasks 2>/dev/null)")
        .succeeds();
}

#[test]
fn a_strategy_plugin_is_refused() {
    Test::playbook("- {hosts: localhost, strategy: mitogen_linear, tasks: [ping: ]}")
        .run("play.yml")
        .exits(1)
        .says("strategy plugins");
}

#[test]
fn roles_and_playbooks_come_from_collections() {
    let root = "site/ansible_collections/acme/tools";
    let test = Test::playbook(
        "- import_playbook: acme.tools.setup\n- {hosts: localhost, gather_facts: false, roles: [acme.tools.inner]}",
    )
    .file(&format!("{root}/playbooks/setup.yml"), "- {hosts: localhost, gather_facts: false, roles: [outer]}")
    .file(&format!("{root}/roles/outer/tasks/main.yml"), "- include_role: name=inner")
    .file(&format!("{root}/roles/inner/tasks/main.yml"), "- shell: echo inner >>$LOG");
    test.sh("LOG=$PWD/log ANSIBLE_COLLECTIONS_PATH=site strictplay play.yml").succeeds();
    test.sh("LOG=$PWD/log PYTHONPATH=$PWD/site strictplay acme.tools.setup").succeeds();
    assert_eq!(test.log(), "inner inner inner");
}

#[test]
fn module_defaults_reach_built_in_and_other_modules() {
    let root = "collections/ansible_collections/acme/tools";
    Test::playbook(
        "
        - hosts: localhost
          gather_facts: false
          module_defaults:
            ansible.builtin.copy: {content: default}
            ansible.builtin.getent: {database: passwd}
            group/acme.tools.cloud: {region: north, size: 1}
          tasks:
          - copy: dest=one
          - copy: dest=two content=own
          - getent: key=root
          - {acme.tools.server: {size: 2}, register: server}
          - assert:
              that:
              - lookup('file', 'one') == 'default' and lookup('file', 'two') == 'own'
              - server.region == 'north' and server.size == 2",
    )
    .file(&format!("{root}/meta/runtime.yml"), "action_groups: {cloud: [server]}")
    .file(&format!("{root}/plugins/modules/server.sh"), "#!/bin/sh\n# WANT_JSON\ncat \"$1\"\n")
    .run("play.yml")
    .succeeds();
}

#[test]
fn an_inventory_folder_joins_files_and_scripts() {
    let test = Test::playbook(LOGS_HOSTS)
        .file("inventory/1-static", "[web]\none\n")
        .file("inventory/2-more.yml", "web: {hosts: {two: {colour: blue}}}")
        .file("inventory/3-script", "#!/bin/sh\necho '{\"web\": [\"three\"], \"_meta\": {\"hostvars\": {\"three\": {\"colour\": \"green\"}}}}'\n")
        .file("inventory/old.bak", "ignored\n")
        .file("inventory/group_vars/web.yml", "colour: red");
    test.run("play.yml -i inventory").succeeds();
    assert_eq!(test.log(), "one:red two:blue three:green");
}

#[test]
fn a_script_without_meta_is_asked_about_each_host() {
    let script = "#!/bin/sh\ncase $1 in --list) echo '{\"web\": {\"hosts\": [\"one\"]}}';; *) echo \"{\\\"colour\\\": \\\"of-$2\\\"}\";; esac\n";
    let test = Test::playbook(LOGS_HOSTS).file("hosts.sh", script);
    test.run("play.yml -i hosts.sh").succeeds();
    assert_eq!(test.log(), "one:of-one");
    test.write("hosts.sh", "#!/bin/sh\necho no credentials >&2; exit 1\n");
    test.run("play.yml -i hosts.sh").exits(1).says("no credentials");
}

#[test]
fn a_listing_renders_the_name_of_a_play() {
    let test = Test::playbook("- {name: 'To {{ release }}', hosts: localhost, vars: {release: next}}");
    test.run("play.yml --list-tasks").succeeds().says("(localhost): To next");
}

#[test]
fn ansibles_home_moves_its_standard_folders_and_renamed_groups_are_named() {
    let test = Test::tasks("- import_role: name=web").file("home/roles/web/tasks/main.yml", "- ping:");
    let test = test.env("ANSIBLE_HOME", "home").file("ansible.cfg", "[defaults]\nforce_valid_group_names = ignore\n");
    test.run("play.yml").succeeds().never_says("not supported");
    test.edit("ansible.cfg", "ignore", "always");
    test.run("play.yml").succeeds().says("`force_valid_group_names` in [defaults] of ansible.cfg is not supported");
}

#[test]
fn ansible_inventory_can_be_wrapped_in_a_script() {
    let test =
        Test::playbook("- {hosts: one, gather_facts: false, tasks: [debug: 'msg={{ tag }}/{{ key | length }}']}")
            .file("source.yml", "all: {hosts: {one: {tag: !unsafe '{{ raw }}'}}}")
            .file("pass", "sesame")
            .file("hosts.sh", "#!/bin/sh\nexec ansible-inventory -i source.yml --list\n")
            .env("ANSIBLE_VAULT_PASSWORD_FILE", "pass");
    test.sh("mkdir host_vars; ansible-vault encrypt_string abc -n key >host_vars/one.yml").succeeds();
    test.sh("./hosts.sh >listed; rm -r host_vars; echo '#!/bin/sh\ncat listed' >hosts.sh").succeeds();
    test.run("play.yml -i hosts.sh").succeeds().says("{{ raw }}/3");
}

#[test]
fn an_exponent_makes_a_number_only_in_json() {
    Test::tasks("- assert: {that: [small == 0.0000001, flag is true, word == '1e3', tag == '1e3']}")
        .file("a.json", r#"{"small": 1e-07, "flag": true, "word": "1e3"}"#)
        .file("b.yml", "{tag: 1e3}")
        .run("play.yml -e @a.json -e @b.yml")
        .succeeds();
}

#[test]
fn a_condition_is_tested_once_for_each_host() {
    let test = Test::playbook(
        "- hosts: all
  gather_facts: false
  connection: local
  tasks:
  - command: touch ran-{{ inventory_hostname }}
    when: lookup('pipe', 'echo tested >> log; echo ' ~ inventory_hostname) == 'b'
",
    );
    test.run("-i a,b,c play.yml").succeeds();
    test.run("-i b,a,c play.yml").succeeds();
    assert_eq!(test.read("log").lines().count(), 6);
    assert_eq!(["ran-a", "ran-b", "ran-c"].map(|name| test.exists(name)), [false, true, false]);
}
