# What each task sees of the roles' variables, under private_role_vars.
- hosts: localhost
  gather_facts: false
  vars:
    seen: "{{ q('varnames', '^private_') | sort }} {{ role_names | sort }}\n"
  roles: [private_outer, private_other]
  tasks:
    - copy: {content: "{{ seen }}", dest: "{{ out }}/play"}
- hosts: localhost
  gather_facts: false
  vars:
    seen: "{{ q('varnames', '^private_') | sort }}\n"
  tasks:
    - import_role: {name: private_outer}
    - import_role: {name: private_other, public: true}
    - copy: {content: "{{ seen }}", dest: "{{ out }}/imports"}
