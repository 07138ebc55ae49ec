apiVersion: 1

providers:
  - name: trustalarm
    folder: trustalarm
    type: file
    options:
      path: /etc/grafana/dashboards
