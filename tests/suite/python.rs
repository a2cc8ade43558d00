//! Modules and plugins that were written for Ansible.

#[allow(dead_code)]
#[path = "../../modules/tests/modules/sshd.rs"]
mod sshd;

use crate::support::{Test, wait_until};

const PROBE: &str = r#"
    import os, subprocess
    from ansible.module_utils.basic import AnsibleModule

    spec = dict(run=dict(), state=dict(), token=dict(no_log=True))
    module = AnsibleModule(spec, supports_check_mode=True)
    if module.params["run"] and subprocess.call(module.params["run"], shell=True):
        module.fail_json(msg="it went wrong with %s" % module.params["token"])
    with open("/proc/%d/stat" % os.getppid()) as stat:
        server = stat.read().rsplit(") ")[-1].split()[1]
    module.exit_json(changed=True, check=module.check_mode, hidden=module.no_log, uid=os.getuid(), server=server,
                     colour=os.environ.get("COLOUR"), diff=dict(before="old\n", after="new\n"))"#;

fn with_probe(tasks: &str) -> Test {
    Test::tasks(tasks).file("library/probe.py", PROBE)
}

/// A Python module that returns an expression as `value`.
fn returning(imports: &str, expression: &str) -> String {
    format!(
        "from ansible.module_utils.basic import AnsibleModule\n{imports}\nAnsibleModule({{}}).exit_json(value={expression})\n"
    )
}

#[test]
fn tasks_share_an_interpreter_but_not_their_environment() {
    with_probe(
        "
        - {probe: {}, environment: {COLOUR: red}, register: first}
        - {probe: {}, check_mode: true, no_log: true, register: second}
        - assert:
            that:
            - first.server == second.server
            - first.colour == 'red' and second.colour is none
            - second.check and second.hidden and not first.check and not first.hidden",
    )
    .run("play.yml --diff")
    .succeeds()
    .says("+new");
}

#[test]
fn a_long_number_keeps_its_digits() {
    Test::tasks(
        "
        - {modulus: {}, register: r}
        - assert:
            that:
            - r.value[0] | string | length == 617
            - r.value[1:] == [-5, 1e+30, '\"99999999999999999999']
            - ('[-99999999999999999999]' | from_json)[0] | int + 1 == -99999999999999999998",
    )
    .file("library/modulus.py", &returning("", "[2 ** 2047, -5, 1e30, '\"' + '9' * 20]"))
    .run("play.yml")
    .succeeds();
}

#[test]
fn the_interpreter_leaves_nothing_behind() {
    let test = with_probe("- probe:");
    test.sh("mkdir tmp && TMPDIR=$PWD/tmp strictplay play.yml").succeeds();
    wait_until("the folder to go", || test.path("tmp").read_dir().unwrap().next().is_none());
}

#[test]
fn a_killed_interpreter_is_replaced() {
    with_probe(
        "
        - {probe: {}, register: first}
        - shell: kill -KILL {{ first.server }}; sleep 0.2
        - {probe: {}, register: second}
        - assert: {that: first.server != second.server}",
    )
    .sh("TMPDIR=$PWD strictplay play.yml")
    .succeeds();
}

#[test]
fn an_interpreter_can_be_a_wrapper_or_be_missing() {
    let test = with_probe("- probe: run=\"printenv WRAPPED >>log\"\n- probe: run=\"printenv WRAPPED >>log\"")
        .file("wrapper", "#!/bin/sh\nWRAPPED=yes python3 \"$@\"\nexit\n");
    test.run("play.yml -e ansible_python_interpreter=$PWD/wrapper").succeeds();
    assert_eq!(test.log(), "yes yes");
    test.run("play.yml -e ansible_python_interpreter=/missing").exits(2).says("/missing: command not found");
}

#[test]
fn many_hosts_can_use_one_interpreter_at_once() {
    Test::playbook(
        "
        - hosts: all
          gather_facts: false
          tasks:
          - {probe: {run: 'touch {{ inventory_hostname }}; until [ -e n1 -a -e n9 ]; do sleep 0.1; done'}, register: r}
          - assert: {that: r.server == hostvars.n1.r.server}",
    )
    .file("hosts", "n[1:9] ansible_connection=local")
    .file("library/probe.py", PROBE)
    .run("play.yml -i hosts")
    .succeeds();
}

