# A release drops a memory limit from its manifest. A merge leaves the limit in the cluster; the default removes it.
#
#   strictplay 4-dropped-limit.yml -e merge=true    merges, as kubernetes.core does, and fails its own check
#   strictplay 4-dropped-limit.yml                  succeeds
- name: Upgrade an operator
  hosts: localhost
  gather_facts: false
  vars:
    merge: false
  tasks:
    - name: Install the old release
      kubernetes.core.k8s: {template: operator.yml.j2, wait: false}
      vars: {limit: 500Mi}

    - name: Install the new release, which has no limit
      kubernetes.core.k8s:
        template: operator.yml.j2
        apply: "{{ false if merge | bool else omit }}"
        wait: false
      register: upgraded

    - name: Check that the limit is gone
      assert:
        that: upgraded.result.spec.template.spec.containers[0].resources.limits is not defined
        fail_msg: the limit is still in the cluster
