# docker compose up -d                     a server, Prometheus and Grafana
# docker compose --profile cluster up -d   also PostgreSQL, three servers and HAProxy
#
# Secrets are made at the first start, in the volume `site`. See docs/deploying.md.
name: wayfix

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-setup: &setup
  image: wayfix
  pull_policy: never
  user: "0"
  network_mode: none
  healthcheck: {disable: true}
  entrypoint: []
  volumes: ["site:/site", "./deploy/compose/setup:/setup:ro"]

x-server: &server
  <<: *confined
  image: wayfix
  pull_policy: never
  read_only: true
  command: [--access, /site/access]

x-after-setup: &after-setup
  setup: {condition: service_completed_successfully}

x-after-cluster-setup: &after-cluster-setup
  cluster-setup: {condition: service_completed_successfully}

x-cluster-server: &cluster-server
  <<: *server
  profiles: [cluster]
  networks: [default, database]
  environment:
    WAYFIX_CLUSTER: postgresql://wayfix@postgres/wayfix
    PGPASSFILE: /site/pgpass
  depends_on:
    postgres: {condition: service_healthy}

services:
  setup:
    <<: *setup
    build: {context: ., dockerfile: deploy/image/Dockerfile}
    pull_policy: build
    command: /setup /site single ${WAYFIX_HOSTS:-}

  server:
    <<: *server
    ports: ["50051:50051", "9464:9464"] # TLS and tokens.
    volumes: ["site:/site:ro", "maps:/var/lib/wayfix"]
    depends_on: *after-setup

  # It asks for no password, so its port is not published.
  prometheus:
    <<: *confined
    image: prom/prometheus:v2.53.5
    user: "65534"
    volumes:
      - ./deploy/prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
      - site:/etc/prometheus/site:ro
      - prometheus:/prometheus
    depends_on: *after-setup

  grafana:
    <<: *confined
    image: grafana/grafana:11.6.0
    user: "472"
    ports: ["127.0.0.1:3000:3000"] # A password but no TLS, so only for this machine.
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /site/client/grafana.password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/wayfix.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - site:/site:ro
      - grafana:/var/lib/grafana
    depends_on: *after-setup

  cluster-setup:
    <<: *setup
    profiles: [cluster]
    command: /setup /site cluster
    depends_on: *after-setup

  postgres:
    profiles: [cluster]
    image: postgres:15
    restart: unless-stopped
    networks: [database]
    environment:
      POSTGRES_USER: wayfix
      POSTGRES_PASSWORD_FILE: /site/postgres.password
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=wayfix]
      interval: 5s
      start_period: 1m
    volumes: ["site:/site:ro", "postgres:/var/lib/postgresql/data"]
    depends_on: *after-cluster-setup

  server-1:
    <<: *cluster-server
    volumes: ["site:/site:ro", "copy-1:/var/lib/wayfix"]
  server-2:
    <<: *cluster-server
    volumes: ["site:/site:ro", "copy-2:/var/lib/wayfix"]
  server-3:
    <<: *cluster-server
    volumes: ["site:/site:ro", "copy-3:/var/lib/wayfix"]

  haproxy:
    <<: *confined
    profiles: [cluster]
    image: haproxy:2.6
    user: "99"
    ports: ["50052:50051"] # TLS and tokens.
    environment:
      PROXY_BIND: ":50051 ssl crt /site/proxy.pem alpn h2"
      # A container may come back with another address, hence the resolver.
      SERVER_TRANSPORT: ssl verify required ca-file /site/ca.crt alpn h2 check-ssl resolvers default
      SERVER_1: server-1:50051
      SERVER_2: server-2:50051
      SERVER_3: server-3:50051
      CHECK_PORT_1: 9464
      CHECK_PORT_2: 9464
      CHECK_PORT_3: 9464
    volumes:
      - ./deploy/haproxy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
      - site:/site:ro
    depends_on: *after-cluster-setup

networks:
  database: {internal: true}

volumes:
  site:
  maps:
  prometheus:
  grafana:
  postgres:
  copy-1:
  copy-2:
  copy-3:
