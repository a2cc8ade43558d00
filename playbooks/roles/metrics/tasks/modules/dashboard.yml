- name: Install the dashboard chart
  helm:
    name: dashboard
    chart_ref: "{{ role_path }}/files/dashboard"
    release_namespace: "{{ metrics_namespace }}"
    values: "{{ metrics_dashboard_values }}"
