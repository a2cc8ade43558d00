- name: Restart etcd
  service:
    name: etcd
    state: restarted
    daemon_reload: true
