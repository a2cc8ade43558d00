- name: Find the programs that are missing
  shell: for program in {{ cluster_tools_packages | join(' ') }}; do command -v $program >/dev/null || echo $program; done
  register: missing
  changed_when: false
  check_mode: false

- name: Install them from conda-forge
  when: missing.stdout_lines | length > 0
  vars:
    packages: "{{ missing.stdout_lines | map('extract', cluster_tools_packages) | unique }}"
  block:
    - name: Find a conda client
      shell: command -v micromamba || command -v mamba || command -v conda || true
      register: conda
      changed_when: false
      check_mode: false

    - name: Say what to install
      fail:
        msg:
          - "These programs are not on PATH: {{ missing.stdout_lines | join(', ') }}."
          - Install them, or install micromamba and run this again.
          - "It then takes these packages from conda-forge: {{ packages | join(' ') }}."
      when: conda.stdout == ''

    - name: Install into {{ tools_dir }}
      command:
        argv: "{{ [conda.stdout, verb, '--yes', '--prefix', tools_dir, '--override-channels', '--channel', 'conda-forge'] + packages }}"
      vars:
        verb: "{{ 'install' if (tools_dir ~ '/conda-meta') is directory else 'create' }}"
