apiVersion: 1
providers:
  - name: Wayfix
    type: file
    options:
      path: /etc/grafana/dashboards
