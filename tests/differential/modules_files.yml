- hosts: localhost
  gather_facts: false
  tasks:
    - name: Folders, links and empty files
      file: "{{ item | combine({'path': out ~ '/' ~ item.path}) }}"
      register: files
      loop:
        - {path: tree/inner/deep, state: directory, mode: "0750"}
        - {path: tree/inner/deep/, state: directory}
        - {path: tree/empty, state: touch, mode: "u=rw,g=r,o=", modification_time: "202001020304.05"}
        - {path: tree/empty, state: touch, modification_time: preserve, access_time: preserve}
        - {path: tree/link, state: link, src: empty}
        - {path: tree/link, mode: "0604"}
        - {path: dangling, state: link, src: nowhere, force: true}
        - {path: dangling, state: link, src: tree}
        - {path: forced, state: touch}
        - {path: forced, state: link, src: tree/empty, force: true}
        - {path: gone/a, state: directory}
        - {path: gone, state: directory, recurse: true, mode: "go-rwx"}
        - {path: gone, state: absent}
        - {path: gone, state: absent}
    - file: {path: "{{ out }}/hard", state: hard, src: "{{ out }}/tree/empty"}
    - name: Copies
      copy: "{{ item | combine({'dest': out ~ '/' ~ item.dest}) }}"
      register: copies
      loop:
        - {dest: tree/inner/a.conf, content: "one\ntwo\n", mode: "0600"}
        - {dest: tree/inner/a.conf, content: "one\ntwo\n", mode: "0640"}
        - {dest: tree/inner/a.conf, content: "one\nthree\n", validate: grep -q three %s}
        - {dest: tree/inner/a.conf, content: other, force: false}
        - {dest: tree/.hidden, content: {b: [1, true, null], a: "é"}}
        - {dest: new/folder/, src: "{{ out }}/tree/inner/a.conf", directory_mode: "0711"}
        - {dest: new, src: "{{ out }}/tree/inner/a.conf", mode: preserve}
        - {dest: remote, src: "{{ out }}/tree/inner/a.conf", remote_src: true}
        - {dest: tree/link, content: through, follow: true}
        - {dest: forced, content: instead}
        - {dest: whole, src: "{{ out }}/tree"}
        - {dest: whole, src: "{{ out }}/tree"}
        - {dest: contents, src: "{{ out }}/tree/", mode: "0600", directory_mode: "0700", local_follow: false}
        - {dest: remote_tree, src: "{{ out }}/tree", remote_src: true}
        - {dest: remote_tree, src: "{{ out }}/tree", remote_src: true}
    - copy: {dest: "{{ out }}/refused", content: a, validate: grep -q b %s}
      ignore_errors: true
    - copy: {dest: "{{ out }}/missing/a", content: a}
      ignore_errors: true
    - file: {path: "{{ out }}/missing", mode: "0600"}
      ignore_errors: true
    - shell: printf '[%% if true %%]\n<< 6 * 7 >>\n[%% endif %%]\n' > {{ out }}/page.j2
    - template:
        src: "{{ out }}/page.j2"
        dest: "{{ out }}/page"
        block_start_string: "[%"
        block_end_string: "%]"
        variable_start_string: "<<"
        variable_end_string: ">>"
        newline_sequence: '\r\n'
    - stat: {path: "{{ out }}/{{ item }}"}
      loop: [tree/inner/a.conf, tree/link, hard, missing]
      register: stats
    - slurp: {src: "{{ out }}/tree/inner/a.conf"}
      register: slurped
    - tempfile: {path: "{{ out }}", state: directory, prefix: t., suffix: .d}
      register: temporary
    - file: {path: "{{ temporary.path }}", state: absent}
    - find: "{{ item | combine({'paths': out ~ '/tree'}) }}"
      register: searches
      loop:
        - {}
        - {recurse: true, hidden: true, file_type: any, excludes: "e*"}
        - {recurse: true, depth: 1, file_type: directory}
        - {recurse: true, patterns: 'a\.c', use_regex: true, contains: thr, size: -1k, age: -1d}
        - {file_type: link}
    - copy:
        dest: "{{ out }}/results"
        content: |
          {% for r in files.results if r.item.path != 'dangling' %}
          {{ [r.item.path, r.changed, r.state | default(''), r.mode | default('')] | to_json }}
          {% endfor %}
          {% for r in copies.results[:10] %}
          {{ [r.item.dest, r.changed, r.dest | replace(out, ''), r.mode | default(''), r.checksum | default('')] | to_json }}
          {% endfor %}
          {{ copies.results[10:] | map(attribute='changed') | list | to_json }}
          {% for r in stats.results %}
          {% for key in 'exists isreg islnk mode size nlink checksum lnk_target lnk_source pw_name rgrp readable mimetype'.split() %}
          {{ r.item }} {{ key }} {{ r.stat[key] | default('-') | string | replace(out, '') }}
          {% endfor %}
          {% endfor %}
          {{ slurped.content }} {{ temporary.mode }} {{ temporary.path is search('/t[.].+[.]d$') }}
          {% for r in searches.results %}
          {{ r.matched }} {{ r.files | map(attribute='path') | map('replace', out, '') | sort | to_json }}
          {% endfor %}
