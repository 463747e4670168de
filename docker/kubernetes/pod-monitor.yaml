# For the Prometheus Operator, which ignores the pods' scrape annotations. It is not in
# kustomization.yaml, because a cluster without the operator refuses this kind.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: cornerd
  labels:
    app.kubernetes.io/name: cornerd
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: cornerd
  podMetricsEndpoints:
    - { port: http, path: /metrics, interval: 15s }
