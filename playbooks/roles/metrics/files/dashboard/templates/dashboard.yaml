apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  sources.yaml: |
    apiVersion: 1
    datasources:
      - {name: collector, type: prometheus, url: {{ required "collectorUrl is required" .Values.collectorUrl | quote }}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      containers:
        - name: dashboard
          image: {{ .Values.image }}
          volumeMounts: [{name: sources, mountPath: /etc/grafana/provisioning/datasources}]
      volumes: [{name: sources, configMap: {name: {{ .Release.Name }}}}]
