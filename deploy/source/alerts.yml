# The one source of the Prometheus and Grafana rules. After a change, run: python -m deploy.generate
#
# JOB and SHARD_COUNT are filled in. An expression must return a positive value for each alert and nothing otherwise.
# Templates use `.Labels`, which both Prometheus and Grafana know. Every rule has a section in docs/runbook.md.

# These fire on the monitor's verdict, which needs no hold time, and only on live data. `max_over_time` bridges a
# restart and `max by` drops the instance, so an alert neither resolves nor repeats when its shard moves.
orbit:
  - alert: OrbwatchPairCritical
    severity: critical
    for: 0s
    expr: |
      max by (event_id, kind, objects, fleets, link) (
        max_over_time(orbwatch_open_warning{job="JOB", mode="live", type="pair", severity="critical"}[5m]))
    summary: "Confirmed approach to a protected object: {{ .Labels.objects }}"
    links_to_page: true
  - alert: OrbwatchPairWarning
    severity: warning
    for: 0s
    expr: |
      max by (event_id, kind, objects, fleets, link) (
        max_over_time(orbwatch_open_warning{job="JOB", mode="live", type="pair", severity="warning"}[5m]))
    summary: "{{ .Labels.objects }}: {{ .Labels.kind }}"
    links_to_page: true
  - alert: OrbwatchObjectWarning
    severity: warning
    for: 0s
    expr: |
      max by (event_id, kind, objects, fleets, link) (
        max_over_time(orbwatch_open_warning{job="JOB", mode="live", type="object"}[5m]))
    summary: "{{ .Labels.objects }}: {{ .Labels.kind }}"
    links_to_page: true
  - alert: OrbwatchWarningsUnlisted
    severity: warning
    for: 0s
    expr: max(max_over_time(orbwatch_open_warnings_unlisted{job="JOB", mode="live"}[5m])) > 0
    summary: More warnings are open than the metrics can list. The page has them all.
  - alert: OrbwatchOwnerRate
    severity: warning
    for: 0s
    expr: |
      max by (group, link) (
        max_over_time(orbwatch_rate_warning{job="JOB", mode="live", dimension="owner"}[5m])) > 0
    summary: "Objects of owner {{ .Labels.group }} are anomalous far more often than usual"
    links_to_page: true
  - alert: OrbwatchFleetRate
    severity: warning
    for: 0s
    expr: |
      max by (group, link) (
        max_over_time(orbwatch_rate_warning{job="JOB", mode="live", dimension="fleet"}[5m])) > 0
    summary: "Objects of fleet {{ .Labels.group }} are anomalous far more often than usual"
    links_to_page: true
  - alert: OrbwatchMissionRate
    severity: warning
    for: 0s
    expr: |
      max by (group, link) (
        max_over_time(orbwatch_rate_warning{job="JOB", mode="live", dimension="mission"}[5m])) > 0
    summary: "Objects of mission class {{ .Labels.group }} are anomalous far more often than usual"
    links_to_page: true
  - alert: OrbwatchRegimeRate
    severity: warning
    for: 0s
    expr: |
      max by (group, link) (
        max_over_time(orbwatch_rate_warning{job="JOB", mode="live", dimension="regime"}[5m])) > 0
    summary: "Objects in {{ .Labels.group }} are anomalous far more often than usual"
    links_to_page: true

health:
  - alert: OrbwatchAbsent
    severity: critical
    for: 5m
    expr: absent(up{job="JOB"} == 1)
    summary: No orbwatch process answers, so nothing is being watched
  - alert: OrbwatchInstanceDown
    severity: warning
    for: 5m
    expr: (up{job="JOB"} == bool 0) > 0 and on () count(up{job="JOB"} == 1)
    summary: "{{ .Labels.instance }} does not answer"
  - alert: OrbwatchShardsUnowned
    severity: critical
    for: 5m
    expr: |
      SHARD_COUNT - (count(max by (shard) (orbwatch_shard_owned{job="JOB"}) == 1) or vector(0)) > 0
      and on () count(up{job="JOB"} == 1)
    summary: Some shards have no worker, so their objects and pairs raise no alert
  - alert: OrbwatchWorkerMissing
    severity: warning
    for: 10m
    expr: |
      quantile_over_time(0.75, count(orbwatch_info{job="JOB", role="worker"})[6h:1m])
      - (count(orbwatch_info{job="JOB", role="worker"}) or vector(0)) >= 1
    summary: Fewer workers are running than in the last hours
  - alert: OrbwatchFeedStopped
    severity: critical
    for: 1m
    expr: max by (feed) (max_over_time(orbwatch_feed_stopped{job="JOB"}[2m])) > 0
    summary: "Feed {{ .Labels.feed }} is stopped until someone resumes it"
  - alert: OrbwatchFeedStale
    severity: warning
    for: 10m
    expr: |
      max by (feed) (max_over_time(orbwatch_feed_stale{job="JOB"}[2m])) > 0
      unless max by (feed) (max_over_time(orbwatch_feed_stopped{job="JOB"}[2m])) > 0
    summary: "Feed {{ .Labels.feed }} has had no successful poll for too long"
  - alert: OrbwatchNoNewData
    severity: warning
    for: 10m
    expr: min(orbwatch_data_age_seconds{job="JOB"}) > 24 * 3600
    summary: No new element set has come for a day
  - alert: OrbwatchLagging
    severity: warning
    for: 10m
    expr: max(orbwatch_lag_seconds{job="JOB"} unless on (instance) orbwatch_live{job="JOB"} == 0) > 300
    summary: Input waits more than five minutes, so alerts come late
  - alert: OrbwatchDeadLetters
    severity: warning
    for: 5m
    expr: |
      sum(increase(orbwatch_sets_rejected_total{job="JOB"}[3h]))
      > 10 + 0.01 * sum(increase(orbwatch_sets_read_total{job="JOB"}[3h]))
      and on () max(orbwatch_live{job="JOB"}) == 1
    summary: More than 1% of the input of the last three hours was rejected
  - alert: OrbwatchCheckpointFailing
    severity: warning
    for: 0s
    expr: sum by (instance) (increase(orbwatch_checkpoint_failures_total{job="JOB"}[6h])) > 0
    summary: "{{ .Labels.instance }} could not save its state"
  - alert: OrbwatchWebhookFailing
    severity: warning
    for: 10m
    expr: max(orbwatch_webhook_failing{job="JOB"}) > 0
    summary: The webhook does not take alerts
