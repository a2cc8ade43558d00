# Runs an installer inside the cluster. When the pod is restarted, the run goes on from the task that failed.
#
# The image is yours to build: strictplay, helm, and the playbooks under /installer.
# The key is kept apart from the volume, so that a copy of the volume reveals nothing:
#
#   kubectl create secret generic installer-journal-key --from-literal=key="$(openssl rand -hex 32)"
#   kubectl apply --filename examples/kubernetes-job.yaml
#
# Grant the service account `installer` the rights that your playbook needs.
apiVersion: v1
kind: ServiceAccount
metadata: {name: installer}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: installer-journal}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: installer}
spec:
  backoffLimit: 5
  podFailurePolicy:
    rules:
      # Exit 1 is a refusal, which no retry can mend.
      - {action: FailJob, onExitCodes: {operator: In, values: [1]}}
  template:
    spec:
      serviceAccountName: installer
      restartPolicy: Never
      containers:
        - name: installer
          image: registry.example/installer:1.0.0
          workingDir: /installer
          command: [strictplay, --resume, --inventory, playbooks/inventory, playbooks/metrics.yml]
          env:
            - {name: STRICTPLAY_STATE_DIR, value: /journal/state}
            - {name: STRICTPLAY_KEY_FILE, value: /key/key}
            # Files that finished tasks wrote must outlive the pod too.
            - {name: XDG_CACHE_HOME, value: /journal/cache}
          volumeMounts:
            - {name: journal, mountPath: /journal}
            - {name: key, mountPath: /key, readOnly: true}
      volumes:
        - {name: journal, persistentVolumeClaim: {claimName: installer-journal}}
        - {name: key, secret: {secretName: installer-journal-key}}
