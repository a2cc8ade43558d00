- name: Describe the certificate for {{ certificate.name }}
  template:
    src: extensions.j2
    dest: "{{ pki_dir }}/{{ certificate.name }}.ext"
    mode: "0640"

- name: Sign the certificate for {{ certificate.name }}
  shell: |
    openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
      -subj {{ certificate.subject | quote }} -keyout {{ certificate.name }}.key |
      openssl x509 -req -days 365 -CA {{ certificate.authority }}.crt -CAkey {{ certificate.authority }}.key \
        -CAcreateserial -extfile {{ certificate.name }}.ext -out {{ certificate.name }}.crt
  args:
    chdir: "{{ pki_dir }}"
    creates: "{{ certificate.name }}.crt"

- name: Set who may read the files for {{ certificate.name }}
  file:
    path: "{{ pki_dir }}/{{ certificate.name }}.{{ item }}"
    group: kube
    mode: "{{ '0600' if certificate.name == 'admin' else '0640' }}"
  loop: [crt, key]
