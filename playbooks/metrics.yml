# Installs a metrics stack into the cluster that $KUBECONFIG names, with the k8s and helm modules.
#
#   strictplay -i playbooks/inventory playbooks/metrics.yml
- name: Install metrics
  hosts: localhost
  gather_facts: false
  verify: "{{ cluster_has_nodes | default(true) }}"
  roles:
    - metrics
