# The same install as metrics.yml, made with the oc and helm commands.
#
#   strictplay -i playbooks/inventory playbooks/metrics-commands.yml
- name: Install metrics
  hosts: localhost
  gather_facts: false
  roles:
    - role: metrics
      metrics_method: commands
