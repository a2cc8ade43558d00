- include_tasks: note.yml
  vars: {note: "nested {{ outer }} {{ item }} {{ passed }}"}
  loop: [1, 2]
- import_tasks: note.yml
  vars: {note: not for web2}
  when: inventory_hostname != 'web2'
