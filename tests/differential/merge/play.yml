# A map that is defined at every level, under hash_behaviour = merge.
- hosts: one
  gather_facts: false
  vars:
    settings: {play: 1, last: play, list: [play], deep: {play: "{{ 1 + 1 }}"}}
    cut: {play: 1}
  roles: [web]
  tasks:
    - include_vars: included.yml
    - include_vars: more.yml
    - set_fact: {settings: {first_fact: 1}}
    - set_fact: {settings: {second_fact: 1}}
    - copy:
        content: "{{ [settings, cut, hostvars.one.settings] | to_nice_json }}"
        dest: "{{ out }}/settings"
      vars:
        settings: {task: 1}
    - include_tasks: outer.yml
      loop: [{outer: 1}]
