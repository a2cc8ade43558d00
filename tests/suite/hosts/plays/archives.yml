- hosts: node1
  gather_facts: false
  become: true
  environment: {PATH: "{{ path }}"}
  tasks:
    - {file: {path: "{{ dest }}/zip", state: directory}}
    - {unarchive: {src: app.tgz, dest: "{{ dest }}"}, check_mode: true, register: planned}
    - {unarchive: {src: app.tgz, dest: "{{ dest }}", owner: ann, mode: go-rwx, list_files: true}, loop: [1, 2], register: tar}
    - {command: "stat -c '%U %a' '{{ dest }}/app/link/a b'", register: attributes}
    - copy: {dest: "{{ dest }}/app/bin/a b", content: "2\n"}
    - {unarchive: {src: app.tgz, dest: "{{ dest }}", owner: ann, mode: go-rwx}, loop: [1, 2], register: mended}
    - {unarchive: {src: app.zip, dest: "{{ dest }}/zip", exclude: [app/link]}, loop: [1, 2], register: zip}
    - {unarchive: {src: server.py, dest: "{{ dest }}"}, ignore_errors: true, register: no_archive}
    - {fetch: {src: "{{ dest }}/app/bin/a b", dest: back}, loop: [1, 2], register: fetched}
    - {fetch: {src: /no/such, dest: back}, ignore_errors: true, register: missing}
    - assert:
        that:
          - planned is changed and no_archive is failed and missing is failed
          - tar.results[0].files[0] == 'app/' and attributes.stdout == 'ann 600'
          - lookup('file', 'back/node1' ~ dest ~ '/app/bin/a b') == '1'
    - assert: {that: "lookup('vars', item).results | map(attribute='changed') == [true, false]"}
      loop: [tar, mended, zip, fetched]
