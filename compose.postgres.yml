# Adds PostgreSQL and workers: docker compose -f compose.yml -f compose.postgres.yml up -d
x-on-postgres: &on-postgres
  environment:
    DATABASE_URL: postgres://fix-me:${POSTGRES_PASSWORD:?set it in .env to what `openssl rand -hex 24` prints}@postgres/fix-me
  depends_on:
    postgres:
      condition: service_healthy

services:
  app: *on-postgres

  worker:
    <<: *on-postgres
    extends:
      file: compose.yml
      service: app
    command: worker
    ports: !reset []
    deploy:
      replicas: ${FIX_ME_WORKERS:-2}

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: fix-me
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that first makes the database listens on a socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=fix-me]
      interval: 5s
      retries: 12
    restart: unless-stopped
    logging:
      driver: local

volumes:
  postgres:
