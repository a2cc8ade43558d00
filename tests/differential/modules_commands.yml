- hosts: localhost
  gather_facts: false
  tasks:
    - copy:
        dest: "{{ out }}/tool"
        content: |
          #!/bin/sh
          printf '[%s]' "$@"
          echo
    - command: printf '[%s]' a 'b c' "$WORD" '${WORD}s' $UNSET \#d
      environment: {WORD: word}
      register: words
    - command:
        argv: [printf, "%s\n\n", $HOME]
        expand_argument_vars: false
        strip_empty_ends: false
      register: argv
    - command: {cmd: wc -c, stdin: abc}
      register: newline
    - command: {cmd: wc -c, stdin: abc, stdin_add_newline: false}
      register: no_newline
    - command: touch made chdir={{ out }} creates=made
      register: made
    - command: touch twice chdir={{ out }} creates=ma*
      register: not_made
    - command: touch removed chdir={{ out }} removes=absent
      register: not_removed
    - command: touch checked chdir={{ out }}
      check_mode: true
      register: checked
    - command: touch checked chdir={{ out }} creates=checked
      check_mode: true
      register: checked_creates
    - shell: echo out; echo err >&2; exit 3
      ignore_errors: true
      register: failed
    - shell: no-such-program; kill -9 $$
      ignore_errors: true
      register: killed
    - shell: {cmd: "a=(x y); echo ${a[1]} | tr a-z A-Z", executable: /bin/bash}
      register: bash
    - copy:
        dest: "{{ out }}/results"
        content: |
          {% for r in [words, argv, newline, no_newline, made, not_made, not_removed, checked, checked_creates, failed, killed, bash] %}
          {{ [r.cmd, r.rc, r.stdout, r.stderr, r.msg, r.changed, r.failed, r is skipped] | to_json }}
          {% endfor %}
    - script: "{{ out }}/tool a 'b c'"
      register: script
    - script: "{{ out }}/tool"
      args: {creates: "{{ out }}/made"}
      register: skipped_script
    - raw: echo raw
      register: raw
    - ping: {data: hello}
      register: ping
    - copy:
        dest: "{{ out }}/others"
        content: "{{ [script.stdout, script.changed, skipped_script is skipped, raw.stdout, raw.changed, ping.ping] | to_json }}"
