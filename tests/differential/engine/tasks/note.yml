- set_fact: {trail: "{{ trail | default([]) + [note] }}"}
  tags: always
