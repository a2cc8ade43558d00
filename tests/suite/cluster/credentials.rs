use super::with_gadget;
use crate::support::Test;

const READ: &str = "- k8s_info: {kind: Namespace, name: default}";
const TOKEN: &str = "kubectl config view --raw -o 'jsonpath={.users[0].user.token}'";

#[test]
fn kubeconfigs_are_merged_and_their_paths_are_relative_to_them() {
    let test = Test::tasks(
        "
        - k8s: {kind: ConfigMap, name: made, context: '{{ chosen }}'}
          environment: {KUBECONFIG: \"missing:own/config:{{ lookup('env', 'KUBECONFIG') }}\"}",
    )
    .on_cluster();
    test.sh(r#"
        mkdir own && cp "$(kubectl config view -o 'jsonpath={.clusters[0].cluster.certificate-authority}')" own/ca.crt
        server=$(kubectl config view -o 'jsonpath={.clusters[0].cluster.server}')
        echo "clusters: [{name: own, cluster: {server: '$server', certificate-authority: ca.crt}}]" >own/config
        echo "contexts: [{name: own, context: {cluster: own, user: admin, namespace: $NS}}]" >>own/config"#)
        .succeeds();
    test.run("play.yml -e chosen=own").succeeds();
    test.sh("kubectl get configmap made").succeeds();
    test.run("play.yml -e chosen=other").exits(2).recap_has("no context named `other`");
}

#[test]
fn a_plugin_is_run_once_and_again_when_its_token_is_refused() {
    let test = Test::tasks(&[READ; 3].join("\n")).on_cluster().file(
        "plugin",
        r#"
        #!/bin/sh
        if [ -e log ]; then token=$(cat token); else token=expired; fi
        echo ran >>log
        echo "{\"kind\": \"ExecCredential\", \"status\": {\"token\": \"$token\"}}""#,
    );
    let plugin = "--exec-command \"$PWD/plugin\" --exec-api-version client.authentication.k8s.io/v1beta1";
    let switch = format!(
        "kubectl config set-credentials plugged {plugin} && kubectl config set-context --current --user plugged"
    );
    test.sh(&format!("{TOKEN} >token && {switch}")).succeeds();
    test.run("play.yml").succeeds();
    assert_eq!(test.log(), "ran ran");
}

#[test]
fn parameters_stand_in_for_a_kubeconfig() {
    let test = Test::tasks(
        "- k8s_info: {kind: Namespace, host: '{{ url }}', api_key: '{{ key }}', validate_certs: '{{ checks }}'}",
    );
    let test = test.on_cluster();
    let run = |key: &str, checks| {
        test.run(&format!(
            "play.yml -e url=$(kubectl config view -o 'jsonpath={{..server}}') -e key={key} -e checks={checks}"
        ))
    };
    run(&format!("$({TOKEN})"), false).succeeds();
    run(&format!("$({TOKEN})"), true).exits(2).recap_has("certificate");
    run("wrong", false).exits(2).recap_has("did not accept the credentials");
}

#[test]
fn objects_are_verified_after_their_kubeconfig_is_gone() {
    let test = Test::tasks(
        "
        - k8s: {api_version: example.test/v1, kind: Gadget, name: one, kubeconfig: ./copy, wait_timeout: 1}
        - file: {path: ./copy, state: absent}",
    );
    let test = with_gadget(test.on_cluster());
    test.sh("mv \"$KUBECONFIG\" copy && strictplay play.yml").succeeds().recap_has("no status to judge");
}

#[test]
fn a_remote_host_dials_the_server_itself() {
    let test = Test::playbook(
        r#"
        - hosts: far
          gather_facts: false
          vars:
            here: "{{ playbook_dir }}"
            ansible_ssh_common_args: >-
              -F none -i {{ here }}/key -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null
              -o 'ProxyCommand=/usr/sbin/sshd -i -f {{ here }}/sshd.conf -E {{ here }}/sshd.log'
          tasks:
            - k8s: {kind: ConfigMap, name: made, kubeconfig: "{{ lookup('env', 'KUBECONFIG') }}"}"#,
    )
    .on_cluster();
    let settings =
        r#"printf '%s\n' "HostKey $PWD/key" "AuthorizedKeysFile $PWD/key.pub" 'StrictModes no' 'LogLevel DEBUG'"#;
    test.sh(&format!("mkdir -p /run/sshd; ssh-keygen -q -t ed25519 -N '' -f key && {settings} >sshd.conf")).succeeds();
    test.run("play.yml -i far,").succeeds();
    test.sh("kubectl get configmap made").succeeds();
    assert!(test.read("sshd.log").contains("direct-tcpip"));
}

#[test]
fn a_pod_logs_in_as_its_service_account() {
    let test = Test::tasks("- k8s: {kind: ConfigMap, name: made}").on_cluster().file(
        "pod",
        r#"
        account=/var/run/secrets/kubernetes.io/serviceaccount
        mount -t tmpfs pod /var/run && mkdir -p $account && cp account/* $account
        KUBECONFIG=missing KUBERNETES_SERVICE_HOST=127.0.0.1 KUBERNETES_SERVICE_PORT=${1##*:} strictplay play.yml"#,
    );
    test.sh(r#"
        kubectl create serviceaccount robot && kubectl create role maker --verb get,create --resource configmaps &&
        kubectl create rolebinding robot --role maker --serviceaccount "$NS:robot" &&
        mkdir account && kubectl create token robot >account/token && echo "$NS" >account/namespace &&
        cp "$(kubectl config view -o 'jsonpath={.clusters[0].cluster.certificate-authority}')" account/ca.crt &&
        unshare --map-root-user --mount sh pod "$(kubectl config view -o 'jsonpath={.clusters[0].cluster.server}')""#)
        .succeeds();
    test.sh("kubectl get configmap made").succeeds();
}
