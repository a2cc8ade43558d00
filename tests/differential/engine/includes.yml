- name: Includes
  hosts: web
  gather_facts: false
  pre_tasks:
    - {import_tasks: tasks/note.yml, vars: {note: pre}}
  roles:
    - base
    - {role: app, tags: picked}
    - app
    - {role: other, when: inventory_hostname == 'web1', tags: [picked, dropped]}
  tasks:
    - name: Nested
      include_tasks: tasks/nested.yml
      loop: "{{ ['a', inventory_hostname] }}"
      loop_control: {loop_var: outer}
      vars: {passed: "{{ outer | upper }}"}
    - {include_tasks: tasks/note.yml, when: false}
    - {include_tasks: tasks/note.yml, loop: []}
    - include_tasks: {file: "tasks/{{ 'note' }}.yml", apply: {tags: picked, vars: {note: applied}}}
      tags: picked
    - {include_role: {name: other}, vars: {size: "{{ item }}"}, loop: [1, 3]}
    - {import_role: {name: base}, vars: {flavour: imported}, tags: picked}
    - {import_tasks: tasks/note.yml, vars: {note: never}, tags: never}
    - {name: Only on request, debug: , tags: [never, picked]}
  post_tasks:
    - import_tasks: tasks/write.yml
