- name: Note
  lineinfile: {line: "{{ seen | trim }}", path: "{{ out }}/handler", create: true}
