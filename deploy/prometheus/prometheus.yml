global:
  scrape_interval: 15s
  evaluation_interval: 1m

rule_files:
  - rules.yml

scrape_configs:
  - job_name: trustalarm
    static_configs:
      - targets: ["trustalarm:8000"]
