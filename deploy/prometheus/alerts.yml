# A `page` needs someone now, and a `ticket` can wait for the morning.
groups:
  - name: wayfix-servers
    rules:
      - alert: WayfixDown
        expr: up{job="wayfix"} == 0 or absent(up{job="wayfix"})
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "No metrics from {{ or $labels.instance \"any server\" }}"
          runbook: docs/monitoring.md#wayfixdown

      - alert: WayfixOverloaded
        expr: |
          histogram_quantile(0.95, rate(wayfix_frame_seconds_bucket{pacing="live"}[5m])) > 0.25
        for: 10m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} answers live frames late"
          runbook: docs/monitoring.md#wayfixoverloaded

      - alert: WayfixDatabaseAway
        expr: wayfix_change_log_reachable == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} cannot commit to its database"
          runbook: docs/monitoring.md#wayfixdatabaseaway

      - alert: WayfixDiskFilling
        expr: |
          wayfix_disk_free_bytes < 2^30 or predict_linear(wayfix_disk_free_bytes[6h], 24 * 3600) < 0
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} is running out of disk"
          runbook: docs/monitoring.md#wayfixdiskfilling

      - alert: WayfixCertificateExpiring
        expr: wayfix_certificate_expiry_timestamp_seconds - time() < 30 * 86400
        labels: {severity: ticket}
        annotations:
          summary: "The certificate of {{ $labels.instance }} has under 30 days left"
          runbook: docs/monitoring.md#wayfixcertificateexpiring

  - name: wayfix-maps
    rules:
      - alert: WayfixMapDamaged
        expr: wayfix_map_damaged == 1
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "Map {{ $labels.map }} is damaged on {{ $labels.instance }}"
          runbook: docs/monitoring.md#wayfixmapdamaged

      - alert: WayfixLearningPaused
        expr: sum by (map) (rate(wayfix_learning_attempts_total{outcome="paused"}[5m])) > 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "Map {{ $labels.map }} is not learning"
          runbook: docs/monitoring.md#wayfixlearningpaused

      - alert: WayfixTrainingFailed
        expr: sum by (map) (increase(wayfix_trainings_total{outcome="failed"}[1h])) > 0
        labels: {severity: ticket}
        annotations:
          summary: "A training of map {{ $labels.map }} failed"
          runbook: docs/monitoring.md#wayfixtrainingfailed

      - alert: WayfixPlaceNotMatching
        expr: max by (map, place) (wayfix_place_match_ratio) < 0.3
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: "The views of {{ $labels.place }} in map {{ $labels.map }} have stopped matching"
          runbook: docs/monitoring.md#wayfixplacenotmatching

  # The counts rise only with pictures that show something new, and these rules need them to be
  # rising. So a robot that is parked or switched off pages nobody, even if it was lost.
  - name: wayfix-robots
    rules:
      - alert: WayfixRobotLost
        expr: |
          max by (map, robot) (
            wayfix_robot_lost_frames >= 20 and delta(wayfix_robot_lost_frames[1m]) > 0)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.robot }} is moving in map {{ $labels.map }} without a fix"
          runbook: docs/monitoring.md#wayfixrobotlost

      - alert: WayfixRobotContradicted
        expr: |
          max by (map, robot) (
            wayfix_robot_contradicting_frames >= 20
            and delta(wayfix_robot_contradicting_frames[1m]) > 0)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.robot }} is not where it believes in map {{ $labels.map }}"
          runbook: docs/monitoring.md#wayfixrobotcontradicted

      - alert: WayfixBadFrames
        expr: |
          sum by (map) (rate(wayfix_frames_total{status="bad_frame"}[5m]))
            / sum by (map) (rate(wayfix_frames_total[5m])) > 0.05
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "Over 5% of the frames for map {{ $labels.map }} cannot be used"
          runbook: docs/monitoring.md#wayfixbadframes
