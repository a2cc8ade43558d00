- name: Choose the address
  set_fact:
    node_address: "{{ node_address | default(ansible_host) }}"

- name: Download the programs
  get_url:
    url: "{{ item.url }}"
    checksum: "{{ item.checksum }}"
    dest: "{{ node_bin_dir }}/{{ item.name }}"
    mode: "0755"
  loop: "{{ node_downloads }}"

- name: Check that the programs run
  command: "{{ item }}"
  loop:
    - openssl version
    - "{{ node_bin_dir }}/etcd --version"
    - "{{ node_bin_dir }}/kube-apiserver --version"
  changed_when: false
  check_mode: false

- name: Create the group that may read the keys
  group:
    name: kube
    system: true

- name: Create the user that runs the servers
  user:
    name: kube
    group: kube
    system: true
    home: /var/lib/kube
    create_home: false
    shell: /bin/false

- name: Create the folders
  file:
    path: "{{ item.path }}"
    state: directory
    owner: "{{ item.owner }}"
    group: kube
    mode: "{{ item.mode }}"
  loop:
    - {path: "{{ pki_dir }}", owner: root, mode: "0750"}
    - {path: /var/lib/etcd, owner: kube, mode: "0700"}

- name: Set the kernel's parameters
  ansible.posix.sysctl:
    name: "{{ item.key }}"
    value: "{{ item.value }}"
    sysctl_file: /etc/sysctl.d/90-kubernetes.conf
  loop: "{{ node_sysctls | dict2items }}"
