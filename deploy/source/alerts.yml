# The one source of the Prometheus and Grafana rules. After a change, run: python -m deploy.generate
#
# JOB, SHARD_COUNT and the terms are filled in. An expression returns a positive value for each alert, and nothing else.
# Templates use `.Labels`, which both Prometheus and Grafana know. Every rule has a section in docs/runbook.md.
#
# An alert whose metrics have vanished is not over. So one that fires goes on firing while its `held_while` is true.

terms:
  WATCHED_SHARDS: |
    count(max by (shard) (orbwatch_shard_owned{job="JOB"} == 1 unless on (instance) orbwatch_ready{job="JOB"} == 0))
  BLIND: absent(WATCHED_SHARDS == SHARD_COUNT)
  UNLISTED: max(max_over_time(orbwatch_open_warnings_unlisted{job="JOB", mode="live"}[5m])) > 0
  POLLER_DOWN: absent(orbwatch_feed_stopped{job="JOB"}) and on () (BLIND or count(up{job="JOB"} == 0))
  LIVE: max(orbwatch_live{job="JOB"}) == 1

# These fire on the monitor's verdict, which needs no hold time, and only on live data. `max_over_time` bridges a
# restart and `max by` drops the instance, so an alert neither resolves nor repeats when its shard moves.
orbit:
  - alert: OrbwatchPairCritical
    severity: critical
    for: 0s
    expr: |
      max by (event_id, kind, objects, fleets, link, providers) (
        max_over_time(orbwatch_open_warning{job="JOB", mode="live", type="pair", severity="critical"}[5m]))
    held_while: BLIND or UNLISTED
    summary: "Confirmed approach to a protected object: {{ .Labels.objects }}"
    links_to_page: true
  - alert: OrbwatchPairWarning
    severity: warning
    for: 0s
    expr: |
      max by (event_id, kind, objects, fleets, link, providers) (
        max_over_time(orbwatch_open_warning{job="JOB", mode="live", type="pair", severity="warning"}[5m]))
    held_while: BLIND or UNLISTED
    summary: "{{ .Labels.objects }}: {{ .Labels.kind }}"
    links_to_page: true
  - alert: OrbwatchObjectWarning
    severity: warning
    for: 0s
    expr: |
      max by (event_id, kind, activity, objects, fleets, link, providers) (
        max_over_time(orbwatch_open_warning{job="JOB", mode="live", type="object"}[5m]))
    held_while: BLIND or UNLISTED
    summary: "{{ .Labels.objects }}: {{ or .Labels.activity .Labels.kind }}"
    links_to_page: true
  - alert: OrbwatchWarningsUnlisted
    severity: warning
    for: 0s
    expr: UNLISTED
    held_while: BLIND
    summary: More warnings are open than the metrics can list. The page has them all.
  - alert: OrbwatchOwnerRate
    severity: warning
    for: 0s
    expr: |
      max by (group, kind, measure, link, providers) (
        max_over_time(orbwatch_rate_warning{job="JOB", mode="live", dimension="owner"}[5m])) > 0
    held_while: BLIND
    summary: "Objects of owner {{ .Labels.group }} have left their pattern of life: {{ .Labels.kind }} in {{ .Labels.measure }}"
    links_to_page: true
  - alert: OrbwatchFleetRate
    severity: warning
    for: 0s
    expr: |
      max by (group, kind, measure, link, providers) (
        max_over_time(orbwatch_rate_warning{job="JOB", mode="live", dimension="fleet"}[5m])) > 0
    held_while: BLIND
    summary: "Objects of fleet {{ .Labels.group }} have left their pattern of life: {{ .Labels.kind }} in {{ .Labels.measure }}"
    links_to_page: true
  - alert: OrbwatchMissionRate
    severity: warning
    for: 0s
    expr: |
      max by (group, kind, measure, link, providers) (
        max_over_time(orbwatch_rate_warning{job="JOB", mode="live", dimension="mission"}[5m])) > 0
    held_while: BLIND
    summary: "Objects of mission class {{ .Labels.group }} have left their pattern of life: {{ .Labels.kind }} in {{ .Labels.measure }}"
    links_to_page: true
  - alert: OrbwatchRegimeRate
    severity: warning
    for: 0s
    expr: |
      max by (group, kind, measure, link, providers) (
        max_over_time(orbwatch_rate_warning{job="JOB", mode="live", dimension="regime"}[5m])) > 0
    held_while: BLIND
    summary: "Objects in {{ .Labels.group }} have left their pattern of life: {{ .Labels.kind }} in {{ .Labels.measure }}"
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
    expr: max by (instance) (up{job="JOB"} == bool 0) > 0 and on () count(up{job="JOB"} == 1)
    held_while: absent(up{job="JOB"} == 1)
    summary: "{{ .Labels.instance }} does not answer"
  - alert: OrbwatchNotReady
    severity: critical
    for: 5m
    expr: count by (reason) (max_over_time(orbwatch_not_ready{job="JOB"}[1m]))
    held_while: absent(up{job="JOB"} == 1)
    summary: "An orbwatch process cannot do its work: {{ .Labels.reason }}"
  - alert: OrbwatchShardsUnowned
    severity: critical
    for: 5m
    expr: SHARD_COUNT - (WATCHED_SHARDS or vector(0)) > 0 and on () count(up{job="JOB"} == 1)
    held_while: absent(up{job="JOB"} == 1)
    summary: Some shards have no worker that is ready, so their objects and pairs raise no alert
  - alert: OrbwatchWorkerMissing
    severity: warning
    for: 10m
    expr: |
      quantile_over_time(0.75, count(orbwatch_info{job="JOB", role="worker"})[6h:1m])
      - (count(orbwatch_info{job="JOB", role="worker"}) or vector(0)) >= 1
    summary: Fewer workers are running than in the last hours
  - alert: OrbwatchLagging
    severity: warning
    for: 10m
    expr: max(orbwatch_lag_seconds{job="JOB"} unless on (instance) orbwatch_live{job="JOB"} == 0) > 300
    held_while: BLIND
    summary: Input waits more than five minutes, so alerts come late
  - alert: OrbwatchCheckpointFailing
    severity: warning
    for: 0s
    expr: sum by (instance) (increase(orbwatch_checkpoint_failures_total{job="JOB"}[6h])) > 0
    summary: "{{ .Labels.instance }} could not save its state"

