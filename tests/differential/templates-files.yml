- name: Template files and their options
  hosts: localhost
  gather_facts: false
  vars:
    ports: [80, 443]
    sources:
      lone: !unsafe "{{ ports }}\n"
      empty: !unsafe "{% if false %}x{% endif %}\n"
      loop: !unsafe "# {{ ansible_managed }}\n  {% for port in ports %}\n{{ port }}{{ '\\t' }}\n  {% endfor %}\n\n"
      whole: !unsafe "#jinja2: lstrip_blocks: True\n{% include 'loop.j2' %}{{ template_destpath | basename }}\n"
  tasks:
    - name: Write the templates
      copy:
        content: "{{ item.value }}"
        dest: "{{ out }}/{{ item.key }}.j2"
      with_dict: "{{ sources }}"

    - name: Render them
      template:
        src: "{{ out }}/{{ item }}.j2"
        dest: "{{ out }}/{{ item }}.txt"
      loop: "{{ sources | list }}"

    - name: Render with options
      template:
        src: "{{ out }}/loop.j2"
        dest: "{{ out }}/options.txt"
        trim_blocks: false
        newline_sequence: '\r\n'
