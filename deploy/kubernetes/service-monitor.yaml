apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: trustalarm
  labels:
    app.kubernetes.io/name: trustalarm
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: trustalarm
  endpoints:
    - port: http
      path: /metrics
      interval: 15s
