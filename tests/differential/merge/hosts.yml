all:
  vars:
    settings: {inventory: 1, last: inventory, list: [inventory], deep: {inventory: "{{ 1 + 1 }}"}}
  hosts:
    one: {ansible_connection: local}
