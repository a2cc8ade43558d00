- hosts: localhost
  gather_facts: false
  tasks:
    - file: {path: "{{ out }}/facts", state: directory}
    - copy: {dest: "{{ out }}/facts/site.fact", content: "[Main]\nRack = 4\n"}
    - copy: {dest: "{{ out }}/facts/run.fact", content: "#!/bin/sh\necho '{\"a\": [1]}'\n", mode: "0755"}
    - setup: {fact_path: "{{ out }}/facts"}
    - copy:
        dest: "{{ out }}/all"
        content: |
          {% for name in names.split() %}
          {{ name }}: {{ ansible_facts[name] | to_json(sort_keys=true) }}
          {% endfor %}
          {{ ansible_local | to_json(sort_keys=true) }}
          {{ ansible_facts.interfaces | sort }} {{ ansible_facts.all_ipv4_addresses | sort }}
          {{ ansible_facts.mounts | map(attribute='mount') | sort }}
          {{ ansible_facts.date_time.keys() | sort }} {{ ansible_facts.env.HOME }} {{ ansible_facts.lo.ipv4.netmask }}
      vars:
        names: >-
          architecture default_ipv4 default_ipv6 distribution distribution_major_version distribution_release
          distribution_version dns domain fqdn hostname kernel machine memtotal_mb nodename os_family pkg_mgr
          processor_cores processor_count processor_threads_per_core processor_vcpus selinux service_mgr system
          user_dir user_gid user_id user_shell user_uid
    - setup: {gather_subset: "!all", filter: [ansible_os_*, kernel, ansible_memtotal_mb]}
      register: some
    - copy:
        dest: "{{ out }}/some"
        content: "{{ some.ansible_facts.keys() | select('match', 'ansible_') | sort | to_json }}"
