- name: Run etcd
  include_role:
    name: bootstrap/daemon
  vars:
    daemon_name: etcd
    members: >-
      {% for host in groups.control_plane %}{{ host }}=https://{{ hostvars[host].node_address }}:2380{{ '' if loop.last else ',' }}{% endfor %}
    daemon_flags:
      - --name={{ inventory_hostname }}
      - --data-dir=/var/lib/etcd
      - --initial-cluster={{ members }}
      - --initial-cluster-token={{ cluster_name }}
      - --listen-peer-urls=https://{{ node_address }}:2380
      - --initial-advertise-peer-urls=https://{{ node_address }}:2380
      - --listen-client-urls=https://{{ node_address }}:2379
      - --advertise-client-urls=https://{{ node_address }}:2379
      - --client-cert-auth
      - --trusted-ca-file={{ pki_dir }}/etcd-ca.crt
      - --cert-file={{ pki_dir }}/etcd.crt
      - --key-file={{ pki_dir }}/etcd.key
      - --peer-client-cert-auth
      - --peer-trusted-ca-file={{ pki_dir }}/etcd-ca.crt
      - --peer-cert-file={{ pki_dir }}/etcd.crt
      - --peer-key-file={{ pki_dir }}/etcd.key

- name: Wait until etcd is healthy
  uri:
    url: https://{{ node_address }}:2379/health
    ca_path: "{{ pki_dir }}/etcd-ca.crt"
    client_cert: "{{ pki_dir }}/etcd.crt"
    client_key: "{{ pki_dir }}/etcd.key"
    use_proxy: false
  register: etcd_health
  until: etcd_health.status == 200
  retries: 60
  delay: 1
