- hosts: node1
  gather_facts: false
  become: true
  tasks:
    - name: Replace the host's packages and sources with a small repository
      shell: |
        rm -rf /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/* /var/lib/apt/lists/*
        : >/var/lib/dpkg/status
        : >/var/lib/dpkg/triggers/File
        mkdir -p /mnt/repository/tree/DEBIAN
        cd /mnt/repository
        for version in 1.0 2.0; do
          printf 'Package: demo\nVersion: %s\nArchitecture: all\nMaintainer: Nobody\nDescription: Demo\n' $version >tree/DEBIAN/control
          dpkg-deb --build tree demo_$version.deb
          cat tree/DEBIAN/control >>Packages
          printf 'Filename: ./demo_%s.deb\nSize: %s\nSHA256: %.64s\n\n' $version \
            $(stat -c %s demo_$version.deb) "$(sha256sum demo_$version.deb)" >>Packages
        done
        echo 'deb [trusted=yes] file:/mnt/repository ./' >/etc/apt/sources.list
    - {apt: {update_cache: true}, register: updated}
    - {apt: {name: demo}, check_mode: true, register: planned}
    - {apt: {name: demo=1.*, cache_valid_time: 600}, loop: [1, 2], register: pinned}
    - {package: {name: demo}, register: kept}
    - {package: {name: demo, state: latest}, loop: [1, 2], register: upgraded}
    - {command: dpkg-query -W demo, register: version}
    - {apt: {name: dem*, state: absent}, loop: [1, 2], register: removed}
    - {apt: {deb: /mnt/repository/demo_1.0.deb}, loop: [1, 2], register: from_file}
    - {apt: {upgrade: dist}, loop: [1, 2], register: all}
    - {apt: {name: missing}, ignore_errors: true, register: unknown}
    - {apt: {name: demo>=3}, ignore_errors: true, register: too_new}
    - assert:
        that:
          - updated.cache_updated and not pinned.results[0].cache_updated and planned is changed and kept is not changed
          - version.stdout.split() == ['demo', '2.0']
          - "'Unable to locate package' in unknown.msg and too_new is failed"
    - assert: {that: "lookup('vars', item).results | map(attribute='changed') == [true, false]"}
      loop: [pinned, upgraded, removed, from_file, all]
