- hosts: all
  gather_facts: false
  vars:
    names: [number, quoted, text, mode, flag, truth, selector, labels, sentence, zone, by_priority, group_names, inventory_hostname_short]
  tasks:
    - set_fact: {trail: "{{ [dict(names | zip(query('vars', *names, default='unset'))), hostvars[inventory_hostname].ansible_port | default(0), groups] }}"}
    - {set_fact: {once: "{{ inventory_hostname }}"}, run_once: true}
    - {set_fact: {given: by web1}, delegate_to: lone, delegate_facts: true, when: inventory_hostname == 'web1'}
    - group_by: key=kind_{{ inventory_hostname[:2] }}
    - add_host: {name: added, groups: "late,web", ansible_connection: local, color: red}

- {hosts: "prod:!east", gather_facts: false, tasks: &who [{import_tasks: tasks/note.yml, vars: {note: "{{ ansible_play_batch }}"}}]}
- {hosts: "web:db:&east", gather_facts: false, tasks: *who}
- {hosts: ["db*", "~web\\d"], gather_facts: false, order: reverse_sorted, tasks: *who}
- {hosts: "web[0],db[-1],prod[1:2]", gather_facts: false, tasks: *who}
- {hosts: "{{ 'kind_db' }}:late", gather_facts: false, tasks: *who}
- {hosts: all, gather_facts: false, serial: [1, 40%], tasks: *who}

- hosts: "all:!added"
  gather_facts: false
  tasks:
    - {import_tasks: tasks/note.yml, vars: {note: "{{ [once, given | default(''), hostvars.added.color] }}"}}
    - import_tasks: tasks/write.yml
