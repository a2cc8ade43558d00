- name: Check the settings
  assert:
    that:
      all:
        - metrics_method in ['modules', 'commands']
        - metrics_collector_replicas | int > 0
    quiet: true

- name: Make the folder for manifests
  file: {path: "{{ metrics_work_dir }}", state: directory, mode: "0700"}

- name: Install each component
  include_tasks: component.yml
  loop: [namespace, access, config, collector]
  loop_control: {loop_var: component}

- name: Install the dashboard
  include_tasks: "{{ metrics_method }}/dashboard.yml"
