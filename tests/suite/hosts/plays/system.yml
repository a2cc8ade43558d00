- hosts: node1
  gather_facts: false
  become: true
  tasks:
    - {group: {name: ops, gid: 4200}, loop: [1, 2], register: groups_made}
    - {user: {name: eve}, check_mode: true, register: planned}
    - user:
        name: eve
        uid: 4201
        groups: ops,users
        comment: Eve O'Neil
        password: $6$salt$hash
        expires: 4102444800
        generate_ssh_key: true
        ssh_key_type: ed25519
      loop: [1, 2]
      register: made
    - {user: {name: eve, groups: [ops], shell: /bin/bash, password_lock: true}, loop: [1, 2], register: altered}
    - {shell: "id -Gn eve; getent passwd eve; getent shadow eve | cut -d: -f2,8", register: eve}
    - {user: {name: eve, state: absent, remove: true}, loop: [1, 2], register: removed}
    - {group: {name: ops, state: absent}, loop: [1, 2], register: groups_removed}
    - {user: {name: eve, group: ops}, ignore_errors: true, register: groupless}
    - assert:
        that:
          - planned is changed and made.results[1].ssh_public_key is match('ssh-ed25519')
          - eve.stdout_lines == ['eve ops', "eve:x:4201:4201:Eve O'Neil:/home/eve:/bin/bash", '!$6$salt$hash:47482']
          - groupless.msg == 'Group ops does not exist'

    - {sysctl: {name: net.ipv4.ip_default_ttl, value: 99, sysctl_file: /etc/sysctl.d/ttl.conf}, loop: [1, 2], register: setting}
    - {sysctl: {name: net.ipv4.ip_default_ttl, value: 999, sysctl_file: /etc/sysctl.d/ttl.conf}, ignore_errors: true, register: refused}
    - {command: cat /proc/sys/net/ipv4/ip_default_ttl /etc/sysctl.d/ttl.conf, register: ttl}
    - assert: {that: [refused is failed, "ttl.stdout_lines == ['99', 'net.ipv4.ip_default_ttl=99']"]}

    - {modprobe: {name: no_such, state: absent, params: a=1, persistent: present}, loop: [1, 2], register: persisted}
    - {command: cat /etc/modules-load.d/no_such.conf /etc/modprobe.d/no_such.conf, register: lines}
    - assert: {that: "lines.stdout_lines == ['no_such', 'options no_such a=1']"}

    - copy: {dest: /etc/systemd/system/demo.service, content: "[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n"}
    - {systemd: {name: demo, enabled: true}, loop: [1, 2], register: enabled}
    - command: test -L /etc/systemd/system/multi-user.target.wants/demo.service
    - {systemd: {daemon-reload: true}, ignore_errors: true, register: reread}
    - assert: {that: "'systemctl daemon-reload' in reread.msg"}
    - {systemd: {name: other, masked: true}, loop: [1, 2], register: masked}
    - {systemd: {name: missing, enabled: true}, ignore_errors: true, register: no_unit}
    - {systemd: {name: demo, state: started}, ignore_errors: true, register: offline}
    - {service: {name: missing, state: started}, ignore_errors: true, register: no_script}
    - assert: {that: [offline is failed, no_unit.msg is match('Could not find'), no_script.msg is match('Could not find')]}

    - name: Restart only as far as a new boot id and a lost connection
      reboot:
        reboot_command: sh -c 'date +%N >/run/boot; p=$$; until grep -q ^sshd /proc/$p/comm; do p=$(cut -d" " -f4 /proc/$p/stat); done; kill -KILL $p'
        boot_time_command: cat /run/boot 2>/dev/null || echo first
      register: rebooted
    - wait_for_connection:
    - {wait_for_connection: {timeout: 1}, vars: {ansible_port: 23}, ignore_errors: true, register: away}
    - assert: {that: [rebooted.rebooted, "'Connection refused' in away.msg"]}

    - assert: {that: "lookup('vars', item).results | map(attribute='changed') == [true, false]"}
      loop: [groups_made, made, altered, removed, groups_removed, setting, persisted, enabled, masked]
