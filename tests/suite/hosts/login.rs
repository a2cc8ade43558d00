use super::nodes::Nodes;

const WHO: &str = "
    - {shell: 'echo $SUDO_USER:$(id -un)@$(hostname)', register: who}
    - debug: {msg: 'I am {{ who.stdout }}'}
";

#[test]
fn flags_and_variables_choose_the_user_key_and_password() {
    let nodes = Nodes::play(&[], WHO);
    let run = |arguments| nodes.test.run(&format!("-i hosts.ini play.yml -l node2 {arguments}"));
    nodes.test.write("password", "ann-secret\n");
    nodes.test.write("wrong", "not-the-secret\n");
    run("-u admin --private-key user -T 5").succeeds().says("I am :admin@node2");
    run("-u admin --private-key user -b --become-user ann").succeeds().says("I am admin:ann@node2");
    run("-u ann --private-key user -b --become-password-file password").succeeds().says("I am ann:root@node2");
    run("-u ann --private-key user -b --become-password-file wrong").recap_has("password").never_says("I am");
    let asking = "strictplay -i hosts.ini play.yml -l node2 -u ann --private-key user -b -K";
    let on_terminal = nodes.test.sh(&format!("(sleep 2; cat password) | script -qec '{asking}' /dev/null"));
    on_terminal.succeeds().says("BECOME password").says("I am ann:root@node2");
    run("-u ann --connection-password-file password").succeeds().says("I am :ann@node2").never_says("ann-secret");
    run("-u ann -e ansible_user=admin -e ansible_ssh_private_key_file=user").succeeds().says("I am :admin@node2");
    run("-u admin --private-key host").exits(4).recap_has("Permission denied");
    run("-u admin --private-key user -e ansible_port=23").exits(4).recap_has("Connection refused");
    run("-u admin --private-key user -e ansible_host=10.99.0.9 -T 1").exits(4).recap_has("timed out");
}

#[test]
fn an_unknown_or_changed_host_key_is_refused_unless_checking_is_off() {
    let nodes = Nodes::play(&[], WHO);
    nodes.test.sh("echo \"10.99.0.1 $(cat user.pub)\" >known_hosts").succeeds();
    nodes.run("play.yml -l node1").exits(4).recap_has("Host key verification failed");
    nodes.run("play.yml -l node2").exits(4).recap_has("Host key verification failed");
    nodes.run("play.yml -l node2 -e ansible_host_key_checking=false").succeeds();
}

#[test]
fn become_sees_a_users_new_groups_and_does_not_keep_the_user_busy() {
    let tasks = "
        - {command: id, become_user: ann}
        - user: {name: ann, groups: adm}
        - {shell: id -Gn | grep -w adm, become_user: ann}
        - shell: |
            gpasswd -d ann adm
            gpasswd -a ann disk
        - {shell: id -Gn | grep -w disk, become_user: ann}
        - user: {name: ann, state: absent}
    ";
    Nodes::play(&["become: true"], tasks).run("play.yml -l node1").succeeds();
}
