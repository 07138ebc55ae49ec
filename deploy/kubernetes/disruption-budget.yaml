apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: trustalarm
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: trustalarm
