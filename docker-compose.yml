# docker compose up --detach --wait, then: docker compose exec site bluecast setup_link
# Settings go in a file named .env beside this one. See docs/operations.md.
name: bluecast

x-service: &service
  restart: unless-stopped
  logging: {driver: local}  # which rotates

x-bluecast: &bluecast
  <<: *service
  image: bluecast
  pull_policy: never
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 20s
  env_file: [{path: .env, required: false}]
  environment:
    BLUECAST_DATA_DIR: /data
    BLUECAST_URL: ${BLUECAST_URL:-http://localhost:8000}
    BLUECAST_SECRET_KEY_FILE: /secrets/secret_key
    DATABASE_URL: postgres://bluecast@postgres:5432/bluecast
    DATABASE_PASSWORD_FILE: /secrets/database_password
    REDIS_URL: redis://redis:6379/0
    REDIS_PASSWORD_FILE: /secrets/redis_password
  volumes:
    - data:/data
    - secrets:/secrets:ro
  # Every command migrates first, one at a time, so they need not wait for each other.
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  healthcheck: &health
    test: [CMD-SHELL, "find /tmp/pulse -mmin -1 | grep -q ."]
    interval: 15s
    timeout: 10s
    start_period: 2m

services:
  # Builds the image for all, and makes each password once.
  secrets:
    build: .
    image: bluecast
    pull_policy: build
    network_mode: none
    volumes: ["secrets:/secrets"]
    command:
      - sh
      - -ec
      - |
        for name in secret_key database_password redis_password; do
          test -s /secrets/$$name || python -c "import secrets; print(secrets.token_hex(32))" > /secrets/$$name
        done

  site:
    <<: *bluecast
    command: bluecast serve --lan --port 8000 --workers 0 --no-link
    ports: ["${BLUECAST_LISTEN:-127.0.0.1:8000}:8000"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/healthz', timeout=9, trust_env=False).raise_for_status()"]

  worker:
    <<: *bluecast
    command: bluecast worker photo --threads 1 --pulse /tmp/pulse
    deploy:
      replicas: ${PHOTO_WORKERS:-2}

  video-worker:
    <<: *bluecast
    command: bluecast worker video --threads 2 --pulse /tmp/pulse
    deploy:
      replicas: ${VIDEO_WORKERS:-1}

  forecast-worker:
    <<: *bluecast
    command: bluecast worker chores --threads 1 --pulse /tmp/pulse
    deploy:
      replicas: ${FORECAST_WORKERS:-1}

  scheduler:
    <<: *bluecast
    command: bluecast sweeper --pulse /tmp/pulse

  postgres:
    <<: *service
    image: postgres:18
    shm_size: 256mb
    environment:
      POSTGRES_USER: bluecast
      POSTGRES_PASSWORD_FILE: /secrets/database_password
    volumes:
      - database:/var/lib/postgresql
      - secrets:/secrets:ro
    depends_on: &after-secrets
      secrets: {condition: service_completed_successfully}
    healthcheck:
      <<: *health
      # Over TCP, which stays closed while the image sets up a new database.
      test: [CMD, pg_isready, --quiet, --username=bluecast, --host=127.0.0.1, --port=5432]

  # It carries only wake-up calls, which are repeated, so it saves nothing.
  redis:
    <<: *service
    image: redis:8
    user: redis
    command: [sh, -c, 'exec redis-server --port 6379 --save "" --requirepass "$$(cat /secrets/redis_password)"']
    volumes: ["secrets:/secrets:ro"]
    depends_on: *after-secrets
    healthcheck:
      <<: *health
      test: [CMD-SHELL, "REDISCLI_AUTH=$$(cat /secrets/redis_password) redis-cli -p 6379 ping | grep -q PONG"]

  # With COMPOSE_PROFILES=https and an https:// BLUECAST_URL. It fetches and renews the certificate.
  proxy:
    <<: *service
    profiles: [https]
    image: caddy:2
    command: caddy run --adapter caddyfile --config /etc/caddy/Caddyfile
    ports: ["80:80", "443:443"]
    volumes: ["certificates:/data"]
    configs: [{source: caddyfile, target: /etc/caddy/Caddyfile}]
    depends_on: [site]

configs:
  caddyfile:
    content: |
      {
        admin off
        # A failed request's address may be a set-up, invitation or reset link.
        log {
          format filter {
            request delete
          }
        }
      }
      ${BLUECAST_URL:-https://localhost} {
        encode gzip
        reverse_proxy site:8000
      }

volumes:
  certificates:
  data:
  database:
  secrets:
