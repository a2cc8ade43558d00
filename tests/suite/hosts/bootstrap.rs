use super::nodes::Nodes;
use crate::support::Test;

const PLAYBOOK: &str = "\"$REPOSITORY/playbooks/bootstrap.yml\" -e kubeconfig_dest=$PWD/admin.conf";

/// An `openssl` that, the first time it is to sign something, kills the sshd process of its own connection.
const CUT: &str = r#"
    cat >/usr/local/bin/openssl <<'END'
    #!/bin/sh
    if [ "$1" = x509 ] && mkdir /run/cut 2>/dev/null; then
        process=$$
        until grep -q ^sshd /proc/$process/comm; do process=$(cut -d ' ' -f 4 /proc/$process/stat); done
        kill -KILL $process
        exit 1
    fi
    exec /usr/bin/openssl "$@"
    END
    chmod +x /usr/local/bin/openssl
"#;

#[test]
fn a_cut_connection_halts_it_and_resume_finishes_the_cluster_which_a_second_run_leaves_alone() {
    let nodes = Nodes::start(Test::new());
    nodes.sh(2, CUT).succeeds();
    nodes.run(PLAYBOOK).exits(4).recap_has("node2").recap_has("Sign the certificate for etcd").recap_has("closed");
    nodes.sh(1, "test ! -e /etc/init.d/etcd").succeeds();

    nodes.test.run("resume").succeeds().never_says("PRIVATE KEY");
    for number in 1..=3 {
        let kubectl = format!(
            "./inside $(command -v kubectl) --kubeconfig admin.conf --cache-dir cache -s https://10.99.0.{number}:6443"
        );
        let members =
            nodes.test.sh(&format!("{kubectl} get -n addons configmap cluster-info -o jsonpath={{.data.members}}"));
        members.prints("node1 node2 node3");
    }
    nodes.test.sh("stat -c %a admin.conf").prints("600");

    let again = nodes.run(PLAYBOOK).succeeds();
    assert_eq!(again.recap().matches("changed=0").count(), 3, "{}", again.stdout);
}
