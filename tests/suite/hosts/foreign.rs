//! Python and executable modules on real hosts.

use super::nodes::Nodes;
use crate::support::wait_until;

const PYTHON: &str = r#"
    import getpass, os
    from ansible.module_utils.basic import AnsibleModule

    module = AnsibleModule(dict(path=dict(type="path"), text=dict(default=""), fail=dict(type="bool")), supports_check_mode=True)
    if module.params["fail"]:
        module.fail_json(msg="refused " + module.params["text"])
    if module.params["path"] and not module.check_mode:
        with open(module.tmpdir + "/draft", "w") as draft:
            draft.write(module.params["text"])
        module.atomic_move(draft.name, module.params["path"])
    module.exit_json(changed=True, user=getpass.getuser(), home=os.path.expanduser("~"), text=module.params["text"],
                     colour=os.environ.get("COLOUR"), processes=module.run_command(["ps", "axww"])[1],
                     ansible_facts=dict(node=os.uname().nodename))"#;

const SHELL: &str = r#"
    #!/bin/sh
    . "$1"
    [ "$_ansible_check_mode" = True ] || [ -z "$path" ] || printf %s "$text" >"$path"
    [ -z "$fail" ] || { echo "refused $text" >&2; exit 3; }
    printf '{"changed": true, "user": "%s", "colour": "%s", "size": %s}' "$(id -un)" "$COLOUR" "${#text}""#;

fn nodes_for(tasks: &str) -> Nodes {
    let nodes = Nodes::play(&[], tasks);
    let test = &nodes.test;
    test.write("library/in_python.py", PYTHON);
    test.write("library/in_shell", SHELL);
    test.write("password", "ann-secret\n");
    nodes
}

/// An interpreter removes its folder before it ends.
fn wait_for_interpreters(nodes: &Nodes) {
    wait_until("the interpreters end", || !nodes.sh(1, "ps axww").succeeds().stdout.contains("python"));
}

#[test]
fn they_run_as_each_user_and_leave_nothing_behind() {
    let nodes = nodes_for(
        "
        - set_fact: {big: \"{{ 'é $x \\\"' * 50000 }}\"}
        - {in_python: {path: ~/python, text: '{{ big }}'}, register: own, environment: {COLOUR: red}}
        - {in_python: {path: ~/python}, register: other, become: true, become_user: '{{ second }}'}
        - {in_python: {path: /etc/python}, register: root, become: true}
        - {in_shell: {path: /home/shell, text: \"a 'b' $c\"}, register: script, become: true, environment: {COLOUR: blue}}
        - {in_shell: {}, register: other_script, become: true, become_user: '{{ second }}'}
        - {in_shell: {}, environment: {PATH: /opt/only}}
        - {in_shell: {}, register: nobody, become: true, become_user: nobody}
        - {getent: {database: passwd, key: ann}, become: true, become_user: nobody}
        - {in_python: {}, async: 20, poll: 1, register: timed, become: true}
        - assert:
            that:
              - own.text == big and own.colour == 'red' and node == inventory_hostname
              - other.user == second and other.home == '/home/' ~ second and other.colour is none
              - root.user == 'root' and timed.user == 'root' and getent_passwd.ann[4] == '/home/ann'
              - script.user == 'root' and script.colour == 'blue' and script.size == 8
              - other_script.user == second and nobody.user == 'nobody'",
    );
    nodes.run("play.yml -l node1,node2 -e second=ann").succeeds();
    nodes
        .test
        .run("-i hosts.ini --private-key user -u ann --become-password-file password play.yml -l node3 -e second=admin")
        .succeeds();
    nodes
        .sh(1, "stat -c %U /home/admin/python /home/ann/python /etc/python /home/shell | xargs")
        .prints("admin ann root root");
    wait_for_interpreters(&nodes);
}

#[test]
fn check_mode_changes_nothing() {
    let nodes = nodes_for(
        "
        - {in_python: {path: /home/python}, become: true}
        - {in_shell: {path: /home/shell}, become: true}
        - {in_python: {path: /home/forced}, become: true, check_mode: false}
        - {without_check_mode: {}, register: passed_over}
        - assert: {that: passed_over is skipped}",
    );
    nodes.test.write(
        "library/without_check_mode.py",
        "from ansible.module_utils.basic import *\nAnsibleModule({}).fail_json(msg='ran')",
    );
    nodes.run("play.yml -l node1 --check --diff").succeeds();
    nodes.sh(1, "ls /home | xargs").says("forced").never_says("python").never_says("shell");
    wait_for_interpreters(&nodes);
}

#[test]
fn no_log_hides_arguments_from_output_and_from_processes() {
    let nodes = nodes_for(
        "
        - {in_python: {text: '{{ words }}'}, no_log: true, become: true, register: seen}
        - assert: {that: words not in seen.processes}
        - {action: '{{ module }} fail=true text={{ words }}', no_log: true, become: true}",
    );
    nodes.test.write("words.yml", "words: open-sesame-42");
    for module in ["in_python", "in_shell"] {
        let ran = nodes.run(&format!("play.yml -l node1 -vvv -e @words.yml -e module={module}"));
        ran.exits(2).recap_has("ok=2").never_says("open-sesame");
    }
    nodes.test.sh(&format!("grep -r open-sesame {}", nodes.test.state_dir().display())).exits(1);
    wait_for_interpreters(&nodes);
}

#[test]
fn what_stops_a_module_is_named() {
    let nodes = nodes_for("- {action: '{{ module }}', become: true}");
    nodes.test.write("library/in_tcl", "#!/usr/bin/no-such-tclsh\n");
    nodes.test.write("library/imports.py", "import ansible.module_utils.basic, no_such_package\n");
    nodes.test.write("library/garbles", r#"printf %s '{"out": "\udcff"}'"#);
    nodes.test.write("wrong", "not-the-secret\n");
    let run = |arguments| nodes.run(&format!("play.yml -l node1 {arguments}")).exits(2);
    run("-e module=in_tcl").recap_has("no-such-tclsh");
    run("-e module=garbles").recap_has("not JSON in UTF-8");
    run("-e module=imports").recap_has("no_such_package");
    run("-e module=in_python -e ansible_python_interpreter=/no/python").recap_has("ansible_python_interpreter");
    run("-e module=in_python -e ansible_user=ann --become-password-file wrong").recap_has("password");
    wait_for_interpreters(&nodes);
}
