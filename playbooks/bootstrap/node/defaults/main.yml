cluster_name: bootstrap
service_network: 10.96.0.0/16
kubeconfig_dest: ~/.kube/{{ cluster_name }}.conf

# Programs to download, each with `name`, `url` and `checksum`.
node_downloads: []
node_bin_dir: /usr/local/bin
node_sysctls:
  net.ipv4.ip_forward: 1

config_dir: /etc/kubernetes
pki_dir: "{{ config_dir }}/pki"
first_node: "{{ groups.control_plane | first }}"
