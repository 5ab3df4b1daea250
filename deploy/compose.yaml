# UNTESTED: this file has not been run.
# A cluster on one host: PostgreSQL, Temporal, a server and two workers.
#
#   export PROJECT=/path/to/project POSTGRES_PASSWORD=$(openssl rand -hex 16) MILLRACE_SECRETS_KEY=$(openssl rand -hex 32)
#   docker compose -f deploy/compose.yaml up --build
#
# Keep both values for later starts. The project's folder must be writable by the user 1000.
# Temporal here is its development server. For production, set MILLRACE_TEMPORAL to a real one: see docs/operations/cluster.md.
name: millrace

x-millrace: &millrace
  build: { context: .., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  environment:
    MILLRACE_STORE: postgres://millrace:${POSTGRES_PASSWORD:?}@postgres/millrace
    MILLRACE_TEMPORAL: temporal:7233
    MILLRACE_SECRETS_KEY: ${MILLRACE_SECRETS_KEY:?}
  depends_on:
    postgres: { condition: service_healthy }
    temporal: { condition: service_healthy }
  # Longer than each --drain below.
  stop_grace_period: 11m

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: millrace
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, millrace]
      interval: 2s
      retries: 30

  temporal:
    image: temporalio/temporal
    restart: unless-stopped
    command: server start-dev --headless --ip 0.0.0.0 --db-filename /home/temporal/temporal.db
    volumes: ["temporal:/home/temporal"]
    healthcheck:
      test: [CMD, temporal, operator, cluster, health]
      interval: 2s
      retries: 30

  server:
    <<: *millrace
    command: serve --host 0.0.0.0 --drain 30s
    ports: ["127.0.0.1:4680:4680"]
    volumes: ["${PROJECT:?}:/project", "server:/project/.millrace"]

  # Each worker keeps its flows' queues in a volume of its own.
  worker-1:
    <<: *millrace
    command: worker --name worker-1 --drain 10m
    volumes: ["${PROJECT:?}:/project", "worker-1:/project/.millrace"]

  worker-2:
    <<: *millrace
    command: worker --name worker-2 --drain 10m
    volumes: ["${PROJECT:?}:/project", "worker-2:/project/.millrace"]

volumes: { postgres: {}, temporal: {}, server: {}, worker-1: {}, worker-2: {} }
