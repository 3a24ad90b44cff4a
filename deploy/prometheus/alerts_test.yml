# promtool test rules deploy/prometheus/alerts_test.yml
# Each case lists every alert that fires, so it also shows that the others stay quiet.
rule_files: [alerts.yml]
evaluation_interval: 30s

tests:
  - name: a healthy server with parked robots pages nobody
    interval: 30s
    input_series:
      - &up {series: 'up{job="wayfix", instance="a"}', values: 1x120}
      - {series: 'wayfix_change_log_reachable{instance="a"}', values: 1x120}
      - {series: 'wayfix_disk_free_bytes{instance="a"}', values: 50000000000-1000x120}
      - {series: 'wayfix_certificate_expiry_timestamp_seconds{instance="a"}', values: 2700000x120}
      - {series: 'wayfix_map_damaged{instance="a", map="m"}', values: 0x120}
      - {series: 'wayfix_place_match_ratio{map="m", place="hall"}', values: 0.9x120}
      - {series: 'wayfix_frame_seconds_bucket{pacing="live", le="0.25"}', values: 0+99x120}
      - {series: 'wayfix_frame_seconds_bucket{pacing="live", le="+Inf"}', values: 0+100x120}
      - {series: 'wayfix_frame_seconds_bucket{pacing="batch", le="0.25"}', values: 0x120}
      - {series: 'wayfix_frame_seconds_bucket{pacing="batch", le="1"}', values: 0+100x120}
      - {series: 'wayfix_frame_seconds_bucket{pacing="batch", le="+Inf"}', values: 0+100x120}
      - {series: 'wayfix_frames_total{map="m", status="unknown_place"}', values: 0+99x120}
      - {series: 'wayfix_frames_total{map="m", status="bad_frame"}', values: 0+1x120}
      - {series: 'wayfix_learning_attempts_total{map="m", outcome="paused"}', values: 7x120}
      - {series: 'wayfix_trainings_total{map="m", outcome="cancelled"}', values: 0+1x120}
      - {series: 'wayfix_robot_lost_frames{map="m", robot="facing-a-wall"}', values: 1x120}
      - {series: 'wayfix_robot_lost_frames{map="m", robot="lost-then-parked"}', values: 0 90 180x118}
      - {series: 'wayfix_robot_lost_frames{map="m", robot="switched-off"}', values: 0 90 stale}
      - {series: 'wayfix_robot_contradicting_frames{map="m", robot="docked"}', values: 0 50x119}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 1h, exp_samples: []}

  - name: a robot pages while it moves without a fix, and no longer once it has one
    interval: 30s
    input_series:
      - *up
      - {series: 'wayfix_robot_lost_frames{instance="a", map="m", robot="r"}', values: 0+30x10 0x10}
    alert_rule_test:
      - {alertname: WayfixRobotLost, eval_time: 2m, exp_alerts: []}
      - alertname: WayfixRobotLost
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: page, map: m, robot: r}
            exp_annotations:
              summary: r is moving in map m without a fix
              runbook: docs/monitoring.md#wayfixrobotlost
      - {alertname: WayfixRobotLost, eval_time: 6m, exp_alerts: []}

  - name: having no server to scrape is an alert too
    alert_rule_test:
      - alertname: WayfixDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: page, job: wayfix}
            exp_annotations:
              summary: No metrics from any server
              runbook: docs/monitoring.md#wayfixdown

  - name: each fault raises its alert
    interval: 30s
    input_series:
      - {series: 'up{job="wayfix", instance="down"}', values: 0x120}
      - {series: 'wayfix_frame_seconds_bucket{instance="slow", pacing="live", le="0.25"}', values: 0+80x120}
      - {series: 'wayfix_frame_seconds_bucket{instance="slow", pacing="live", le="1"}', values: 0+100x120}
      - {series: 'wayfix_frame_seconds_bucket{instance="slow", pacing="live", le="+Inf"}', values: 0+100x120}
      - {series: 'wayfix_change_log_reachable{instance="cut-off"}', values: 0x120}
      - {series: 'wayfix_disk_free_bytes{instance="full"}', values: 500000000x120}
      - {series: 'wayfix_disk_free_bytes{instance="filling"}', values: 50000000000-50000000x120}
      - {series: 'wayfix_certificate_expiry_timestamp_seconds{instance="old"}', values: 2500000x120}
      - {series: 'wayfix_map_damaged{instance="a", map="m"}', values: 1x120}
      - {series: 'wayfix_learning_attempts_total{map="m", outcome="paused"}', values: 0+1x120}
      - {series: 'wayfix_trainings_total{map="m", outcome="failed"}', values: 0x60 1x59}
      - {series: 'wayfix_place_match_ratio{map="m", place="hall"}', values: 0.1x120}
      - {series: 'wayfix_robot_contradicting_frames{map="m", robot="r"}', values: 0+30x120}
      - {series: 'wayfix_frames_total{map="m", status="localized"}', values: 0+90x120}
      - {series: 'wayfix_frames_total{map="m", status="bad_frame"}', values: 0+10x120}
    promql_expr_test:
      - expr: sum by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {value: 1, labels: '{alertname="WayfixDown", instance="down"}'}
          - {value: 1, labels: '{alertname="WayfixOverloaded", instance="slow"}'}
          - {value: 1, labels: '{alertname="WayfixDatabaseAway", instance="cut-off"}'}
          - {value: 1, labels: '{alertname="WayfixDiskFilling", instance="full"}'}
          - {value: 1, labels: '{alertname="WayfixDiskFilling", instance="filling"}'}
          - {value: 1, labels: '{alertname="WayfixCertificateExpiring", instance="old"}'}
          - {value: 1, labels: '{alertname="WayfixMapDamaged", instance="a"}'}
          - {value: 1, labels: '{alertname="WayfixLearningPaused"}'}
          - {value: 1, labels: '{alertname="WayfixTrainingFailed"}'}
          - {value: 1, labels: '{alertname="WayfixPlaceNotMatching"}'}
          - {value: 1, labels: '{alertname="WayfixRobotContradicted"}'}
          - {value: 1, labels: '{alertname="WayfixBadFrames"}'}
