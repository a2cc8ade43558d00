- set_fact:
    trail: "{{ trail | default([]) + [dict(names | zip(query('vars', *names)))] }}"
  vars:
    names: "{{ query('varnames', '^(level|lazy)_') | sort }}"
