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
        expr: max by (event_id, kind, objects, fleets, link) ( max_over_time(orbwatch_open_warning{job="orbwatch", mode="live",
          type="pair", severity="critical"}[5m]))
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
    for: 0s
    labels:
      severity: critical
      service: orbwatch
    annotations:
      summary: 'Confirmed approach to a protected object: {{ .Labels.objects }}'
      runbook_url: docs/runbook.md#orbwatchpaircritical
      description: 'The evidence: {{ .Labels.link }}'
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
        expr: max by (event_id, kind, objects, fleets, link) ( max_over_time(orbwatch_open_warning{job="orbwatch", mode="live",
          type="pair", severity="warning"}[5m]))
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
    for: 0s
    labels:
      severity: warning
      service: orbwatch
    annotations:
      summary: '{{ .Labels.objects }}: {{ .Labels.kind }}'
      runbook_url: docs/runbook.md#orbwatchpairwarning
      description: 'The evidence: {{ .Labels.link }}'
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
        expr: max by (event_id, kind, objects, fleets, link) ( max_over_time(orbwatch_open_warning{job="orbwatch", mode="live",
          type="object"}[5m]))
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
    for: 0s
    labels:
      severity: warning
      service: orbwatch
    annotations:
      summary: '{{ .Labels.objects }}: {{ .Labels.kind }}'
      runbook_url: docs/runbook.md#orbwatchobjectwarning
      description: 'The evidence: {{ .Labels.link }}'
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
        expr: max(max_over_time(orbwatch_open_warnings_unlisted{job="orbwatch", mode="live"}[5m])) > 0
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
    for: 0s
    labels:
      severity: warning
      service: orbwatch
    annotations:
      summary: More warnings are open than the metrics can list. The page has them all.
      runbook_url: docs/runbook.md#orbwatchwarningsunlisted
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
        expr: max by (group, link) ( max_over_time(orbwatch_rate_warning{job="orbwatch", mode="live", dimension="owner"}[5m]))
          > 0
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
    for: 0s
    labels:
      severity: warning
      service: orbwatch
    annotations:
      summary: Objects of owner {{ .Labels.group }} are anomalous far more often than usual
      runbook_url: docs/runbook.md#orbwatchownerrate
      description: 'The evidence: {{ .Labels.link }}'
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
        expr: max by (group, link) ( max_over_time(orbwatch_rate_warning{job="orbwatch", mode="live", dimension="fleet"}[5m]))
          > 0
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
    for: 0s
    labels:
      severity: warning
      service: orbwatch
    annotations:
      summary: Objects of fleet {{ .Labels.group }} are anomalous far more often than usual
      runbook_url: docs/runbook.md#orbwatchfleetrate
      description: 'The evidence: {{ .Labels.link }}'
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
        expr: max by (group, link) ( max_over_time(orbwatch_rate_warning{job="orbwatch", mode="live", dimension="mission"}[5m]))
          > 0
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
    for: 0s
    labels:
      severity: warning
      service: orbwatch
    annotations:
      summary: Objects of mission class {{ .Labels.group }} are anomalous far more often than usual
      runbook_url: docs/runbook.md#orbwatchmissionrate
      description: 'The evidence: {{ .Labels.link }}'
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
        expr: max by (group, link) ( max_over_time(orbwatch_rate_warning{job="orbwatch", mode="live", dimension="regime"}[5m]))
          > 0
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
    for: 0s
    labels:
      severity: warning
      service: orbwatch
    annotations:
      summary: Objects in {{ .Labels.group }} are anomalous far more often than usual
      runbook_url: docs/runbook.md#orbwatchregimerate
      description: 'The evidence: {{ .Labels.link }}'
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
    annotations:
      summary: No orbwatch process answers, so nothing is being watched
      runbook_url: docs/runbook.md#orbwatchabsent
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
        expr: (up{job="orbwatch"} == bool 0) > 0 and on () count(up{job="orbwatch"} == 1)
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
      severity: warning
      service: orbwatch
    annotations:
      summary: '{{ .Labels.instance }} does not answer'
      runbook_url: docs/runbook.md#orbwatchinstancedown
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
        expr: 12 - (count(max by (shard) (orbwatch_shard_owned{job="orbwatch"}) == 1) or vector(0)) > 0 and on () count(up{job="orbwatch"}
          == 1)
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
    annotations:
      summary: Some shards have no worker, so their objects and pairs raise no alert
      runbook_url: docs/runbook.md#orbwatchshardsunowned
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
    execErrState: Error
    for: 10m
    labels:
      severity: warning
      service: orbwatch
    annotations:
      summary: Fewer workers are running than in the last hours
      runbook_url: docs/runbook.md#orbwatchworkermissing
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
        expr: max by (feed) (max_over_time(orbwatch_feed_stopped{job="orbwatch"}[2m])) > 0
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
    for: 1m
    labels:
      severity: critical
      service: orbwatch
    annotations:
      summary: Feed {{ .Labels.feed }} is stopped until someone resumes it
      runbook_url: docs/runbook.md#orbwatchfeedstopped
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
        expr: max by (feed) (max_over_time(orbwatch_feed_stale{job="orbwatch"}[2m])) > 0 unless max by (feed) (max_over_time(orbwatch_feed_stopped{job="orbwatch"}[2m]))
          > 0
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
    for: 10m
    labels:
      severity: warning
      service: orbwatch
    annotations:
      summary: Feed {{ .Labels.feed }} has had no successful poll for too long
      runbook_url: docs/runbook.md#orbwatchfeedstale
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
        expr: min(orbwatch_data_age_seconds{job="orbwatch"}) > 24 * 3600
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
    for: 10m
    labels:
      severity: warning
      service: orbwatch
    annotations:
      summary: No new element set has come for a day
      runbook_url: docs/runbook.md#orbwatchnonewdata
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
        expr: max(orbwatch_lag_seconds{job="orbwatch"} unless on (instance) orbwatch_live{job="orbwatch"} == 0) > 300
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
    for: 10m
    labels:
      severity: warning
      service: orbwatch
    annotations:
      summary: Input waits more than five minutes, so alerts come late
      runbook_url: docs/runbook.md#orbwatchlagging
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
        expr: sum(increase(orbwatch_sets_rejected_total{job="orbwatch"}[3h])) > 10 + 0.01 * sum(increase(orbwatch_sets_read_total{job="orbwatch"}[3h]))
          and on () max(orbwatch_live{job="orbwatch"}) == 1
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
      severity: warning
      service: orbwatch
    annotations:
      summary: More than 1% of the input of the last three hours was rejected
      runbook_url: docs/runbook.md#orbwatchdeadletters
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
    execErrState: Error
    for: 0s
    labels:
      severity: warning
      service: orbwatch
    annotations:
      summary: '{{ .Labels.instance }} could not save its state'
      runbook_url: docs/runbook.md#orbwatchcheckpointfailing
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
        expr: max(orbwatch_webhook_failing{job="orbwatch"}) > 0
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
    for: 10m
    labels:
      severity: warning
      service: orbwatch
    annotations:
      summary: The webhook does not take alerts
      runbook_url: docs/runbook.md#orbwatchwebhookfailing
