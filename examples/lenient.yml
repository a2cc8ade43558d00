# `strict: false` runs tasks as Ansible would. The recap still lists the failure that this lets pass.
- hosts: localhost
  gather_facts: false
  tasks:
    - strict: false
      block:
        - name: A vendor's task
          shell: echo 'the object is invalid' >&2; exit 1
          register: applied
          failed_when:
            - "'error' in applied.stderr"
            - applied.rc != 0
