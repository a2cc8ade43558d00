# A Kubernetes control plane on the hosts of the group `control_plane`: certificates, etcd, API servers and add-ons.
#
#   strictplay -i playbooks/bootstrap/inventory.ini playbooks/bootstrap.yml
#   kubectl --kubeconfig ~/.kube/bootstrap.conf get namespaces
#
# The hosts need openssl, etcd and kube-apiserver, and the first one helm. `node_downloads` can fetch them.
# Settings are in bootstrap/node/defaults/main.yml.
- name: Control plane
  hosts: control_plane
  become: true
  roles:
    - bootstrap/node
    - bootstrap/certificates
    - bootstrap/etcd
    - bootstrap/api_server
    - bootstrap/addons
