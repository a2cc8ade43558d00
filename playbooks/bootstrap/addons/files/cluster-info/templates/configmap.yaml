apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  name: {{ .Values.name | quote }}
  members: {{ join " " .Values.members | quote }}
