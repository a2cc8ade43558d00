- name: Expressions, filters and lookups
  hosts: localhost
  gather_facts: false
  vars:
    users: [{name: b, age: 30}, {name: A, age: 20}]
    lazy: {good: "{{ users | length }}", bad: "{{ nope }}"}
    literal: !unsafe "{{ kept }}"
    results:
      native: "{{ users | map(attribute='age') | sum }}"
      text: "n={{ none }} {{ [none, true, 1.0] }} {{ '%03d' % 7 }}"
      omitted: "kept: {{ {'a': nope | default(omit), 'b': 1} }}"
      lazy: "{{ lazy.good }} {{ lazy.bad | default('-') }} {{ nope.a.b is defined }}"
      backslashes: '{{ "a.b" | regex_replace("(\w)\.(\w)", "\2\1") }}'
      grown: "{% set names = [] %}{% for user in users %}{{ names.append(user.name | lower) }}{% endfor %}{{ names }}"
      literal: "{{ literal }}"
      command: "{{ lookup('pipe', 'printf \"%s\" \"{\" \"{ 1 }\" \"}\"') }}"
      host: "{{ hostvars[inventory_hostname].inventory_hostname }}"
      yaml: "{{ users | to_nice_yaml(indent=2) }}"
  tasks:
    - name: Write the results
      copy:
        content: "{{ results | to_nice_json }}"
        dest: "{{ out }}/results.json"

    - name: Backslashes in a condition are escapes
      copy:
        content: "{{ item }}"
        dest: "{{ out }}/matched-{{ item }}"
      with_sequence: start=9 end=10 format=a.%d
      when: item is match('a\\.\\d$')
