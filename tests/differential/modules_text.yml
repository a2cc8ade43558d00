- hosts: localhost
  gather_facts: false
  vars:
    lines:
      - {line: a=1}
      - {line: end}
      - {line: new}
      - {line: a=9, regexp: ^a=}
      - {line: a=9, regexp: ^a=, firstmatch: true}
      - {line: 'b=\1\1', regexp: '^b=(\d)$', backrefs: true}
      - {line: 'c=\1', regexp: '^c=(\d)$', backrefs: true}
      - {line: b=2, regexp: ^nothing}
      - {line: x, search_string: "[main]"}
      - {line: x, insertafter: ^a=}
      - {line: x, insertafter: nothing}
      - {line: x, insertbefore: ^a=, firstmatch: true}
      - {line: x, insertbefore: BOF}
      - {line: x, insertbefore: nothing}
      - {line: b=2, insertbefore: ^end}
      - {regexp: ^a=, state: absent}
      - {line: end, state: absent, mode: "0600"}
    blocks:
      - {block: "x\ny"}
      - {block: x, insertafter: ^a=, prepend_newline: true, append_newline: true}
      - {block: x, insertbefore: BOF, marker: "<{mark}>", marker_begin: in, marker_end: out}
      - {block: x, insertbefore: '(?m)^a=1\nb'}
      - {block: x, marker: "{mark}", marker_begin: a=1, marker_end: a=3}
      - {state: absent, marker: "{mark}", marker_begin: a=1, marker_end: a=3}
      - {state: absent}
    replacements:
      - {regexp: '^(\w)=(?P<n>\d)$', replace: '\g<n>:\1'}
      - {regexp: '\d', replace: N, after: b=}
      - {regexp: '\d', replace: N, before: a=}
      - {regexp: '\d', replace: N, after: '\[main\]', before: 2}
      - {regexp: '(?<=a)=\d\n'}
      - {regexp: '^', replace: '# '}
      - {regexp: nothing}
  tasks:
    - shell: |
        cd {{ out }}
        for name in $(seq -f line%g 0 16) $(seq -f block%g 0 6) $(seq -f replace%g 0 6); do
          printf '[main]\na=1\nb=2\na=3\nend' > $name
        done
    - lineinfile: "{{ item | combine({'path': out ~ '/line' ~ index}) }}"
      loop: "{{ lines }}"
      loop_control: {index_var: index}
      register: line_results
    - blockinfile: "{{ item | combine({'path': out ~ '/block' ~ index}) }}"
      loop: "{{ blocks }}"
      loop_control: {index_var: index}
      register: block_results
    - replace: "{{ item | combine({'path': out ~ '/replace' ~ index}) }}"
      loop: "{{ replacements }}"
      loop_control: {index_var: index}
      register: replace_results
    - lineinfile: {path: "{{ out }}/new/line", line: a, create: true, mode: "0600"}
    - blockinfile: {path: "{{ out }}/new/block", block: a, create: true}
    - blockinfile: {path: "{{ out }}/new/block", block: a, create: true}
    - lineinfile: {path: "{{ out }}/missing", line: a}
      ignore_errors: true
    - copy:
        dest: "{{ out }}/results"
        content: |
          {% for r in line_results.results + block_results.results + replace_results.results %}
          {{ r.item | to_json(sort_keys=true) }} {{ r.changed }}
          {% endfor %}
