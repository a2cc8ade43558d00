use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::support::{Ran, Test};

/// The hosts `node1` to `node3` of `nodes.sh`. Only `ssh` enters their network, so the binary cannot reach them itself.
pub struct Nodes {
    pub test: Test,
    /// Everything on the hosts dies with it, once its stdin closes.
    keeper: Child,
}

const START: &str = r#"
    set -e
    [ "$EUID" = 0 ] || as_root='sudo -n -E'
    chmod 755 .. && chmod 777 .
    for key in host user; do ssh-keygen -q -t ed25519 -N '' -f $key; done
    echo "10.99.0.* $(cat host.pub)" >known_hosts
    printf '#!/bin/sh\nexec %s nsenter --net=/proc/$(cat %s)/ns/net "$@"\n' "$as_root" "$PWD/keeper" >inside
    printf '#!/bin/sh\nexec %s ssh -F none -o KexAlgorithms=curve25519-sha256 "$@" \n' "$PWD/inside" >ssh
    chmod +x inside ssh
    cat >hosts.ini <<END
[control_plane]
$(for number in 1 2 3; do echo "node$number ansible_host=10.99.0.$number"; done)
[all:vars]
ansible_ssh_executable=$PWD/ssh
ansible_ssh_extra_args=-o UserKnownHostsFile=$PWD/known_hosts
END
    export PROGRAMS=$(command -v etcd kube-apiserver helm)
    exec $as_root sh -c 'echo $$ >keeper; exec unshare --net --mount --pid --fork --kill-child --mount-proc "$0"' \
        "$REPOSITORY/tests/suite/hosts/nodes.sh"
"#;

pub const LOGIN: &str = "-i hosts.ini --private-key user -u admin";

impl Nodes {
    pub fn start(test: Test) -> Self {
        let mut keeper = test.command(START).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(keeper.stdout.take().unwrap()).read_line(&mut line).unwrap();
        assert_eq!(line, "ready\n", "the hosts did not start");
        Self { test, keeper }
    }

    /// With a `play.yml` whose tasks run on every host, in the test's folder `here`. `keywords` are lines of the play.
    pub fn play(keywords: &[&str], tasks: &str) -> Self {
        let test = Test::tasks(tasks);
        let keywords: String = keywords.iter().map(|line| format!("\n  {line}")).collect();
        test.edit(
            "play.yml",
            "- hosts: localhost",
            &format!("- hosts: all\n  vars: {{here: '{{{{ playbook_dir }}}}'}}{keywords}"),
        );
        Self::start(test)
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.test.run(&format!("{LOGIN} {arguments}"))
    }

    /// Runs a script as root on a host.
    pub fn sh(&self, number: u8, script: &str) -> Ran {
        self.test.write("script", script);
        self.test
            .sh(&format!("./ssh -i user -o UserKnownHostsFile=known_hosts admin@10.99.0.{number} sudo sh -e <script"))
    }
}

impl Drop for Nodes {
    fn drop(&mut self) {
        drop(self.keeper.stdin.take());
        _ = self.keeper.wait();
    }
}
