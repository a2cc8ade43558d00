- hosts: node1
  gather_facts: false
  become: true
  vars:
    site: http://127.0.0.1:8000
  tasks:
    - shell: mkdir /mnt/site && cd /mnt/site && head -c 300000 /dev/urandom >blob && sha256sum blob >sums && tar czf blob.tgz blob
    - shell: cd /mnt/site && /usr/bin/python3 {{ playbook_dir }}/server.py >/dev/null 2>&1 &
    - wait_for: {port: 8000, timeout: 30, sleep: 0}
    - {wait_for: {port: 22, search_regex: 'SSH-(?P<version>[\d.]+)'}, register: greeting}
    - wait_for: {port: 8001, state: stopped}
    - wait_for: {port: 8001, state: drained}
    - {wait_for: {host: 10.99.0.1, port: 22, state: drained, timeout: 0}, ignore_errors: true, register: busy}
    - assert: {that: [greeting.match_groupdict.version == '2.0', busy is failed]}

    - {uri: {url: "{{ site }}/echo", method: POST, body: {a: [1, b c]}, body_format: form-urlencoded}, register: form}
    - {uri: {url: "{{ site }}/echo/private", user: ann, password: pw}, register: asked}
    - {uri: {url: "{{ site }}/away", user: ann, password: pw, force_basic_auth: true}, register: moved}
    - {uri: {url: "http://site.invalid/echo"}, environment: {http_proxy: "{{ site }}"}, register: proxied}
    - {uri: {url: "{{ site }}/echo"}, environment: {http_proxy: "http://127.0.0.1:8001", no_proxy: 127.0.0.1}}
    - {uri: {url: "{{ site }}/nothing"}, ignore_errors: true, register: missing}
    - {uri: {url: "http://127.0.0.1:8001"}, ignore_errors: true, register: closed}
    - assert:
        that:
          - form.json.body == 'a=1&a=b+c' and form.content_type == 'application/json'
          - asked.json.login == 'Basic YW5uOnB3'
          - moved.redirected and moved.json.login is none
          - proxied.json.path == 'http://site.invalid/echo'
          - missing is failed and missing.status == 404 and closed.status == -1

    - {uri: {url: "{{ site }}/echo", method: POST, body: {a: b, f: {content: c, filename: n}}, body_format: form-multipart}, register: parts}
    - {uri: {url: "{{ site }}/sums", dest: /mnt}}
    - {command: cmp /mnt/sums /mnt/site/sums}
    - assert: {that: "'name=\"f\"; filename=\"n\"' in parts.json.body"}

    - {get_url: {url: "{{ site }}/blob", dest: /mnt/checked, checksum: "sha256:{{ site }}/sums", mode: "0700"}, loop: [1, 2], register: checked}
    - {get_url: {url: "{{ site }}/blob", dest: /mnt/dated}, loop: [1, 2], register: dated}
    - {get_url: {url: "{{ site }}/sums", dest: /mnt/checked, checksum: "sha256:00"}, ignore_errors: true, register: wrong}
    - {get_url: {url: "{{ site }}/cut", dest: /mnt/checked, force: true}, ignore_errors: true, register: cut}
    - {unarchive: {src: "{{ site }}/blob.tgz", dest: /mnt, remote_src: true}, loop: [1, 2], register: unpacked}
    - shell: cmp /mnt/checked /mnt/site/blob && cmp /mnt/blob /mnt/dated
    - assert: {that: ["'did not match' in wrong.msg", cut is failed, "dated.results[1].status_code == 304"]}
    - assert: {that: "lookup('vars', item).results | map(attribute='changed') == [true, false]"}
      loop: [checked, dated, unpacked]

    - shell: |
        cd /mnt
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=own -addext subjectAltName=IP:127.0.0.1 -keyout key -out certificate
        openssl s_server -accept 127.0.0.1:8443 -www -cert certificate -key key >/dev/null 2>&1 &
        openssl s_server -accept 127.0.0.1:8444 -www -cert certificate -key key -Verify 1 >/dev/null 2>&1 &
    - wait_for: {port: 8443, timeout: 30, sleep: 0}
    - {uri: {url: "https://127.0.0.1:8443"}, ignore_errors: true, register: untrusted}
    - uri: {url: "https://127.0.0.1:8443", validate_certs: false}
    - uri: {url: "https://127.0.0.1:8443", ca_path: /mnt/certificate}
    - {uri: {url: "https://localhost:8443", ca_path: /mnt/certificate}, ignore_errors: true, register: misnamed}
    - assert: {that: ["'certificate' in untrusted.msg", "'not valid for name' in misnamed.msg"]}
    - wait_for: {port: 8444, timeout: 30, sleep: 0}
    - {uri: {url: "https://127.0.0.1:8444", validate_certs: false}, ignore_errors: true, register: nameless}
    - assert: {that: nameless is failed}
    - uri: {url: "https://127.0.0.1:8444", validate_certs: false, client_cert: /mnt/certificate, client_key: /mnt/key}
