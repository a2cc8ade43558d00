- name: App
  set_fact: {trail: "{{ trail | default([]) + [role_name ~ ' ' ~ level_default ~ ' ' ~ level_param | default('none')] }}"}
  changed_when: true
  notify: app changed
