//! Each play asserts what its modules did.

use super::nodes::Nodes;
use crate::support::Test;

fn nodes_for(play: &str) -> Nodes {
    Nodes::start(Test::playbook(play).file("server.py", include_str!("plays/server.py")))
}

#[test]
fn accounts_settings_and_services_are_managed() {
    nodes_for(include_str!("plays/system.yml")).run("play.yml").succeeds();
}

#[test]
fn debian_packages_are_managed() {
    nodes_for(include_str!("plays/packages.yml")).run("play.yml").succeeds();
}

#[test]
fn requests_are_made_from_the_host() {
    nodes_for(include_str!("plays/network.yml")).run("play.yml").succeeds();
}

#[test]
fn archives_are_unpacked_and_files_fetched() {
    let nodes = nodes_for(include_str!("plays/archives.yml"));
    nodes.test.sh("mkdir -p app/bin busybox && echo 1 >'app/bin/a b' && ln -s bin app/link && tar czf app.tgz app && zip -qry app.zip app").succeeds();
    nodes.test.sh("busybox --install -s busybox").succeeds();
    nodes.run("play.yml -e dest=/mnt/gnu -e path=/usr/bin:/bin").succeeds();
    nodes.run("play.yml -e dest=/mnt/busybox -e path=$PWD/busybox").succeeds();
}

#[test]
fn a_full_disk_is_named_and_leaves_the_old_file() {
    let nodes = Nodes::play(&["become: true"], "- copy: {content: \"{{ 'x' * size | int }}\", dest: /home/file}");
    nodes.sh(1, "mount -t tmpfs -o size=4k none /home; echo old >/home/file").succeeds();
    for size in [1, 100_000] {
        nodes.run(&format!("play.yml -l node1 -e size={size}")).exits(2).recap_has("No space left on device");
    }
    nodes.sh(1, "test $(ls -A /home) = file; grep -x old /home/file").succeeds();
}

#[test]
fn a_set_id_bit_does_not_pass_to_another_owner() {
    let tasks = "
        - {copy: {content: new, dest: /home/admin/kept}, become: true}
        - {copy: {content: new, dest: /home/admin/given, owner: root}, become: true}
        - copy: {content: new, dest: /home/admin/taken}
    ";
    let nodes = Nodes::play(&[], tasks);
    nodes
        .sh(1, "for name in kept given taken; do install -o ann -g adm -m 6755 /dev/null ~admin/$name; done")
        .succeeds();
    nodes.run("play.yml -l node1").succeeds();
    nodes.sh(1, "cd ~admin; echo $(stat -c '%U %a' kept given taken)").says("ann 6755 root 2755 admin 755");
}
