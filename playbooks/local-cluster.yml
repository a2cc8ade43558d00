# A throwaway Kubernetes control plane on loopback. It has no nodes, so pods are created but never start.
#
#   strictplay playbooks/local-cluster.yml                    start it
#   . ~/.cache/strictplay/cluster/env                         use it
#   strictplay playbooks/local-cluster.yml -e state=stopped   stop it, and keep its data
#   strictplay playbooks/local-cluster.yml -e state=absent    stop it, and remove its data
- name: Local control plane
  hosts: localhost
  gather_facts: false
  vars:
    state: started
    cache_dir: "{{ lookup('env', 'XDG_CACHE_HOME') or lookup('env', 'HOME') ~ '/.cache' }}/strictplay"
    cluster_dir: "{{ cache_dir }}/cluster"
    tools_dir: "{{ cache_dir }}/tools"
  environment:
    PATH: "{{ lookup('env', 'PATH') }}:{{ tools_dir }}/bin"
  pre_tasks:
    - name: Check the wanted state
      assert:
        that: state in ['started', 'stopped', 'absent']
        fail_msg: state is started, stopped or absent
        quiet: true
  roles:
    - role: cluster_tools
      when: state == 'started'
    - role: control_plane
