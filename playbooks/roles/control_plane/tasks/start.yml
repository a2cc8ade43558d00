- name: Make its folder
  file: {path: "{{ control_plane_dir }}", state: directory, mode: "0700"}

- name: Choose three free ports
  shell:
    cmd: |
      for first in 20000 24000 28000; do
        port=$(( first + RANDOM % 4000 ))
        while (: </dev/tcp/127.0.0.1/$port) 2>/dev/null; do port=$(( port + 1 )); done
        echo $port
      done >ports
    executable: bash
    chdir: "{{ control_plane_dir }}"
    creates: ports

- name: Make the key for service accounts
  command: {cmd: openssl genrsa -out sa.key 2048, chdir: "{{ control_plane_dir }}", creates: sa.key}

- name: Write the credentials
  template: {src: "{{ item }}.j2", dest: "{{ control_plane_dir }}/{{ item }}", mode: "0600"}
  vars:
    token: "{{ lookup('password', control_plane_dir ~ '/token', chars=['ascii_letters', 'digits'], length=32) }}"
  loop: [tokens.csv, kubeconfig, env]

- name: Start etcd and the API server
  include_tasks: program.yml
  loop: [etcd, kube-apiserver]

- name: Wait for the API server
  block:
    - name: Ask whether it is ready
      shell:
        cmd: kill -0 "$(cat etcd.pid)" "$(cat kube-apiserver.pid)" || exit 99; kubectl --kubeconfig kubeconfig get --raw /readyz
        chdir: "{{ control_plane_dir }}"
      register: ready
      changed_when: false
      until: ready.rc == 0
      abort_when: ready.rc == 99
      retries: 240
      delay: 0.5
  rescue:
    - name: Show why it is not
      shell: {cmd: "tail -n 8 etcd.log kube-apiserver.log >&2; exit 1", chdir: "{{ control_plane_dir }}"}

- name: Start the controllers
  include_tasks: program.yml
  loop: [kube-controller-manager]

- name: Say how to use it
  debug:
    msg: "The control plane is up. To use it: . {{ control_plane_dir | quote }}/env"
