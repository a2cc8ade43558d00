# `oc apply` is refused because a memory request is above its limit. The task only looks for the word "error", which
# the message lacks. That excuses nothing: the run halts with the server's message.
#
#   strictplay 1-rejected-apply.yml       fails
#   strictplay resume -e request=512Mi    renders the manifest again, and applies it
- name: Install a metrics collector
  hosts: localhost
  gather_facts: false
  vars:
    request: 4Gi
  tasks:
    - name: Render the collector
      template: {src: collector.yml.j2, dest: "{{ lookup('env', 'PWD') }}/collector.yml"}

    - name: Apply the collector
      command: oc apply -f {{ (lookup('env', 'PWD') ~ '/collector.yml') | quote }}
      register: applied
      failed_when: "'error' in applied.stderr"
