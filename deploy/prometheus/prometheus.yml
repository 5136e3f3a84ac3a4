global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  - job_name: orbwatch
    static_configs:
      - targets: ["poller:8642", "page:8642"]
    # The name resolves to every replica.
    dns_sd_configs:
      - { names: [worker], type: A, port: 8642, refresh_interval: 15s }
