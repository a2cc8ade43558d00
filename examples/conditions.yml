# A failure passes only if the condition names it. Try `-e error=Forbidden`.
- hosts: localhost
  gather_facts: false
  tasks:
    - name: Create the project
      shell: echo "Error from server ($ERROR)" >&2; exit 1
      environment: {ERROR: "{{ error | default('AlreadyExists') }}"}
      register: created
      failed_when:
        all:
          - created.rc != 0
          - not: "'AlreadyExists' in created.stderr"
