- name: Base
  set_fact: {trail: "{{ trail | default([]) + ['base ' ~ flavour | default('plain') ~ ' ' ~ level_default] }}"}
