- hosts: web
  gather_facts: false
  vars: {service: web}
  handlers:
    - {name: first, set_fact: {trail: "{{ trail + ['first'] }}"}, changed_when: true, notify: last}
    - {name: "restart {{ service }}", set_fact: {trail: "{{ trail + ['restart'] }}"}}
    - {name: listener, listen: [topic], include_tasks: tasks/note.yml, vars: {note: listener}}
    - {name: unused, fail: }
    - {name: last, listen: topic, set_fact: {trail: "{{ trail + ['last'] }}"}}
  tasks:
    - set_fact: {trail: []}
    - {debug: , changed_when: true, notify: [restart web, first]}
    - {debug: , notify: unused}
    - {fail: , changed_when: true, ignore_errors: true, notify: unused}
    - meta: flush_handlers
    - {debug: , changed_when: item == 2 and inventory_hostname == 'web1', loop: [1, 2], notify: topic}
    - block:
        - block:
            - {name: Breaks, fail: {msg: "on {{ inventory_hostname }}"}, when: inventory_hostname == 'web2'}
            - {import_tasks: tasks/note.yml, vars: {note: body}}
          always:
            - {import_tasks: tasks/note.yml, vars: {note: inner always}}
      rescue:
        - {import_tasks: tasks/note.yml, vars: {note: "{{ ansible_failed_task.name }} {{ ansible_failed_result.msg }}"}}
      always:
        - {import_tasks: tasks/note.yml, vars: {note: "always {{ ansible_play_hosts }}"}}
    - {assert: {that: [1 == 1, 1 == 2], fail_msg: differs}, register: asserted, ignore_errors: true}
    - {import_tasks: tasks/note.yml, vars: {note: "{{ [asserted.msg, asserted.assertion, asserted is failed] }}"}}
    - {pause: {seconds: 0}}
    - {set_stats: {data: {runs: 1}}}
  post_tasks:
    - import_tasks: tasks/write.yml
    - {meta: end_host, when: inventory_hostname == 'web1'}
    - debug:
    - meta: end_play
    - fail:
