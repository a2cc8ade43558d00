- name: app changed
  set_fact: {trail: "{{ trail + ['handler of ' ~ role_name] }}"}
