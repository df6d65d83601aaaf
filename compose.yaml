# Two servers behind nginx, two workers, PostgreSQL and Redis. docs/scaling.md says how to start it.
name: lineage-viewer

x-lineage: &lineage
  build: .
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment: &settings
    LINEAGE_DATABASE_URL: postgresql://lineage@postgres/lineage
    PGPASSWORD: &postgres-password ${POSTGRES_PASSWORD:?set it, for example in .env}
    LINEAGE_BROKER_URL: redis://:${REDIS_PASSWORD:?set it to letters and digits, for example in .env}@redis:6379/0
    LINEAGE_AUTH: required
    LINEAGE_PUBLIC_URL: ${LINEAGE_PUBLIC_URL:-}
    # Docker's private networks. Only nginx publishes a port.
    LINEAGE_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  server:
    <<: *lineage
    deploy: {replicas: 2}
    # The spool holds acknowledged events while PostgreSQL is down, so it must outlive a container.
    volumes: ["servers:/data"]

  worker:
    <<: *lineage
    command: [worker]
    deploy: {replicas: 2}
    healthcheck: {disable: true}  # it has no port; /metrics counts the live ones

  # Only with `--profile kafka`. It reads a broker of yours.
  consumer:
    <<: *lineage
    profiles: [kafka]
    command: [consume]
    environment:
      <<: *settings
      LINEAGE_KAFKA_SERVERS: ${LINEAGE_KAFKA_SERVERS:-}
      LINEAGE_KAFKA_TOPICS: ${LINEAGE_KAFKA_TOPICS:-}
    env_file: [{path: kafka.env, required: false}]  # for other LINEAGE_KAFKA_* variables
    healthcheck: {disable: true}  # it has no port; /metrics has its lag

  proxy:
    image: nginxinc/nginx-unprivileged:1.28-alpine
    restart: unless-stopped
    ports: ["${LINEAGE_LISTEN:-127.0.0.1:8000}:8080"]
    configs: [{source: nginx, target: /etc/nginx/conf.d/default.conf}]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/healthz"]
      interval: 10s
    depends_on:
      server: {condition: service_healthy}

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    shm_size: 256mb
    environment:
      POSTGRES_USER: lineage
      POSTGRES_PASSWORD: *postgres-password
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that first fills the volume answers on its socket alone.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, lineage]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:7.2
    restart: unless-stopped
    # What is left to do is in PostgreSQL, so Redis keeps nothing on disk.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

configs:
  nginx:
    content: |
      server {
          listen 8080;
          access_log off;
          client_max_body_size 0;
          # With a variable nginx asks Docker's DNS again and again, and so finds servers as they come and go.
          resolver 127.0.0.11 valid=5s;
          set $$servers http://server:8000;
          location / {
              proxy_pass $$servers;
              proxy_http_version 1.1;
              proxy_request_buffering off;
              proxy_connect_timeout 2s;
              proxy_read_timeout 600s;
              proxy_set_header Host $$http_host;
              proxy_set_header X-Forwarded-For $$remote_addr;
          }
      }

volumes:
  postgres:
  servers:
