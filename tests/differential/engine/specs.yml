# Which arguments a role's argument spec refuses.
- hosts: localhost
  gather_facts: false
  vars: {sizes: [small], refused: []}
  tasks:
    - include_tasks: try_spec.yml
      loop:
        - {size: large}
        - {login: {name: a}}
        - {login: "user=a password=b"}
        - {login: {password: a}}
        - {login: {token: a, password: b}}
        - {login: {token: a, cert: b}}
        - {login: {token: a, cert: b, key: c}}
        - {login: {token: a, realm: b}}
        - {login: {user: a, method: basic}}
        - {login: {user: a, method: any}}
        - {login: {token: a, method: any}}
        - {login: {token: a, other: b}}
    - copy: {content: "{{ refused | to_nice_json }}", dest: "{{ out }}/refused"}