#[test]
fn a_failure_is_reported_without_its_secret() {
    with_probe("- probe: run=false token=hunter2hunter2")
        .run("play.yml")
        .exits(2)
        .recap_has("it went wrong")
        .never_says("hunter2");
}

#[test]
fn a_crash_does_not_show_a_secret_parameter() {
    let test = with_probe("- probe: token=hunter2");
    test.edit("library/probe.py", "if module.params", "int(module.params['token'])\nif module.params");
    test.run("play.yml").exits(2).recap_has("ValueError").never_says("hunter2");
}

#[test]
fn a_warning_does_not_show_a_secret_parameter() {
    let module = "
        from ansible.module_utils.basic import AnsibleModule
        module = AnsibleModule(dict(token=dict(no_log=True)))
        module.warn(module.params['token'] + ' expires soon')
        module.exit_json()";
    let test = Test::tasks("- warns: {token: open-sesame}").file("library/warns.py", module);
    test.run("play.yml").succeeds().says("******** expires soon").never_says("open-sesame");
}

#[test]
fn a_crash_shows_its_traceback() {
    Test::tasks("- broken:")
        .file("library/broken.py", &returning("", "1 / 0"))
        .run("play.yml")
        .exits(2)
        .recap_has("ZeroDivisionError");
}

#[test]
fn an_unknown_parameter_is_never_excused() {
    with_probe("- {probe: {stat: x}, ignore_errors: true}").run("play.yml").exits(2).says("Unsupported parameters");
}

