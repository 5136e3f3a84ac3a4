route:
  receiver: on-call
  # One notification for each event, group or feed.
  group_by: [alertname, event_id, group, feed]
  group_wait: 5s
  group_interval: 5m
  repeat_interval: 24h

receivers:
  # Until you add a way to reach you here, alerts only show in Alertmanager and Grafana.
  - name: on-call
    # webhook_configs:
    #   - url: https://pager.example.org/orbwatch

inhibit_rules:
  - source_matchers: [alertname = OrbwatchPairCritical]
    target_matchers: [alertname = OrbwatchPairWarning]
    equal: [event_id]
  - source_matchers: ['alertname =~ "OrbwatchAbsent|OrbwatchShardsUnowned"']
    target_matchers: [alertname = OrbwatchWorkerMissing]
