use super::nodes::Nodes;

#[test]
fn serial_order_and_throttle_decide_who_runs_when() {
    let nodes = Nodes::play(
        &["serial: [1, 2]", "order: reverse_sorted"],
        "
        - shell: echo a$(hostname) >>{{ here }}/log; sleep 0.1; echo done >>{{ here }}/log
          throttle: 1
        - shell: echo b >>{{ here }}/log
        ",
    );
    nodes.run("play.yml").succeeds();
    assert_eq!(nodes.test.log(), "anode3 done b anode2 done anode1 done b b");
}

#[test]
fn max_fail_percentage_lets_the_others_go_on_until_it_is_passed() {
    let tasks = "
        - command: test {{ inventory_hostname }} != node1
        - shell: echo first >>{{ here }}/log
        - command: test {{ inventory_hostname }} != node2
        - shell: echo second >>{{ here }}/log
    ";
    let nodes = Nodes::play(&["max_fail_percentage: 40"], tasks);
    nodes.run("play.yml").exits(2);
    assert_eq!(nodes.test.log(), "first first");
}

#[test]
fn a_free_host_does_not_wait_for_the_others() {
    let tasks = "
        - wait_for: {path: '{{ here }}/ahead', timeout: 30}
          when: inventory_hostname != 'node3'
        - command: touch {{ here }}/ahead
    ";
    Nodes::play(&["strategy: free"], tasks).run("play.yml").succeeds();
}

#[test]
fn facts_are_delegated_and_an_unreachable_host_can_be_ignored() {
    let tasks = "
        - {setup: {gather_subset: min}, delegate_to: node2, delegate_facts: true}
        - assert: {that: [hostvars.node2.ansible_facts.hostname == 'node2', ansible_facts.hostname is undefined]}
        - {ping: {}, vars: {ansible_port: 23}, ignore_unreachable: true, register: away}
        - assert: {that: away.unreachable}
        - ping:
    ";
    Nodes::play(&[], tasks).run("play.yml -l node1").succeeds().recap_has("Connection refused");
}
