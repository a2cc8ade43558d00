image: grafana/grafana:11.3.0
replicas: 1
collectorUrl: ""
