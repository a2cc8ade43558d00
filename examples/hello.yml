# Renders a manifest and checks it. Try `-e request=4096`: the run fails, and says how to resume it.
- name: Hello
  hosts: localhost
  gather_facts: false
  vars:
    request: 512
    limit: 1024
  tasks:
    - name: Make a scratch folder
      tempfile: {state: directory}
      register: scratch

    - name: Render the manifest
      copy:
        dest: "{{ scratch.path }}/collector"
        content: "{{ request }} {{ limit }}\n"

    - name: Apply it
      shell: |
        read request limit <collector
        [ $request -le $limit ] || { echo "collector is invalid: request ${request}Mi is above limit ${limit}Mi" >&2; exit 1; }
      args: {chdir: "{{ scratch.path }}"}
      register: applied
      failed_when:
        any:
          - applied.rc != 0
          - "'deprecated' in applied.stderr"

    - name: Remove the scratch folder
      file: {path: "{{ scratch.path }}", state: absent}
