control_plane_dir: "{{ cluster_dir | expanduser | realpath }}"
control_plane_ports: "{{ lookup('file', control_plane_dir ~ '/ports').split() }}"
control_plane_client_url: http://127.0.0.1:{{ control_plane_ports[0] }}
control_plane_peer_url: http://127.0.0.1:{{ control_plane_ports[1] }}

control_plane_programs:
  etcd:
    - --data-dir=etcd
    - --listen-client-urls={{ control_plane_client_url }}
    - --advertise-client-urls={{ control_plane_client_url }}
    - --listen-peer-urls={{ control_plane_peer_url }}
    - --initial-advertise-peer-urls={{ control_plane_peer_url }}
    - --initial-cluster=default={{ control_plane_peer_url }}
  kube-apiserver:
    - --etcd-servers={{ control_plane_client_url }}
    - --bind-address=127.0.0.1
    - --advertise-address=127.0.0.1
    - --endpoint-reconciler-type=none
    - --secure-port={{ control_plane_ports[2] }}
    - --cert-dir=certs
    - --token-auth-file=tokens.csv
    - --service-account-key-file=sa.key
    - --service-account-signing-key-file=sa.key
    - --service-account-issuer=https://localhost
    - --authorization-mode=RBAC
    # Service addresses are loopback too, so that a webhook is never dialled off this machine.
    - --service-cluster-ip-range=127.96.0.0/16
  kube-controller-manager:
    - --kubeconfig=kubeconfig
    - --secure-port=0
    - --leader-elect=false
    - --service-account-private-key-file=sa.key

# After a reboot, the number in a pid file can belong to another program.
control_plane_is_running: ps -o args= -p "$(cat {{ item }}.pid)" | grep -q '{{ item }} --'
