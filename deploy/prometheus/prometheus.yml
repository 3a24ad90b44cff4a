# Expects a folder `site` beside this file, as docker-compose.yml provides:
#   site/ca.crt             who signed the servers' certificate
#   site/prometheus.token   a token with the role read, for every map
#   site/targets/*.yml      each server's --http, as in `- targets: ["wayfix.example.org:9464"]`
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: wayfix
    scheme: https
    tls_config:
      ca_file: site/ca.crt
    authorization:
      credentials_file: site/prometheus.token
    file_sd_configs:
      - files: [site/targets/*.yml]