#[test]
fn a_timeout_ends_what_the_module_started() {
    let test = with_probe("- probe:\n- {probe: {run: 'echo $$ >pid; exec sleep 60'}, timeout: 2}");
    test.run("play.yml").exits(2).says("did not finish within 2 s");
    let stat = format!("/proc/{}/stat", test.read("pid").trim());
    wait_until("the command to end", || std::fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z")));
}

#[test]
fn a_deletion_is_not_repeated_without_asking() {
    let test = with_probe("- debug: msg=one\n- probe: state=absent\n- command: test -e repaired");
    test.run("play.yml").exits(2);
    test.write("repaired", "");
    test.run("resume --from debug").exits(1).says("probe");
    test.run("resume").succeeds();
}

#[test]
fn modules_and_their_utilities_come_from_roles_and_settings() {
    Test::playbook(
        "
        - hosts: localhost
          gather_facts: false
          pre_tasks:
          - {of_role: {}, register: one}
          - {of_flag: {}, register: two}
          - {modprobe: {}, register: three}
          - assert: {that: \"[one.value, two.value, three.value] == [1, 2, 3]\"}
          roles: [tools]",
    )
    .file("roles/tools/library/of_role.py", &returning("from ansible.module_utils.deep import inner", "inner.ONE"))
    .file("roles/tools/module_utils/deep/inner.py", "from ..base import ONE\n")
    .file("module_utils/base.py", "ONE = 1\n")
    .file("elsewhere/of_flag.py", &returning("", "2"))
    .file("library/modprobe.py", &returning("", "3"))
    .run("play.yml -M elsewhere")
    .succeeds();
}

#[test]
fn collections_are_searched_and_their_redirects_followed() {
    let root = "site/ansible_collections/acme/tools";
    Test::tasks(
        "
        - {acme.tools.old: {}, register: one}
        - {new: {}, collections: [acme.tools], register: two}
        - acme.tools.run: 'true'
        - assert: {that: one.value == 7 and two.value | acme.tools.double == 14}",
    )
    .file(&format!("{root}/plugins/modules/new.py"), &returning("from ..module_utils.shared import SEVEN", "SEVEN"))
    .file(&format!("{root}/plugins/module_utils/shared.py"), "SEVEN = 7\n")
    .file(
        &format!("{root}/plugins/filter/math.py"),
        "class FilterModule:\n def filters(self): return {'double': lambda n: n * 2}\n",
    )
    .file(
        &format!("{root}/meta/runtime.yml"),
        "plugin_routing: {modules: {old: {redirect: acme.tools.new}, run: {redirect: ansible.builtin.command}}}",
    )
    .sh("PYTHONPATH=$PWD/site strictplay play.yml")
    .succeeds();
}

#[test]
fn ansibles_own_modules_run() {
    Test::tasks(
        "
        - getent: {database: passwd, key: root}
        - assert: {that: \"ansible_facts.getent_passwd.root[1] == '0'\"}
        - copy: {dest: text, content: \"old\\n\", setype: etc_t}
        - assemble: {src: parts, dest: ./whole}
        - assert: {that: \"lookup('file', 'whole').split() == ['a', 'b']\"}
        - replace: {path: text, regexp: old, replace: né, encoding: latin-1}",
    )
    .file("parts/1", "a\n")
    .file("parts/2", "b\n")
    .sh("strictplay play.yml && printf 'n\\351\\n' | cmp - text")
    .succeeds();
}

#[test]
fn executables_need_no_ansible() {
    Test::tasks(
        "
        - {words: {text: \"it's $HOME\"}, register: one}
        - {wants_json: {count: 2}, register: two}
        - {binary: {count: 3}, register: three, failed_when: three.count != 3}
        - assert: {that: \"one.text == \\\"it's $HOME\\\" and two.count == 2\"}",
    )
    .file("library/words", "#!/bin/sh\n. \"$1\"\necho noise\nprintf '{\"text\": \"%s\"}' \"$text\"\n")
    .file("library/wants_json.sh", "#!/bin/sh\n# WANT_JSON\ncat \"$1\"\n")
    .file("bin/ansible-playbook", "#!/missing/python\n")
    .sh("cp /bin/cat library/binary && PATH=$PWD/bin:$PATH strictplay play.yml")
    .succeeds();
}

#[test]
fn a_bad_exit_status_is_a_failure_whatever_the_module_printed() {
    Test::tasks("- liar:")
        .file("library/liar", "#!/bin/sh\necho '{}'\nexit 3\n")
        .run("play.yml")
        .exits(2)
        .says("status 3");
}

#[test]
fn a_missing_ansible_is_named_before_the_run() {
    let test =
        with_probe("- command: touch ran\n- probe:\n- getent:").file("bin/ansible-playbook", "#!/missing/python\n");
    test.sh("PATH=$PWD/bin:$PATH strictplay play.yml")
        .exits(1)
        .says("needs ansible-core")
        .says("pipx install ansible-core");
    assert!(!test.exists("ran"));
}

#[test]
fn what_cannot_run_is_refused() {
    with_probe("- prob:\n- getnet:\n- acme.absent.thing:\n- custom:")
        .file("action_plugins/custom.py", "")
        .run("play.yml")
        .exits(1)
        .says("did you mean `probe`?")
        .says("did you mean `getent`?")
        .says("ansible-galaxy collection install acme.absent")
        .says("`custom` is an action plugin");
}

#[test]
fn what_is_in_a_conditional_include_fails_only_when_reached() {
    let test = Test::tasks("- ping:\n- {include_tasks: more.yml, when: go | bool}")
        .file("more.yml", "- debug: msg={{ 1 | absent }}\n- custom:")
        .file("action_plugins/custom.py", "")
        .file("callback_plugins/chat.py", "");
    test.run("play.yml -e go=no").succeeds().says("callback plugin callback_plugins/chat.py is not supported");
    test.run("play.yml -e go=yes").exits(2).says("unknown filter `absent`");
}

fn with_plugins(tasks: &str) -> Test {
    Test::tasks(tasks)
        .file(
            "roles/tools/filter_plugins/own.py",
            r#"
            import jinja2

            @jinja2.pass_context
            def plus(context, value, name):
                print("noise")
                return value + context[name]

            class FilterModule:
                def filters(self):
                    return {"repeat": lambda text, times=2: text * times, "pick": dict.get, "plus": plus}"#,
        )
        .file(
            "test_plugins/own.py",
            "class TestModule:\n def tests(self): return dict(short=lambda text: len(text) < 3)\n",
        )
        .file(
            "lookup_plugins/named.py",
            "
            from ansible.plugins.lookup import LookupBase

            class LookupModule(LookupBase):
                def run(self, terms, variables=None, **options):
                    return [variables[term] for term in terms]",
        )
}

#[test]
fn filters_tests_and_lookups_run() {
    with_plugins(
        "
        - vars: {nested: \"{{ 'a' | repeat }}\", partly: {1: fine, 2: '{{ missing }}'}}
          with_named: [nested]
          assert:
            that:
            - \"'a' | repeat(times=3) == 'aaa'\"
            - \"['a', 'abc'] | select('short') | map('repeat') == [item]\"
            - \"'b' | plus('nested') == 'baa'\"
            - partly | pick(1) == 'fine'
        - import_role: name=tools",
    )
    .run("play.yml")
    .succeeds();
}

#[test]
fn a_table_of_filters_may_be_imported() {
    let plugin = "from product import table\nclass FilterModule:\n def filters(self):\n  return table.load()\n";
    let test = Test::tasks("- debug: msg={{ 'ab' | twice }}")
        .file("filter_plugins/all.py", plugin)
        .file("lib/product/table.py", "def load(): return {'twice': lambda text: text * 2}");
    test.sh("PYTHONPATH=lib strictplay play.yml").succeeds().says("abab");
    test.edit("play.yml", "twice", "thrice");
    test.sh("PYTHONPATH=lib strictplay play.yml").exits(2).says("thrice: no filter plugin");
}

#[test]
fn a_lookup_can_render_with_its_templar() {
    let lookup = "
        from ansible.plugins.lookup import LookupBase
        from ansible.template import trust_as_template

        class LookupModule(LookupBase):
            def run(self, terms, variables=None, **options):
                return [self._templar.template(trust_as_template('{{ %s }}!' % term)) for term in terms]";
    Test::tasks("- {debug: {msg: \"{{ lookup('shout', 'a | upper') }}\"}, vars: {a: '{{ b }}', b: hey, c: '{{ d }}'}}")
        .file("lookup_plugins/shout.py", lookup)
        .run("play.yml")
        .succeeds()
        .says("HEY!");
}

#[test]
fn a_plugins_error_points_at_its_call() {
    let test = with_plugins("- import_role: name=tools\n- debug: msg={{ {'a':given} | pick('a') | repeat('x') }}");
    test.run("play.yml -e given=text").exits(2).says("repeat: can't multiply").says("play.yml:5");
    test.run("play.yml").exits(2).says("`given`");
}

fn inventory_of(server: &sshd::Sshd) -> String {
    let login = server.login();
    format!(
        "node ansible_host=127.0.0.1 ansible_port={} ansible_user=ann ansible_ssh_private_key_file={} ansible_ssh_common_args='{}'",
        login.port.unwrap(),
        login.private_key_file.unwrap(),
        login.arguments.join(" ")
    )
}

#[test]
fn synchronize_runs_here_and_is_aimed_at_the_host() {
    let test = Test::playbook(
        "
        - hosts: node
          gather_facts: false
          tasks:
          - {ansible.posix.synchronize: {src: site/, dest: /srv, use_ssh_args: true}, become: true, register: push}
          - {synchronize: {src: /srv, dest: back, mode: pull, set_remote_user: false}, register: pull}
          - assert:
              that:
              - push.src == playbook_dir ~ '/files/site/' and push.dest == 'ann@127.0.0.1:/srv'
              - push.dest_port == 1 and push.rsync_path == 'sudo -u root rsync'
              - pull.src == '127.0.0.1:/srv' and pull.dest == 'back'",
    );
    test.file("hosts", "node ansible_host=127.0.0.1 ansible_port=1 ansible_user=ann")
        .file("files/site/page", "")
        .file("collections/ansible_collections/ansible/posix/plugins/action/synchronize.py", "")
        .file(
            "collections/ansible_collections/ansible/posix/plugins/modules/synchronize.sh",
            "#!/bin/sh\n# WANT_JSON\ncat \"$1\"\n",
        )
        .run("play.yml -i hosts")
        .succeeds();
}

#[test]
fn modules_run_over_ssh_as_another_user() {
    let server = sshd::Sshd::with_users();
    Test::playbook(
        "
        - hosts: node
          gather_facts: false
          vars: {ansible_become_password: ann-secret}
          tasks:
          - {probe: {}, register: own}
          - {probe: {}, register: again}
          - {probe: {}, become: true, register: raised}
          - meta: reset_connection
          - {probe: {}, register: fresh}
          - {wants_json: {count: 2}, register: script}
          - assert:
              that: [own.uid != 0, raised.uid == 0, own.server == again.server, own.server != fresh.server, script.count == 2]
          - {probe: {run: sleep 60}, timeout: 1, ignore_errors: true}
          - {probe: {}}
          - {probe: {run: sleep 60}, timeout: 1}",
    )
    .file("hosts", &inventory_of(&server))
    .file("library/probe.py", PROBE)
    .file("library/wants_json", "#!/bin/sh\n# WANT_JSON\ncat \"$1\"\n")
    .run("play.yml -i hosts")
    .exits(2)
    .recap_has("ignored=1")
    .recap_has("play.yml:15")
    .says("did not finish within 1 s");
}