input:
  - alert: OrbwatchFeedStopped
    severity: critical
    for: 1m
    expr: max by (feed) (max_over_time(orbwatch_feed_stopped{job="JOB"}[2m])) > 0
    held_while: POLLER_DOWN
    summary: "Feed {{ .Labels.feed }} is stopped until someone resumes it"
  - alert: OrbwatchFeedStale
    severity: warning
    for: 10m
    expr: |
      max by (feed) (max_over_time(orbwatch_feed_stale{job="JOB"}[2m])) > 0
      unless max by (feed) (max_over_time(orbwatch_feed_stopped{job="JOB"}[2m])) > 0
    held_while: POLLER_DOWN
    summary: "Feed {{ .Labels.feed }} has had no successful poll for too long"
  - alert: OrbwatchFeedFailing
    severity: warning
    for: 5h
    expr: |
      max by (feed) (max_over_time(orbwatch_feed_failing{job="JOB"}[2m])) > 0
      unless max by (feed) (orbwatch_feed_stale{job="JOB"} + orbwatch_feed_stopped{job="JOB"}) > 0
    held_while: POLLER_DOWN
    summary: "Feed {{ .Labels.feed }} has been failing for five hours"
  - alert: OrbwatchFeedFrozen
    severity: warning
    for: 30m
    expr: min by (feed) (orbwatch_feed_epoch_age_seconds{job="JOB"}) > 5 * 24 * 3600
    held_while: POLLER_DOWN
    summary: "Feed {{ .Labels.feed }} serves sets that are over five days old"
  - alert: OrbwatchFeedShrank
    severity: warning
    for: 30m
    expr: |
      max by (feed) (max_over_time(orbwatch_feed_snapshot_sets{job="JOB"}[3d]))
      > 10 + 2 * max by (feed) (orbwatch_feed_snapshot_sets{job="JOB"})
    held_while: POLLER_DOWN
    summary: "Feed {{ .Labels.feed }} serves fewer than half of the objects that it did"
  - alert: OrbwatchFilesSetAside
    severity: warning
    for: 0s
    expr: |
      max by (feed) (
        orbwatch_feed_files_waiting{job="JOB"} > 0
        or increase(orbwatch_feed_files_refused_total{job="JOB"}[3h]) > 0
        or (orbwatch_feed_files_refused_total{job="JOB"} > 0
          unless max_over_time(orbwatch_feed_files_refused_total{job="JOB"}[3h] offset 3h)))
    held_while: POLLER_DOWN
    summary: A file in the watched folder was refused, or has waited for an hour
  - alert: OrbwatchNeverLive
    severity: critical
    for: 30m
    expr: |
      (max(orbwatch_live{job="JOB"} and on (instance) orbwatch_info{job="JOB", role=~"run|worker"}) == bool 0) > 0
      unless sum(increase(orbwatch_sets_read_total{job="JOB", outcome!~"duplicate|late"}[15m])) > 0
    held_while: BLIND
    summary: The monitor has taken no live element set yet, so it can raise no alert
  - alert: OrbwatchNoNewData
    severity: warning
    for: 10m
    expr: min(orbwatch_data_age_seconds{job="JOB"}) > 24 * 3600
    held_while: BLIND
    summary: No new element set has come for a day
  - alert: OrbwatchSetsOld
    severity: critical
    for: 10m
    expr: min(orbwatch_epoch_age_seconds{job="JOB"}) > 2 * 24 * 3600 and on () LIVE
    held_while: BLIND
    summary: "Nine in ten objects have no set from the last two days: the feed is frozen or behind, or the clock is fast"
  - alert: OrbwatchFewObjectsUpdating
    severity: critical
    for: 10m
    expr: 1 - max(orbwatch_objects_updated_ratio{job="JOB"}) > 0.5 and on () LIVE
    held_while: BLIND
    summary: Fewer than half of the objects have a set from the last three days, so the others are not watched
  - alert: OrbwatchClockWrong
    severity: critical
    for: 10m
    expr: |
      -min(orbwatch_data_age_seconds{job="JOB"}) > 3600
      or -min(orbwatch_epoch_age_seconds{job="JOB"}) > 24 * 3600 and on () LIVE
    held_while: BLIND
    summary: "The monitor's data lies in the future: this clock is slow, or a clock was fast"
  - alert: OrbwatchBrokerClock
    severity: warning
    for: 10m
    expr: max(abs(orbwatch_broker_clock_skew_seconds{job="JOB"})) > 300
    held_while: BLIND
    summary: The clocks of the broker and a worker differ by more than five minutes
  # A loss is often counted before the first scrape, where `increase` cannot see it.
  - alert: OrbwatchInputLost
    severity: critical
    for: 0s
    expr: |
      max by (reason) (
        increase(orbwatch_input_lost_total{job="JOB"}[6h]) > 0
        or (max_over_time(orbwatch_input_lost_total{job="JOB"}[6h]) > 0
          unless max_over_time(orbwatch_input_lost_total{job="JOB"}[6h] offset 6h)))
    summary: "Input was gone from Kafka before it was read: {{ .Labels.reason }}"
  - alert: OrbwatchDeadLetters
    severity: warning
    for: 5m
    expr: |
      sum(increase(orbwatch_sets_rejected_total{job="JOB"}[3h]))
      > 10 + 0.01 * sum(increase(orbwatch_sets_read_total{job="JOB"}[3h]))
      and on () LIVE
    held_while: BLIND
    summary: More than 1% of the input of the last three hours was rejected
  - alert: OrbwatchCatalogFull
    severity: warning
    for: 0s
    expr: sum(increase(orbwatch_sets_rejected_total{job="JOB", reason="too_many_objects"}[6h])) > 0 and on () LIVE
    held_while: BLIND
    summary: New objects are turned away, as `max_objects` is reached
  - alert: OrbwatchFleetUnprotected
    severity: critical
    for: 5m
    expr: |
      max by (fleet) (max_over_time(orbwatch_fleet_dropped{job="JOB"}[5m]))
      or (max by (fleet) (orbwatch_fleet_objects{job="JOB", protected="true"}) == bool 0) > 0 and on () LIVE
    held_while: BLIND
    summary: "Fleet {{ .Labels.fleet }} protects nothing: the settings dropped it, or it matches no object"
  - alert: OrbwatchFleetUnmatched
    severity: warning
    for: 10m
    expr: max by (entry) (orbwatch_fleet_unmatched{job="JOB"}) and on () LIVE
    held_while: BLIND
    summary: "{{ .Labels.entry }}"

