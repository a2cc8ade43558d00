- name: Render the {{ component }} manifest
  template: {src: "{{ component }}.yml.j2", dest: "{{ metrics_work_dir }}/{{ component }}.yml", mode: "0600"}
  check_mode: false

- name: Apply the {{ component }} manifest
  k8s: {src: "{{ metrics_work_dir }}/{{ component }}.yml", apply: true}
  when: metrics_method == 'modules'

- name: Apply the {{ component }} manifest with oc
  oc: {args: [apply, --filename, "{{ metrics_work_dir }}/{{ component }}.yml"]}
  when: metrics_method == 'commands'
