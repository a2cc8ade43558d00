- name: See whether the folder holds a control plane
  stat: {path: "{{ control_plane_dir }}/ports"}
  register: ports

- name: Stop its programs
  shell:
    cmd: |
      if [ -f {{ item }}.pid ] && {{ control_plane_is_running }}; then
        kill -9 "$(cat {{ item }}.pid)"
        while {{ control_plane_is_running }}; do sleep 0.1; done
        echo stopped
      fi
      rm -f {{ item }}.pid
    chdir: "{{ control_plane_dir }}"
  loop: [kube-controller-manager, kube-apiserver, etcd]
  when: ports.stat.exists
  register: program
  changed_when: program.stdout == 'stopped'
  timeout: 30

# Only its own files go, as `cluster_dir` can be a folder that holds other things.
- name: Remove its data
  file: {path: "{{ control_plane_dir }}/{{ item }}", state: absent}
  loop: [etcd, certs, sa.key, token, tokens.csv, kubeconfig, env, etcd.log, kube-apiserver.log, kube-controller-manager.log, ports]
  when: state == 'absent' and ports.stat.exists
