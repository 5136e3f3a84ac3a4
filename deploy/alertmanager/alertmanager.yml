route:
  receiver: on-call
  # One notification for each event, group, feed, fleet or receiver.
  group_by: [alertname, job, event_id, group, feed, fleet, receiver]
  group_wait: 5s
  group_interval: 5m
  repeat_interval: 24h
  routes:
    - matchers: [alertname = OrbwatchWatchdog]
      receiver: dead-mans-switch
      group_wait: 0s
      group_interval: 1m
      repeat_interval: 1m

receivers:
  # Until you add a way to reach you here, alerts only show in Alertmanager and Grafana.
  - name: on-call
    # webhook_configs:
    #   - url: https://pager.example.org/orbwatch
    #     send_resolved: false  # Alertmanager also resolves every alert when Prometheus has been down for minutes
  # Name a service on another machine that pages you when these calls stop. It is your only alarm if this one dies.
  - name: dead-mans-switch
    # webhook_configs:
    #   - url: https://heartbeat.example.org/orbwatch
    #     send_resolved: false

inhibit_rules:
  - source_matchers: [alertname = OrbwatchPairCritical]
    target_matchers: [alertname = OrbwatchPairWarning]
    equal: [event_id]
  - source_matchers: ['alertname =~ "OrbwatchAbsent|OrbwatchShardsUnowned"']
    target_matchers: [alertname = OrbwatchWorkerMissing]
    equal: [job]