delivery:
  - alert: OrbwatchWebhookFailing
    severity: warning
    for: 10m
    expr: max(orbwatch_webhook_failing{job="JOB"}) > 0
    held_while: BLIND
    summary: The webhook does not take alerts
  - alert: OrbwatchReceiverFailing
    severity: warning
    for: 10m
    expr: max by (receiver) (orbwatch_receiver_failing{job="JOB", receiver!="webhook"}) > 0
    held_while: BLIND
    summary: "Receiver {{ .Labels.receiver }} does not take alerts"
  - alert: OrbwatchReceiverUnmatched
    severity: warning
    for: 10m
    expr: max by (receiver, entry) (orbwatch_receiver_unmatched{job="JOB"}) and on () LIVE
    held_while: BLIND
    summary: "Receiver {{ .Labels.receiver }} filters on {{ .Labels.entry }}, which matches nothing"
  - alert: OrbwatchDrill
    severity: critical
    for: 0s
    expr: max by (event_id, fleets) (orbwatch_drill{job="JOB"})
    summary: "TEST: this is a drill, and nothing has happened in orbit"
  - alert: OrbwatchDrillWarning
    severity: warning
    for: 0s
    expr: max by (event_id, fleets) (orbwatch_drill{job="JOB"})
    summary: "TEST: this is a drill, and nothing has happened in orbit"
  - alert: OrbwatchWatchdog
    severity: none
    for: 0s
    expr: vector(1)
    summary: This always fires. If it stops arriving, Prometheus or Alertmanager is down.
