# Generated from deploy/source by `python -m deploy.generate`. Do not edit.
apiVersion: 1
groups:
- orgId: 1
  name: orbwatch-orbit
  folder: orbwatch
  interval: 1m
  rules:
  - uid: OrbwatchPairCritical
    title: OrbwatchPairCritical
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max by (event_id, kind, objects, fleets, link, providers) ( max_over_time(orbwatch_open_warning{job="orbwatch",
          mode="live", type="pair", severity="critical"}[5m]))) or (max without (alertname, alertstate, severity, service,
          job) (ALERTS{alertname="OrbwatchPairCritical", alertstate="firing", job="orbwatch"}) and on () (absent(count(max
          by (shard) (orbwatch_shard_owned{job="orbwatch"} == 1 unless on (instance) orbwatch_ready{job="orbwatch"} == 0))
          == 12) or max(max_over_time(orbwatch_open_warnings_unlisted{job="orbwatch", mode="live"}[5m])) > 0))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 0s
    labels:
      severity: critical
      service: orbwatch
      job: orbwatch
    annotations:
      summary: 'Confirmed approach to a protected object: {{ .Labels.objects }}'
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchpaircritical
      runbook: 'An approach to a protected object is confirmed. Open the link for the range, the forecast and who burned.
        Public sets are hours old and cannot tell 1 km from 5, so tell the operators: `orbwatch report EVENT_ID` writes a
        file to send. List a planned visit as an expected pair.'
      description: 'Data: {{ .Labels.providers }}. The evidence: {{ .Labels.link }}'
  - uid: OrbwatchPairWarning
    title: OrbwatchPairWarning
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max by (event_id, kind, objects, fleets, link, providers) ( max_over_time(orbwatch_open_warning{job="orbwatch",
          mode="live", type="pair", severity="warning"}[5m]))) or (max without (alertname, alertstate, severity, service,
          job) (ALERTS{alertname="OrbwatchPairWarning", alertstate="firing", job="orbwatch"}) and on () (absent(count(max
          by (shard) (orbwatch_shard_owned{job="orbwatch"} == 1 unless on (instance) orbwatch_ready{job="orbwatch"} == 0))
          == 12) or max(max_over_time(orbwatch_open_warnings_unlisted{job="orbwatch", mode="live"}[5m])) > 0))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 0s
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: '{{ .Labels.objects }}: {{ .Labels.kind }}'
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchpairwarning
      runbook: Two objects are closing, or a steady pair has changed. Look for a burn that served the approach, and a range
        that falls over several sets. A jump in one set may be a cross-tag, which is later retracted.
      description: 'Data: {{ .Labels.providers }}. The evidence: {{ .Labels.link }}'
  - uid: OrbwatchObjectWarning
    title: OrbwatchObjectWarning
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max by (event_id, kind, activity, objects, fleets, link, providers) ( max_over_time(orbwatch_open_warning{job="orbwatch",
          mode="live", type="object"}[5m]))) or (max without (alertname, alertstate, severity, service, job) (ALERTS{alertname="OrbwatchObjectWarning",
          alertstate="firing", job="orbwatch"}) and on () (absent(count(max by (shard) (orbwatch_shard_owned{job="orbwatch"}
          == 1 unless on (instance) orbwatch_ready{job="orbwatch"} == 0)) == 12) or max(max_over_time(orbwatch_open_warnings_unlisted{job="orbwatch",
          mode="live"}[5m])) > 0))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 0s
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: '{{ .Labels.objects }}: {{ or .Labels.activity .Labels.kind }}'
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchobjectwarning
      runbook: See whether later sets confirm the activity, and whom `orbwatch near` finds close by. For `stale`, check that
        the provider still lists the object.
      description: 'Data: {{ .Labels.providers }}. The evidence: {{ .Labels.link }}'
  - uid: OrbwatchWarningsUnlisted
    title: OrbwatchWarningsUnlisted
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max(max_over_time(orbwatch_open_warnings_unlisted{job="orbwatch", mode="live"}[5m])) > 0) or (max without (alertname,
          alertstate, severity, service, job) (ALERTS{alertname="OrbwatchWarningsUnlisted", alertstate="firing", job="orbwatch"})
          and on () (absent(count(max by (shard) (orbwatch_shard_owned{job="orbwatch"} == 1 unless on (instance) orbwatch_ready{job="orbwatch"}
          == 0)) == 12)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 0s
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: More warnings are open than the metrics can list. The page has them all.
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchwarningsunlisted
      runbook: 'Over 200 warnings are open. Read them on the page, and look for one cause: a storm, a breakup or a lowered
        threshold.'
  - uid: OrbwatchOwnerRate
    title: OrbwatchOwnerRate
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max by (group, kind, measure, link, providers) ( max_over_time(orbwatch_rate_warning{job="orbwatch", mode="live",
          dimension="owner"}[5m])) > 0) or (max without (alertname, alertstate, severity, service, job) (ALERTS{alertname="OrbwatchOwnerRate",
          alertstate="firing", job="orbwatch"}) and on () (absent(count(max by (shard) (orbwatch_shard_owned{job="orbwatch"}
          == 1 unless on (instance) orbwatch_ready{job="orbwatch"} == 0)) == 12)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 0s
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: 'Objects of owner {{ .Labels.group }} have left their pattern of life: {{ .Labels.kind }} in {{ .Labels.measure
        }}'
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchownerrate
      runbook: Open the link for the measure and its contributors. One constellation or launch suggests a campaign. `orbwatch
        report --group owner:CODE` compares two periods.
      description: 'Data: {{ .Labels.providers }}. The evidence: {{ .Labels.link }}'
  - uid: OrbwatchFleetRate
    title: OrbwatchFleetRate
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max by (group, kind, measure, link, providers) ( max_over_time(orbwatch_rate_warning{job="orbwatch", mode="live",
          dimension="fleet"}[5m])) > 0) or (max without (alertname, alertstate, severity, service, job) (ALERTS{alertname="OrbwatchFleetRate",
          alertstate="firing", job="orbwatch"}) and on () (absent(count(max by (shard) (orbwatch_shard_owned{job="orbwatch"}
          == 1 unless on (instance) orbwatch_ready{job="orbwatch"} == 0)) == 12)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 0s
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: 'Objects of fleet {{ .Labels.group }} have left their pattern of life: {{ .Labels.kind }} in {{ .Labels.measure
        }}'
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchfleetrate
      runbook: Compare the contributors with your maneuver log. Unplanned anomalies, or upkeep that has stopped, point to
        a fault or poor tracking.
      description: 'Data: {{ .Labels.providers }}. The evidence: {{ .Labels.link }}'
  - uid: OrbwatchMissionRate
    title: OrbwatchMissionRate
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max by (group, kind, measure, link, providers) ( max_over_time(orbwatch_rate_warning{job="orbwatch", mode="live",
          dimension="mission"}[5m])) > 0) or (max without (alertname, alertstate, severity, service, job) (ALERTS{alertname="OrbwatchMissionRate",
          alertstate="firing", job="orbwatch"}) and on () (absent(count(max by (shard) (orbwatch_shard_owned{job="orbwatch"}
          == 1 unless on (instance) orbwatch_ready{job="orbwatch"} == 0)) == 12)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 0s
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: 'Objects of mission class {{ .Labels.group }} have left their pattern of life: {{ .Labels.kind }} in {{ .Labels.measure
        }}'
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchmissionrate
      runbook: 'Check the contributors'' owners: one constellation can carry a class.'
      description: 'Data: {{ .Labels.providers }}. The evidence: {{ .Labels.link }}'
  - uid: OrbwatchRegimeRate
    title: OrbwatchRegimeRate
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max by (group, kind, measure, link, providers) ( max_over_time(orbwatch_rate_warning{job="orbwatch", mode="live",
          dimension="regime"}[5m])) > 0) or (max without (alertname, alertstate, severity, service, job) (ALERTS{alertname="OrbwatchRegimeRate",
          alertstate="firing", job="orbwatch"}) and on () (absent(count(max by (shard) (orbwatch_shard_owned{job="orbwatch"}
          == 1 unless on (instance) orbwatch_ready{job="orbwatch"} == 0)) == 12)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 0s
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: 'Objects in {{ .Labels.group }} have left their pattern of life: {{ .Labels.kind }} in {{ .Labels.measure }}'
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchregimerate
      runbook: Operators rarely act together, so first look for a geomagnetic storm or a change of feed.
      description: 'Data: {{ .Labels.providers }}. The evidence: {{ .Labels.link }}'
- orgId: 1
  name: orbwatch-health
  folder: orbwatch
  interval: 1m
  rules:
  - uid: OrbwatchAbsent
    title: OrbwatchAbsent
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: absent(up{job="orbwatch"} == 1)
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: Error
    for: 5m
    labels:
      severity: critical
      service: orbwatch
      job: orbwatch
    annotations:
      summary: No orbwatch process answers, so nothing is being watched
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchabsent
      runbook: Read the processes' last log lines, which name the cause. If they run, check Prometheus's targets and job name.
        They listen on loopback unless `host` is set.
  - uid: OrbwatchInstanceDown
    title: OrbwatchInstanceDown
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max by (instance) (up{job="orbwatch"} == bool 0) > 0 and on () count(up{job="orbwatch"} == 1)) or (max without
          (alertname, alertstate, severity, service, job) (ALERTS{alertname="OrbwatchInstanceDown", alertstate="firing", job="orbwatch"})
          and on () (absent(up{job="orbwatch"} == 1)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 5m
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: '{{ .Labels.instance }} does not answer'
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchinstancedown
      runbook: Read its log, and check whether it ran out of memory. Without the poller, no data comes.
  - uid: OrbwatchNotReady
    title: OrbwatchNotReady
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (count by (reason) (max_over_time(orbwatch_not_ready{job="orbwatch"}[1m]))) or (max without (alertname, alertstate,
          severity, service, job) (ALERTS{alertname="OrbwatchNotReady", alertstate="firing", job="orbwatch"}) and on () (absent(up{job="orbwatch"}
          == 1)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 5m
    labels:
      severity: critical
      service: orbwatch
      job: orbwatch
    annotations:
      summary: 'An orbwatch process cannot do its work: {{ .Labels.reason }}'
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchnotready
      runbook: The alert names the reason, and the log has details. `reading the log` ends by itself. For a Kafka fault, check
        the brokers and run `orbwatch topics`. If input waits, look for a producer's open transaction. For `stalled`, check
        the disk and whatever reads `--events`, then restart.
  - uid: OrbwatchShardsUnowned
    title: OrbwatchShardsUnowned
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (12 - (count(max by (shard) (orbwatch_shard_owned{job="orbwatch"} == 1 unless on (instance) orbwatch_ready{job="orbwatch"}
          == 0)) or vector(0)) > 0 and on () count(up{job="orbwatch"} == 1)) or (max without (alertname, alertstate, severity,
          service, job) (ALERTS{alertname="OrbwatchShardsUnowned", alertstate="firing", job="orbwatch"}) and on () (absent(up{job="orbwatch"}
          == 1)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 5m
    labels:
      severity: critical
      service: orbwatch
      job: orbwatch
    annotations:
      summary: Some shards have no worker that is ready, so their objects and pairs raise no alert
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchshardsunowned
      runbook: Their alerts are late, not lost. Ask each worker's `/readyz` why, or start one.
  - uid: OrbwatchWorkerMissing
    title: OrbwatchWorkerMissing
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: quantile_over_time(0.75, count(orbwatch_info{job="orbwatch", role="worker"})[6h:1m]) - (count(orbwatch_info{job="orbwatch",
          role="worker"}) or vector(0)) >= 1
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 10m
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: Fewer workers are running than in the last hours
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchworkermissing
      runbook: 'The others have taken over: watch the lag. After scaling down, this ends within five hours.'
  - uid: OrbwatchLagging
    title: OrbwatchLagging
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max(orbwatch_lag_seconds{job="orbwatch"} unless on (instance) orbwatch_live{job="orbwatch"} == 0) > 300) or
          (max without (alertname, alertstate, severity, service, job) (ALERTS{alertname="OrbwatchLagging", alertstate="firing",
          job="orbwatch"}) and on () (absent(count(max by (shard) (orbwatch_shard_owned{job="orbwatch"} == 1 unless on (instance)
          orbwatch_ready{job="orbwatch"} == 0)) == 12)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 10m
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: Input waits more than five minutes, so alerts come late
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchlagging
      runbook: Find the slow stage on the health dashboard. For `process`, add workers. Otherwise check the broker or disk.
  - uid: OrbwatchCheckpointFailing
    title: OrbwatchCheckpointFailing
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: sum by (instance) (increase(orbwatch_checkpoint_failures_total{job="orbwatch"}[6h])) > 0
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 0s
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: '{{ .Labels.instance }} could not save its state'
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchcheckpointfailing
      runbook: Restarts grow slower. Free disk space before the journal fails too, which stops `run`.
- orgId: 1
  name: orbwatch-input
  folder: orbwatch
  interval: 1m
  rules:
  - uid: OrbwatchFeedStopped
    title: OrbwatchFeedStopped
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max by (feed) (max_over_time(orbwatch_feed_stopped{job="orbwatch"}[2m])) > 0) or (max without (alertname, alertstate,
          severity, service, job) (ALERTS{alertname="OrbwatchFeedStopped", alertstate="firing", job="orbwatch"}) and on ()
          (absent(orbwatch_feed_stopped{job="orbwatch"}) and on () (absent(count(max by (shard) (orbwatch_shard_owned{job="orbwatch"}
          == 1 unless on (instance) orbwatch_ready{job="orbwatch"} == 0)) == 12) or count(up{job="orbwatch"} == 0))))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 1m
    labels:
      severity: critical
      service: orbwatch
      job: orbwatch
    annotations:
      summary: Feed {{ .Labels.feed }} is stopped until someone resumes it
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchfeedstopped
      runbook: A provider refused us. `orbwatch feeds` shows its answer, and docs/feeds.md explains it. Fix the cause, then
        run `orbwatch feeds --resume NAME`.
  - uid: OrbwatchFeedStale
    title: OrbwatchFeedStale
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max by (feed) (max_over_time(orbwatch_feed_stale{job="orbwatch"}[2m])) > 0 unless max by (feed) (max_over_time(orbwatch_feed_stopped{job="orbwatch"}[2m]))
          > 0) or (max without (alertname, alertstate, severity, service, job) (ALERTS{alertname="OrbwatchFeedStale", alertstate="firing",
          job="orbwatch"}) and on () (absent(orbwatch_feed_stopped{job="orbwatch"}) and on () (absent(count(max by (shard)
          (orbwatch_shard_owned{job="orbwatch"} == 1 unless on (instance) orbwatch_ready{job="orbwatch"} == 0)) == 12) or
          count(up{job="orbwatch"} == 0))))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 10m
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: Feed {{ .Labels.feed }} has had no successful poll for too long
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchfeedstale
      runbook: '`orbwatch feeds` shows the error. Check the network, the proxy or what fills the folder. Do not fetch the
        URL yourself: that uses up the provider''s limit.'
  - uid: OrbwatchFeedFailing
    title: OrbwatchFeedFailing
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max by (feed) (max_over_time(orbwatch_feed_failing{job="orbwatch"}[2m])) > 0 unless max by (feed) (orbwatch_feed_stale{job="orbwatch"}
          + orbwatch_feed_stopped{job="orbwatch"}) > 0) or (max without (alertname, alertstate, severity, service, job) (ALERTS{alertname="OrbwatchFeedFailing",
          alertstate="firing", job="orbwatch"}) and on () (absent(orbwatch_feed_stopped{job="orbwatch"}) and on () (absent(count(max
          by (shard) (orbwatch_shard_owned{job="orbwatch"} == 1 unless on (instance) orbwatch_ready{job="orbwatch"} == 0))
          == 12) or count(up{job="orbwatch"} == 0))))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 5h
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: Feed {{ .Labels.feed }} has been failing for five hours
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchfeedfailing
      runbook: '`orbwatch feeds` shows the error. A watched folder may have vanished.'
  - uid: OrbwatchFeedFrozen
    title: OrbwatchFeedFrozen
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (min by (feed) (orbwatch_feed_epoch_age_seconds{job="orbwatch"}) > 5 * 24 * 3600) or (max without (alertname,
          alertstate, severity, service, job) (ALERTS{alertname="OrbwatchFeedFrozen", alertstate="firing", job="orbwatch"})
          and on () (absent(orbwatch_feed_stopped{job="orbwatch"}) and on () (absent(count(max by (shard) (orbwatch_shard_owned{job="orbwatch"}
          == 1 unless on (instance) orbwatch_ready{job="orbwatch"} == 0)) == 12) or count(up{job="orbwatch"} == 0))))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 30m
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: Feed {{ .Labels.feed }} serves sets that are over five days old
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchfeedfrozen
      runbook: Other feeds may hide this. Check the epochs at its source, and replace it.
  - uid: OrbwatchFeedShrank
    title: OrbwatchFeedShrank
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max by (feed) (max_over_time(orbwatch_feed_snapshot_sets{job="orbwatch"}[3d])) > 10 + 2 * max by (feed) (orbwatch_feed_snapshot_sets{job="orbwatch"}))
          or (max without (alertname, alertstate, severity, service, job) (ALERTS{alertname="OrbwatchFeedShrank", alertstate="firing",
          job="orbwatch"}) and on () (absent(orbwatch_feed_stopped{job="orbwatch"}) and on () (absent(count(max by (shard)
          (orbwatch_shard_owned{job="orbwatch"} == 1 unless on (instance) orbwatch_ready{job="orbwatch"} == 0)) == 12) or
          count(up{job="orbwatch"} == 0))))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 30m
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: Feed {{ .Labels.feed }} serves fewer than half of the objects that it did
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchfeedshrank
      runbook: Check whether the provider has changed that group. This ends in three days.
  - uid: OrbwatchFilesSetAside
    title: OrbwatchFilesSetAside
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max by (feed) ( orbwatch_feed_files_waiting{job="orbwatch"} > 0 or increase(orbwatch_feed_files_refused_total{job="orbwatch"}[3h])
          > 0 or (orbwatch_feed_files_refused_total{job="orbwatch"} > 0 unless max_over_time(orbwatch_feed_files_refused_total{job="orbwatch"}[3h]
          offset 3h)))) or (max without (alertname, alertstate, severity, service, job) (ALERTS{alertname="OrbwatchFilesSetAside",
          alertstate="firing", job="orbwatch"}) and on () (absent(orbwatch_feed_stopped{job="orbwatch"}) and on () (absent(count(max
          by (shard) (orbwatch_shard_owned{job="orbwatch"} == 1 unless on (instance) orbwatch_ready{job="orbwatch"} == 0))
          == 12) or count(up{job="orbwatch"} == 0))))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 0s
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: A file in the watched folder was refused, or has waited for an hour
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchfilessetaside
      runbook: The log names the file. Run `orbwatch check` on it, and check its permissions and whatever writes it.
  - uid: OrbwatchNeverLive
    title: OrbwatchNeverLive
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: ((max(orbwatch_live{job="orbwatch"} and on (instance) orbwatch_info{job="orbwatch", role=~"run|worker"}) ==
          bool 0) > 0 unless sum(increase(orbwatch_sets_read_total{job="orbwatch", outcome!~"duplicate|late"}[15m])) > 0)
          or (max without (alertname, alertstate, severity, service, job) (ALERTS{alertname="OrbwatchNeverLive", alertstate="firing",
          job="orbwatch"}) and on () (absent(count(max by (shard) (orbwatch_shard_owned{job="orbwatch"} == 1 unless on (instance)
          orbwatch_ready{job="orbwatch"} == 0)) == 12)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 30m
    labels:
      severity: critical
      service: orbwatch
      job: orbwatch
    annotations:
      summary: The monitor has taken no live element set yet, so it can raise no alert
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchneverlive
      runbook: Check that a feed or `publish --poll` runs, with the right broker and prefix, and has sets newer than your
        history.
  - uid: OrbwatchNoNewData
    title: OrbwatchNoNewData
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (min(orbwatch_data_age_seconds{job="orbwatch"}) > 24 * 3600) or (max without (alertname, alertstate, severity,
          service, job) (ALERTS{alertname="OrbwatchNoNewData", alertstate="firing", job="orbwatch"}) and on () (absent(count(max
          by (shard) (orbwatch_shard_owned{job="orbwatch"} == 1 unless on (instance) orbwatch_ready{job="orbwatch"} == 0))
          == 12)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 10m
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: No new element set has come for a day
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchnonewdata
      runbook: On the health dashboard, only duplicates means a frozen provider. No sets at all means a wrong broker or prefix.
  - uid: OrbwatchSetsOld
    title: OrbwatchSetsOld
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (min(orbwatch_epoch_age_seconds{job="orbwatch"}) > 2 * 24 * 3600 and on () max(orbwatch_live{job="orbwatch"})
          == 1) or (max without (alertname, alertstate, severity, service, job) (ALERTS{alertname="OrbwatchSetsOld", alertstate="firing",
          job="orbwatch"}) and on () (absent(count(max by (shard) (orbwatch_shard_owned{job="orbwatch"} == 1 unless on (instance)
          orbwatch_ready{job="orbwatch"} == 0)) == 12)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 10m
    labels:
      severity: critical
      service: orbwatch
      job: orbwatch
    annotations:
      summary: 'Nine in ten objects have no set from the last two days: the feed is frozen or behind, or the clock is fast'
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchsetsold
      runbook: 'Check this machine''s clock, then the epochs at the source. Switch to a current provider: sets over a week
        old raise no warning.'
  - uid: OrbwatchFewObjectsUpdating
    title: OrbwatchFewObjectsUpdating
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (1 - max(orbwatch_objects_updated_ratio{job="orbwatch"}) > 0.5 and on () max(orbwatch_live{job="orbwatch"})
          == 1) or (max without (alertname, alertstate, severity, service, job) (ALERTS{alertname="OrbwatchFewObjectsUpdating",
          alertstate="firing", job="orbwatch"}) and on () (absent(count(max by (shard) (orbwatch_shard_owned{job="orbwatch"}
          == 1 unless on (instance) orbwatch_ready{job="orbwatch"} == 0)) == 12)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 10m
    labels:
      severity: critical
      service: orbwatch
      job: orbwatch
    annotations:
      summary: Fewer than half of the objects have a set from the last three days, so the others are not watched
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchfewobjectsupdating
      runbook: 'Look for a feed that was removed or narrowed, or a download that is cut short. Objects dropped on purpose
        count for 60 days: silence this meanwhile.'
  - uid: OrbwatchClockWrong
    title: OrbwatchClockWrong
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (-min(orbwatch_data_age_seconds{job="orbwatch"}) > 3600 or -min(orbwatch_epoch_age_seconds{job="orbwatch"})
          > 24 * 3600 and on () max(orbwatch_live{job="orbwatch"}) == 1) or (max without (alertname, alertstate, severity,
          service, job) (ALERTS{alertname="OrbwatchClockWrong", alertstate="firing", job="orbwatch"}) and on () (absent(count(max
          by (shard) (orbwatch_shard_owned{job="orbwatch"} == 1 unless on (instance) orbwatch_ready{job="orbwatch"} == 0))
          == 12)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 10m
    labels:
      severity: critical
      service: orbwatch
      job: orbwatch
    annotations:
      summary: 'The monitor''s data lies in the future: this clock is slow, or a clock was fast'
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchclockwrong
      runbook: Set the clocks of this machine and the brokers. The monitor recovers with the next sets.
  - uid: OrbwatchBrokerClock
    title: OrbwatchBrokerClock
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max(abs(orbwatch_broker_clock_skew_seconds{job="orbwatch"})) > 300) or (max without (alertname, alertstate,
          severity, service, job) (ALERTS{alertname="OrbwatchBrokerClock", alertstate="firing", job="orbwatch"}) and on ()
          (absent(count(max by (shard) (orbwatch_shard_owned{job="orbwatch"} == 1 unless on (instance) orbwatch_ready{job="orbwatch"}
          == 0)) == 12)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 10m
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: The clocks of the broker and a worker differ by more than five minutes
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchbrokerclock
      runbook: 'Synchronize both clocks: the broker''s dates the input.'
  - uid: OrbwatchInputLost
    title: OrbwatchInputLost
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: max by (reason) ( increase(orbwatch_input_lost_total{job="orbwatch"}[6h]) > 0 or (max_over_time(orbwatch_input_lost_total{job="orbwatch"}[6h])
          > 0 unless max_over_time(orbwatch_input_lost_total{job="orbwatch"}[6h] offset 6h)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 0s
    labels:
      severity: critical
      service: orbwatch
      job: orbwatch
    annotations:
      summary: 'Input was gone from Kafka before it was read: {{ .Labels.reason }}'
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchinputlost
      runbook: A dead letter names the offsets. Send the data again, or add it with `orbwatch rebuild`. For `expired`, raise
        the topic's retention.
  - uid: OrbwatchDeadLetters
    title: OrbwatchDeadLetters
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (sum(increase(orbwatch_sets_rejected_total{job="orbwatch"}[3h])) > 10 + 0.01 * sum(increase(orbwatch_sets_read_total{job="orbwatch"}[3h]))
          and on () max(orbwatch_live{job="orbwatch"}) == 1) or (max without (alertname, alertstate, severity, service, job)
          (ALERTS{alertname="OrbwatchDeadLetters", alertstate="firing", job="orbwatch"}) and on () (absent(count(max by (shard)
          (orbwatch_shard_owned{job="orbwatch"} == 1 unless on (instance) orbwatch_ready{job="orbwatch"} == 0)) == 12)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 5m
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: More than 1% of the input of the last three hours was rejected
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchdeadletters
      runbook: Read the reasons in the log or the topic `dead-letters`. `orbwatch check FILE` shows each fault in a sample.
  - uid: OrbwatchCatalogFull
    title: OrbwatchCatalogFull
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (sum(increase(orbwatch_sets_rejected_total{job="orbwatch", reason="too_many_objects"}[6h])) > 0 and on () max(orbwatch_live{job="orbwatch"})
          == 1) or (max without (alertname, alertstate, severity, service, job) (ALERTS{alertname="OrbwatchCatalogFull", alertstate="firing",
          job="orbwatch"}) and on () (absent(count(max by (shard) (orbwatch_shard_owned{job="orbwatch"} == 1 unless on (instance)
          orbwatch_ready{job="orbwatch"} == 0)) == 12)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 0s
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: New objects are turned away, as `max_objects` is reached
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchcatalogfull
      runbook: Rule out a producer that invents catalog numbers, then raise `max_objects`.
  - uid: OrbwatchFleetUnprotected
    title: OrbwatchFleetUnprotected
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max by (fleet) (max_over_time(orbwatch_fleet_dropped{job="orbwatch"}[5m])) or (max by (fleet) (orbwatch_fleet_objects{job="orbwatch",
          protected="true"}) == bool 0) > 0 and on () max(orbwatch_live{job="orbwatch"}) == 1) or (max without (alertname,
          alertstate, severity, service, job) (ALERTS{alertname="OrbwatchFleetUnprotected", alertstate="firing", job="orbwatch"})
          and on () (absent(count(max by (shard) (orbwatch_shard_owned{job="orbwatch"} == 1 unless on (instance) orbwatch_ready{job="orbwatch"}
          == 0)) == 12)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 5m
    labels:
      severity: critical
      service: orbwatch
      job: orbwatch
    annotations:
      summary: 'Fleet {{ .Labels.fleet }} protects nothing: the settings dropped it, or it matches no object'
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchfleetunprotected
      runbook: Check `--config` and the fleet's patterns. If you dropped it on purpose, this ends in a day.
  - uid: OrbwatchFleetUnmatched
    title: OrbwatchFleetUnmatched
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max by (entry) (orbwatch_fleet_unmatched{job="orbwatch"}) and on () max(orbwatch_live{job="orbwatch"}) == 1)
          or (max without (alertname, alertstate, severity, service, job) (ALERTS{alertname="OrbwatchFleetUnmatched", alertstate="firing",
          job="orbwatch"}) and on () (absent(count(max by (shard) (orbwatch_shard_owned{job="orbwatch"} == 1 unless on (instance)
          orbwatch_ready{job="orbwatch"} == 0)) == 12)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 10m
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: '{{ .Labels.entry }}'
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchfleetunmatched
      runbook: Search the page for the object. It may be misspelled, renamed or not in your feed.
- orgId: 1
  name: orbwatch-delivery
  folder: orbwatch
  interval: 1m
  rules:
  - uid: OrbwatchWebhookFailing
    title: OrbwatchWebhookFailing
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max(orbwatch_webhook_failing{job="orbwatch"}) > 0) or (max without (alertname, alertstate, severity, service,
          job) (ALERTS{alertname="OrbwatchWebhookFailing", alertstate="firing", job="orbwatch"}) and on () (absent(count(max
          by (shard) (orbwatch_shard_owned{job="orbwatch"} == 1 unless on (instance) orbwatch_ready{job="orbwatch"} == 0))
          == 12)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 10m
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: The webhook does not take alerts
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchwebhookfailing
      runbook: Alerts are kept and retried. Read the status in the log, and check `url`, `token` and `format`. Meanwhile,
        use the page.
  - uid: OrbwatchReceiverFailing
    title: OrbwatchReceiverFailing
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max by (receiver) (orbwatch_receiver_failing{job="orbwatch", receiver!="webhook"}) > 0) or (max without (alertname,
          alertstate, severity, service, job) (ALERTS{alertname="OrbwatchReceiverFailing", alertstate="firing", job="orbwatch"})
          and on () (absent(count(max by (shard) (orbwatch_shard_owned{job="orbwatch"} == 1 unless on (instance) orbwatch_ready{job="orbwatch"}
          == 0)) == 12)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 10m
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: Receiver {{ .Labels.receiver }} does not take alerts
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchreceiverfailing
      runbook: Read the status in the log, and check that receiver's `url`. Its alerts are kept and retried.
  - uid: OrbwatchReceiverUnmatched
    title: OrbwatchReceiverUnmatched
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: (max by (receiver, entry) (orbwatch_receiver_unmatched{job="orbwatch"}) and on () max(orbwatch_live{job="orbwatch"})
          == 1) or (max without (alertname, alertstate, severity, service, job) (ALERTS{alertname="OrbwatchReceiverUnmatched",
          alertstate="firing", job="orbwatch"}) and on () (absent(count(max by (shard) (orbwatch_shard_owned{job="orbwatch"}
          == 1 unless on (instance) orbwatch_ready{job="orbwatch"} == 0)) == 12)))
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 10m
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: Receiver {{ .Labels.receiver }} filters on {{ .Labels.entry }}, which matches nothing
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchreceiverunmatched
      runbook: Correct the receiver's filter. An owner needs a SATCAT.
  - uid: OrbwatchDrill
    title: OrbwatchDrill
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: max by (event_id, fleets) (orbwatch_drill{job="orbwatch"})
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 0s
    labels:
      severity: critical
      service: orbwatch
      job: orbwatch
    annotations:
      summary: 'TEST: this is a drill, and nothing has happened in orbit'
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchdrill
      runbook: Tell whoever ran `orbwatch drill` that it reached you.
  - uid: OrbwatchDrillWarning
    title: OrbwatchDrillWarning
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: max by (event_id, fleets) (orbwatch_drill{job="orbwatch"})
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 0s
    labels:
      severity: warning
      service: orbwatch
      job: orbwatch
    annotations:
      summary: 'TEST: this is a drill, and nothing has happened in orbit'
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchdrillwarning
      runbook: The same drill, on the route for warnings.
  - uid: OrbwatchWatchdog
    title: OrbwatchWatchdog
    condition: B
    data:
    - refId: A
      datasourceUid: orbwatch-prometheus
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        expr: vector(1)
        instant: true
        range: false
    - refId: B
      datasourceUid: __expr__
      model:
        refId: B
        type: threshold
        expression: A
        conditions:
        - evaluator:
            type: gt
            params:
            - 0
    noDataState: OK
    execErrState: KeepLast
    for: 0s
    labels:
      severity: none
      service: orbwatch
      job: orbwatch
    annotations:
      summary: This always fires. If it stops arriving, Prometheus or Alertmanager is down.
      runbook_url: http://127.0.0.1:8642/runbook#orbwatchwatchdog
      runbook: This always fires, for a dead man's switch. If it stops, restart Prometheus or Alertmanager, and distrust any
        "resolved" since.
