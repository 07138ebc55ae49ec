apiVersion: 1

datasources:
  - name: Prometheus
    uid: trustalarm-prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true
    jsonData:
      # The scrape interval, from which Grafana works out its rate windows.
      timeInterval: 15s
