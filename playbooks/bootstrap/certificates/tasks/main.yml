- name: Create what all hosts share, on the first
  when: inventory_hostname == first_node
  block:
    - name: Create the authorities
      # etcd has its own, so that a Kubernetes client's certificate does not open the database.
      command: >-
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650
        -subj /CN={{ item }} -keyout {{ item }}.key -out {{ item }}.crt
      args:
        chdir: "{{ pki_dir }}"
        creates: "{{ item }}.crt"
      loop: [ca, etcd-ca]

    - name: Create the key that signs service account tokens
      command: openssl genrsa -out {{ pki_dir }}/service-accounts.key 2048
      args:
        creates: "{{ pki_dir }}/service-accounts.key"

- name: Read the shared files
  slurp:
    src: "{{ pki_dir }}/{{ item }}"
  loop: [ca.crt, ca.key, etcd-ca.crt, etcd-ca.key, service-accounts.key]
  delegate_to: "{{ first_node }}"
  run_once: true
  register: shared_files
  no_log: true

- name: Write the shared files
  copy:
    content: "{{ item.content | b64decode }}"
    dest: "{{ item.source }}"
    group: kube
    mode: "{{ '0600' if item.source.endswith('ca.key') else '0640' }}"
  loop: "{{ shared_files.results }}"
  no_log: true

- name: Issue this host's certificates
  include_tasks: issue.yml
  loop:
    - {name: etcd, authority: etcd-ca, subject: "/CN={{ inventory_hostname }}", usage: "serverAuth,clientAuth"}
    - {name: api-server, authority: ca, subject: /CN=kube-apiserver, usage: serverAuth}
    - {name: admin, authority: ca, subject: "/O=system:masters/CN=admin", usage: clientAuth}
  loop_control:
    loop_var: certificate
    label: "{{ certificate.name }}"
