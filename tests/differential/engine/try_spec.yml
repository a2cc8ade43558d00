- block:
    - import_role: {name: specified}
      vars:
        size: "{{ item.size | default('small') }}"
        login: "{{ item.login | default({'token': 'a'}) }}"
  rescue:
    - set_fact: {refused: "{{ refused + [item] }}"}
