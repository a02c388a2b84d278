# Untested: no Docker engine was at hand. Start it with: PGPASSWORD=... docker compose up
# The owner's link, which works once, is in the server's first lines of output.

x-r2a: &r2a
  build:
    context: ../..
    dockerfile: docs/deploy/Dockerfile
  environment:
    PGPASSWORD: ${PGPASSWORD:?choose a password for the database}
    # The database is on Compose's own network, and has no certificate.
    PGSSLMODE: disable
  volumes: [home:/home/r2a]
  depends_on:
    database:
      condition: service_healthy
  restart: unless-stopped
  stop_grace_period: 30s

services:
  database:
    image: postgres:17
    environment:
      POSTGRES_USER: r2a
      POSTGRES_PASSWORD: ${PGPASSWORD}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username r2a
      interval: 2s
      retries: 30
    restart: unless-stopped
  server:
    <<: *r2a
    command: serve --addr 0.0.0.0:8080 --no-jobs --database postgres://r2a@database/r2a
    ports: ["127.0.0.1:8080:8080"]
  worker:
    <<: *r2a
    command: worker --database postgres://r2a@database/r2a

volumes:
  database:
  home:
