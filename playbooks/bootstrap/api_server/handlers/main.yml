- name: Restart kube-apiserver
  service:
    name: kube-apiserver
    state: restarted
    daemon_reload: true
