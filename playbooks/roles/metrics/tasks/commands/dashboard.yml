- name: Write the dashboard's values
  copy: {content: "{{ metrics_dashboard_values | to_nice_yaml }}", dest: "{{ metrics_work_dir }}/values.yml", mode: "0600"}
  check_mode: false

- name: Install the dashboard chart if it differs
  vars:
    release: dashboard {{ (role_path ~ '/files/dashboard') | quote }} --values {{ (metrics_work_dir ~ '/values.yml') | quote }}
  environment:
    HELM_NAMESPACE: "{{ metrics_namespace }}"
  block:
    - name: Render the chart
      command: helm template {{ release }}
      register: wanted
      changed_when: false
      check_mode: false

    - name: List the deployed releases
      command: helm list --deployed --short
      register: deployed
      changed_when: false
      check_mode: false

    - name: Read the installed manifest
      command: helm get manifest dashboard
      register: installed
      changed_when: false
      check_mode: false
      when: "'dashboard' in deployed.stdout_lines"

    - name: Install or upgrade the release
      command: helm upgrade --install {{ release }}
      when:
        any:
          - installed is skipped
          - installed.stdout.split() != wanted.stdout.split()

- name: Wait for the rollouts
  oc: {args: [rollout, status, "deployment/{{ item }}", --timeout=10m], namespace: "{{ metrics_namespace }}"}
  loop: [collector, dashboard]
  when: cluster_has_nodes | default(true) | bool and not ansible_check_mode
