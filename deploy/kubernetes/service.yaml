apiVersion: v1
kind: Service
metadata:
  name: trustalarm
  labels:
    app.kubernetes.io/name: trustalarm
spec:
  selector:
    app.kubernetes.io/name: trustalarm
  ports:
    - name: http
      port: 8000
      targetPort: http
