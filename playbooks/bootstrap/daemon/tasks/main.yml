# Keeps the program `daemon_name` running with `daemon_flags`. The caller has the handler "Restart NAME".
- name: Write the unit for {{ daemon_name }}
  template:
    src: unit.j2
    dest: /etc/systemd/system/{{ daemon_name }}.service
    mode: "0644"
  when: ansible_facts.service_mgr == 'systemd'
  notify: Restart {{ daemon_name }}

- name: Write the init script for {{ daemon_name }}
  template:
    src: init.j2
    dest: /etc/init.d/{{ daemon_name }}
    mode: "0755"
  when: ansible_facts.service_mgr != 'systemd'
  notify: Restart {{ daemon_name }}

- name: Apply the new settings
  meta: flush_handlers

- name: Keep {{ daemon_name }} running
  service:
    name: "{{ daemon_name }}"
    state: started
    enabled: true
