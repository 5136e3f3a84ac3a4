# The source of the two dashboards. After a change, run: python -m deploy.generate
#
# Panels flow left to right over a width of 24. `queries` maps a legend to an expression.

activity:
  title: "orbwatch: activity in orbit"
  range: 7d
  panels:
    - title: Critical
      type: stat
      width: 4
      red_from: 1
      queries: { open: 'sum(orbwatch_open_warnings{job="$job", severity="critical"})' }
    - title: Pair warnings
      type: stat
      width: 4
      queries: { open: 'sum(orbwatch_open_warnings{job="$job", type="pair", severity="warning"})' }
    - title: Object warnings
      type: stat
      width: 4
      queries: { open: 'sum(orbwatch_open_warnings{job="$job", type="object"})' }
    - title: Rate warnings
      type: stat
      width: 4
      queries: { open: 'sum(orbwatch_open_warnings{job="$job", type="rate"})' }
    - title: Objects tracked
      type: stat
      width: 4
      queries: { objects: 'max(orbwatch_objects{job="$job"})' }
    - title: Since the last new set
      type: stat
      width: 4
      unit: s
      red_from: 86400
      description: Empty until the monitor has taken live data. Silence is not safety, and this is not collision screening.
      queries: { age: 'min(orbwatch_data_age_seconds{job="$job"})' }
    - title: Open warnings
      type: table
      width: 24
      description: Click the objects to see the evidence.
      columns: [severity, objects, kind, fleets, mode]
      link_on: objects
      queries: { open: 'max by (severity, objects, kind, fleets, mode, link) (orbwatch_open_warning{job="$job"})' }
    - title: Open rate warnings
      type: table
      width: 12
      description: Click the group to see the evidence.
      columns: [dimension, group, kind, measure, mode]
      link_on: group
      queries: { open: 'max by (dimension, group, kind, measure, mode, link) (orbwatch_rate_warning{job="$job"}) > 0' }
    - title: Event messages an hour
      width: 12
      queries:
        "{{type}} {{severity}}": sum by (type, severity) (increase(orbwatch_events_total{job="$job"}[1h]))
    - title: Objects in each activity
      width: 12
      description: How many were doing it on an average day of the last week, in the whole catalog.
      queries:
        "{{measure}}": |
          sum by (measure) (
            max by (group, measure) (
              orbwatch_rate_recent_ratio{job="$job", dimension="regime", measure=~"climb|descent|plane_change|relocation|disposal|adrift|release|breakup"})
            * on (group) group_left () max by (group) (orbwatch_rate_objects{job="$job", dimension="regime"}))
    - title: Activities of your fleets
      width: 12
      unit: percentunit
      description: The eight largest shares of object-days in the last week. Empty until the settings name a fleet.
      queries:
        "{{group}} {{measure}}": |
          topk(8, max by (group, measure) (
            orbwatch_rate_recent_ratio{job="$job", dimension="fleet", measure=~"upkeep|climb|descent|plane_change|relocation|disposal|adrift|release|breakup"}))
        "{{group}} {{measure}} baseline": |
          max by (group, measure) (
            orbwatch_rate_baseline_ratio{job="$job", dimension="fleet", measure=~"upkeep|climb|descent|plane_change|relocation|disposal|adrift|release|breakup"})
          and topk(8, max by (group, measure) (
            orbwatch_rate_recent_ratio{job="$job", dimension="fleet", measure=~"upkeep|climb|descent|plane_change|relocation|disposal|adrift|release|breakup"}))
    - title: Climbs and descents by owner
      width: 12
      unit: percentunit
      description: The eight largest shares of object-days in the last week, for groups of 20 or more.
      queries:
        "{{group}} {{measure}}": |
          topk(8, max by (group, measure) (
            orbwatch_rate_recent_ratio{job="$job", dimension="owner", measure=~"climb|descent"})
            and on (group) orbwatch_rate_objects{job="$job", dimension="owner"} >= 20)
        "{{group}} {{measure}} baseline": |
          max by (group, measure) (
            orbwatch_rate_baseline_ratio{job="$job", dimension="owner", measure=~"climb|descent"})
          and topk(8, max by (group, measure) (
            orbwatch_rate_recent_ratio{job="$job", dimension="owner", measure=~"climb|descent"})
            and on (group) orbwatch_rate_objects{job="$job", dimension="owner"} >= 20)
    - title: Upkeep by owner
      width: 12
      unit: percentunit
      description: The share of object-days with an upkeep burn in the last week, for groups of 20 or more.
      queries:
        "{{group}}": |
          max by (group) (orbwatch_rate_recent_ratio{job="$job", dimension="owner", measure="upkeep"})
          and on (group) orbwatch_rate_objects{job="$job", dimension="owner"} >= 20
        "{{group}} baseline": |
          max by (group) (orbwatch_rate_baseline_ratio{job="$job", dimension="owner", measure="upkeep"})
          and on (group) orbwatch_rate_objects{job="$job", dimension="owner"} >= 20
    - title: Anomaly rate by owner
      width: 12
      unit: percentunit
      description: The share of object-days with an anomaly in the last week, for groups of 20 or more. Baselines are dashed.
      queries:
        "{{group}}": |
          max by (group) (orbwatch_rate_recent_ratio{job="$job", dimension="owner", measure="any"})
          and on (group) orbwatch_rate_objects{job="$job", dimension="owner"} >= 20
        "{{group}} baseline": |
          max by (group) (orbwatch_rate_baseline_ratio{job="$job", dimension="owner", measure="any"})
          and on (group) orbwatch_rate_objects{job="$job", dimension="owner"} >= 20
    - title: Anomaly rate by fleet
      width: 12
      unit: percentunit
      description: Empty until the settings name a fleet.
      queries:
        "{{group}}": max by (group) (orbwatch_rate_recent_ratio{job="$job", dimension="fleet", measure="any"})
        "{{group}} baseline": max by (group) (orbwatch_rate_baseline_ratio{job="$job", dimension="fleet", measure="any"})
    - title: Anomaly rate by mission class
      width: 12
      unit: percentunit
      description: Empty without a missions file.
      queries:
        "{{group}}": |
          max by (group) (orbwatch_rate_recent_ratio{job="$job", dimension="mission", measure="any"})
          and on (group) orbwatch_rate_objects{job="$job", dimension="mission"} >= 20
        "{{group}} baseline": |
          max by (group) (orbwatch_rate_baseline_ratio{job="$job", dimension="mission", measure="any"})
          and on (group) orbwatch_rate_objects{job="$job", dimension="mission"} >= 20
    - title: Anomaly rate by regime
      width: 12
      unit: percentunit
      queries:
        "{{group}}": max by (group) (orbwatch_rate_recent_ratio{job="$job", dimension="regime", measure="any"})
        "{{group}} baseline": max by (group) (orbwatch_rate_baseline_ratio{job="$job", dimension="regime", measure="any"})
    - title: Anomalous sets by element
      width: 24
      unit: percentunit
      description: The share of the sets scored in the last six hours.
      queries:
        "{{element}}": |
          sum by (element) (increase(orbwatch_elements_anomalous_total{job="$job"}[6h]))
          / on () group_left () (sum(increase(orbwatch_sets_scored_total{job="$job"}[6h])) > 0)

