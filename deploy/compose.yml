# From the repository's root: docker compose -f deploy/compose.yml up --build
# Every port is published on loopback alone, and no service has an account or a password.
name: orbwatch

x-service: &service
  restart: unless-stopped
  logging:
    driver: json-file
    options: { max-size: 20m, max-file: "5" }

x-orbwatch: &orbwatch
  <<: *service
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - ./orbwatch.toml:/etc/orbwatch.toml:ro
  environment: &settings
    ORBWATCH_CONFIG: /etc/orbwatch.toml
    ORBWATCH_KAFKA__BROKERS: kafka:19092
  depends_on:
    kafka:
      condition: service_healthy

services:
  kafka:
    <<: *service
    image: apache/kafka:4.1.1
    mem_limit: 2g
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_HEAP_OPTS: -Xms512m -Xmx768m
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 30s
      timeout: 20s
      start_period: 60s

  poller:
    <<: *orbwatch
    command: [publish, --poll]
    mem_limit: 2g
    environment:
      <<: *settings
      # Passed on from your shell if set there. With a login, Space-Track is polled in place of CelesTrak.
      ORBWATCH_FEEDS__SPACE_TRACK__USERNAME:
      ORBWATCH_FEEDS__SPACE_TRACK__PASSWORD:

  worker:
    <<: *orbwatch
    command: [worker]
    mem_limit: 4g
    deploy:
      replicas: 2

  page:
    <<: *orbwatch
    command: [view]
    mem_limit: 2g
    ports: ["127.0.0.1:8642:8642"]

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    mem_limit: 1g
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
      - --web.external-url=http://127.0.0.1:9090
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  alertmanager:
    <<: *service
    image: prom/alertmanager:v0.28.1
    mem_limit: 256m
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --cluster.listen-address=
      - --web.external-url=http://127.0.0.1:9093
    ports: ["127.0.0.1:9093:9093"]
    volumes: ["./alertmanager:/etc/alertmanager:ro", "alertmanager:/alertmanager"]

  grafana:
    <<: *service
    image: grafana/grafana:12.1.1
    mem_limit: 1g
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards/orbwatch:ro
      - grafana:/var/lib/grafana
    environment:
      # Everything is provisioned from files, so visitors only read and there is no admin account.
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/orbwatch/activity.json

volumes:
  kafka:
  prometheus:
  alertmanager:
  grafana:
