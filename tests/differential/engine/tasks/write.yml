- copy: {content: "{{ trail | to_nice_json }}", dest: "{{ out }}/{{ inventory_hostname }}", mode: "0644"}
  tags: always
