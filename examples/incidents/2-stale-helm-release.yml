# A HelmRelease's values change in a Secret, so it keeps its generation and its old Ready=True while the upgrade fails.
# The run asks Flux to reconcile it, and believes only the answer to that request.
#
# It needs Flux, and a HelmRelease whose `valuesFrom` names the Secret `overrides`.
#
#   strictplay 2-stale-helm-release.yml             fails with Helm's own error
#   strictplay 2-stale-helm-release.yml -e cpu=1    succeeds once the upgrade has
- name: Override an application's values
  hosts: localhost
  gather_facts: false
  vars:
    cpu: 255
  tasks:
    - name: Save the overrides
      kubernetes.core.k8s:
        definition:
          apiVersion: v1
          kind: Secret
          metadata: {name: overrides}
          stringData:
            values.yaml: "{{ {'resources': {'requests': {'cpu': cpu | int}, 'limits': {'cpu': 2}}} | to_json }}"
