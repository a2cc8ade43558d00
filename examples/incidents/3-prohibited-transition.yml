# A latency profile must pass through Medium on its way from Default to Low. The jump is refused before the write.
#
#   strictplay 3-prohibited-transition.yml                                   fails, and names the way round
#   strictplay 3-prohibited-transition.yml -e '{"steps": ["Medium", "Low"]}'   succeeds
- name: Change the latency profile
  hosts: localhost
  gather_facts: false
  vars:
    steps: [Low]
  tasks:
    - name: Set the profile
      kubernetes.core.k8s:
        definition:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: node-settings}
          data: {profile: "{{ item }}"}
        transitions:
          - field: data.profile
            unset: Default
            allow:
              Default: [Medium]
              Medium: [Default, Low]
              Low: [Medium]
      loop: "{{ steps }}"
