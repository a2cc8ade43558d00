- name: Start {{ item }}
  shell:
    cmd: |
      if ! { [ -f {{ item }}.pid ] && {{ control_plane_is_running }}; }; then
        nohup {{ item }} {{ control_plane_programs[item] | map('quote') | join(' ') }} >{{ item }}.log 2>&1 </dev/null &
        echo $! >{{ item }}.pid
        echo started
      fi
    chdir: "{{ control_plane_dir }}"
  register: program
  changed_when: program.stdout == 'started'
