- probe:
  register: probed
- copy:
    content: "{{ [probed.given, ansible_role_name, role_name] | to_nice_json }}"
    dest: "{{ out }}/found"
