- hosts: web1
  gather_facts: false
  vars:
    trail: []
    users: [{name: a, keys: [1, 2]}, {name: b, keys: [3]}]
  tasks:
    - {set_fact: &note {trail: "{{ trail + [item] }}"}, with_items: [[1, 2], 3]}
    - {set_fact: *note, with_dict: {a: 1}}
    - {set_fact: *note, with_nested: [[a, b], [1]]}
    - {set_fact: *note, with_sequence: start=2 end=6 stride=2}
    - {set_fact: *note, with_indexed_items: [a]}
    - {set_fact: *note, with_subelements: ["{{ users }}", keys]}
    - {set_fact: *note, loop: "{{ absent }}", when: absent is defined}
    - {set_fact: *note, loop: [1, 2, 3], loop_control: {break_when: item == 2}}
    - set_fact: {trail: "{{ trail + [[at, ansible_loop]] }}"}
      loop: [x, y]
      loop_control: {index_var: at, extended: true}
    - {debug: {msg: "{{ item }}"}, loop: [1, 2], when: item > 1, register: some}
    - {debug: , loop: [], register: empty}
    - {debug: , when: false, register: skipped}
    - {command: "test {{ item }} = a", loop: [a, b], register: mixed, ignore_errors: true}
    - {shell: "echo >> {{ out }}/tries; wc -l < {{ out }}/tries", register: tried, until: tried.stdout == '2', delay: 0}
    - set_fact: word=text number=5 spaced="a b"
    - {command: printenv A B, environment: {A: 1, B: "{{ word }}"}, register: printed}
    - set_fact:
        trail: "{{ trail + [found] }}"
      vars:
        found:
          - "{{ [word, number, spaced, printed.stdout_lines, tried.attempts] }}"
          - "{{ [some.results | map(attribute='item'), some.results[0] is skipped, some.results[1].msg, some is skipped] }}"
          - "{{ [empty.results, empty is skipped, skipped is skipped, skipped is changed, skipped.false_condition] }}"
          - "{{ [mixed is failed, mixed is changed, mixed.msg, mixed.results | map(attribute='rc')] }}"
    - import_tasks: tasks/write.yml
