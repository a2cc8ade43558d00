# A MachineSet has text in place of a map of labels. Its CRD would accept that, and its controller would then stop.
#
#   strictplay 5-embedded-metadata.yml                                    fails, and writes no MachineSet
#   strictplay 5-embedded-metadata.yml -e '{"labels": {"ssd": "true"}}'   succeeds
- name: Add a pool of machines
  hosts: localhost
  gather_facts: false
  vars:
    labels: 'ssd:"true"'
  tasks:
    - name: Define a MachineSet as loosely as the real one was
      kubernetes.core.k8s: {src: machine-set-crd.yml}

    - name: Create the pool
      kubernetes.core.k8s:
        definition:
          apiVersion: example.test/v1
          kind: MachineSet
          metadata: {name: fast}
          spec:
            template:
              spec:
                metadata:
                  labels: "{{ labels }}"
