- lineinfile: {line: "{{ seen | trim }}", path: "{{ out }}/{{ role_name }}", create: true}
  notify: Note
