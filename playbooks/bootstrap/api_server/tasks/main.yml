- name: Run the API server
  include_role:
    name: bootstrap/daemon
  vars:
    daemon_name: kube-apiserver
    addresses: "{{ groups.control_plane | map('extract', hostvars, 'node_address') }}"
    daemon_flags:
      - --advertise-address={{ node_address }}
      - --etcd-servers={{ addresses | map('regex_replace', '^(.+)$', 'https://\1:2379') | join(',') }}
      - --etcd-cafile={{ pki_dir }}/etcd-ca.crt
      - --etcd-certfile={{ pki_dir }}/etcd.crt
      - --etcd-keyfile={{ pki_dir }}/etcd.key
      - --tls-cert-file={{ pki_dir }}/api-server.crt
      - --tls-private-key-file={{ pki_dir }}/api-server.key
      - --client-ca-file={{ pki_dir }}/ca.crt
      - --authorization-mode=Node,RBAC
      - --service-account-issuer=https://kubernetes.default.svc
      - --service-account-key-file={{ pki_dir }}/service-accounts.key
      - --service-account-signing-key-file={{ pki_dir }}/service-accounts.key
      - --service-cluster-ip-range={{ service_network }}

- name: Wait until the API server listens
  wait_for:
    port: 6443
    timeout: 180

- name: Wait until the API server is ready
  uri:
    url: https://{{ node_address }}:6443/readyz
    ca_path: "{{ pki_dir }}/ca.crt"
    use_proxy: false
  register: api_health
  until: api_health.status == 200
  retries: 180
  delay: 1

- name: Read the administrator's credentials
  slurp:
    src: "{{ pki_dir }}/{{ item }}"
  loop: [ca.crt, admin.crt, admin.key]
  register: credentials
  no_log: true

- name: Write the kubeconfig
  template:
    src: kubeconfig.j2
    dest: "{{ config_dir }}/admin.conf"
    mode: "0600"

- name: Fetch the kubeconfig
  fetch:
    src: "{{ config_dir }}/admin.conf"
    dest: "{{ kubeconfig_dest }}"
    flat: true
  when: inventory_hostname == first_node