health:
  title: "orbwatch: service health"
  range: 24h
  panels:
    - title: Processes ready
      type: stat
      width: 5
      queries: { ready: 'sum(orbwatch_ready{job="$job"})' }
    - title: Shards without a worker
      type: stat
      width: 5
      red_from: 1
      queries:
        shards: SHARD_COUNT - (count(max by (shard) (orbwatch_shard_owned{job="$job"}) == 1) or vector(0))
    - title: Feeds stopped
      type: stat
      width: 5
      red_from: 1
      queries: { feeds: 'sum(max by (feed) (orbwatch_feed_stopped{job="$job"}))' }
    - title: Feeds stale
      type: stat
      width: 5
      red_from: 1
      queries: { feeds: 'sum(max by (feed) (orbwatch_feed_stale{job="$job"}))' }
    - title: Lag
      type: stat
      width: 4
      unit: s
      red_from: 300
      queries: { lag: 'max(orbwatch_lag_seconds{job="$job"})' }
    - title: Sets read an hour
      width: 12
      queries: { "{{outcome}}": 'sum by (outcome) (increase(orbwatch_sets_read_total{job="$job"}[1h]))' }
    - title: Records rejected an hour
      width: 12
      queries: { "{{reason}}": 'sum by (reason) (increase(orbwatch_sets_rejected_total{job="$job"}[1h]))' }
    - title: Age of the data
      width: 12
      unit: s
      queries:
        since the last new set: min(orbwatch_data_age_seconds{job="$job"})
        of the newest epochs: max(orbwatch_epoch_age_seconds{job="$job"})
        of sets on arrival: max(orbwatch_set_age_seconds{job="$job"})
        "since polling {{feed}}": time() - max by (feed) (orbwatch_feed_last_success_timestamp_seconds{job="$job"} > 0)
    - title: Objects with a new epoch in three days
      width: 12
      unit: percentunit
      description: If this falls while sets keep coming, part of the catalog has gone quiet.
      queries: { updated: 'min(orbwatch_objects_updated_ratio{job="$job"})' }
    - title: Objects in your fleets
      width: 12
      queries: { "{{fleet}}": 'max by (fleet) (orbwatch_fleet_objects{job="$job"})' }
    - title: Receivers failing
      width: 12
      queries: { "{{receiver}}": 'max by (receiver) (orbwatch_receiver_failing{job="$job"})' }
    - title: Input lost an hour
      width: 12
      queries: { "{{reason}}": 'sum by (reason) (increase(orbwatch_input_lost_total{job="$job"}[1h]))' }
    - title: Polls an hour
      width: 12
      queries:
        "{{feed}} {{result}}": sum by (feed, result) (increase(orbwatch_feed_polls_total{job="$job"}[1h]))
    - title: Time of a stage, 95th percentile
      width: 12
      unit: s
      queries:
        "{{stage}}": histogram_quantile(0.95, sum by (stage, le) (rate(orbwatch_stage_seconds_bucket{job="$job"}[3h])))
    - title: Lag by process
      width: 12
      unit: s
      queries: { "{{instance}}": 'orbwatch_lag_seconds{job="$job"}' }
    - title: Memory
      width: 8
      unit: bytes
      queries: { "{{instance}}": 'process_resident_memory_bytes{job="$job"}' }
    - title: Cores in use
      width: 8
      queries: { "{{instance}}": 'rate(process_cpu_seconds_total{job="$job"}[5m])' }
    - title: Failed checkpoints an hour
      width: 8
      queries: { "{{instance}}": 'increase(orbwatch_checkpoint_failures_total{job="$job"}[1h])' }
