# One host: Caddy for TLS, the web server, a worker, PostgreSQL and Redis.
#   printf 'DOMAIN=%s\nPOSTGRES_PASSWORD=%s\n' rate.example.org "$(openssl rand -hex 24)" > deploy/.env
#   docker compose -f deploy/compose.yaml up -d --build
name: rejoinder

x-rejoinder: &rejoinder
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped
  environment:
    REJOINDER_URL: https://${DOMAIN:?set DOMAIN in deploy/.env}
    DATABASE_URL: postgres://rejoinder:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in deploy/.env}@postgres/rejoinder
    CELERY_BROKER_URL: redis://redis/0
  volumes: [data:/data]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  web:
    <<: *rejoinder
    command: [serve, --host, 0.0.0.0, --no-worker]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
  worker:
    <<: *rejoinder
    command: [worker]
    env_file: [{path: keys.env, required: false}]  # endpoints' API keys
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: rejoinder
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, rejoinder]
      interval: 2s
      retries: 30
  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --save, ""]  # it holds only wake-ups
  proxy:
    image: caddy:2
    restart: unless-stopped
    environment:
      DOMAIN: ${DOMAIN}
    ports: ["80:80", "443:443"]
    volumes: [./Caddyfile:/etc/caddy/Caddyfile:ro, caddy:/data]

volumes:
  caddy:
  data:
  postgres:
