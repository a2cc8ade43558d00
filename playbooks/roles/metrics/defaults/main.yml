# `modules` or `commands`.
metrics_method: modules
metrics_namespace: metrics
metrics_work_dir: "{{ lookup('env', 'XDG_CACHE_HOME') or lookup('env', 'HOME') ~ '/.cache' }}/strictplay/metrics/{{ metrics_namespace }}"

metrics_collector_image: prom/prometheus:v3.0.0
metrics_collector_replicas: 1
metrics_collector_requests_memory: 512Mi
metrics_collector_limits_memory: 1Gi
metrics_scrape_interval: 30s
metrics_scrape_roles: [node, pod]

metrics_dashboard_values:
  image: grafana/grafana:11.3.0
  replicas: 1
  collectorUrl: http://collector.{{ metrics_namespace }}.svc:9090
