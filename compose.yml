# The service alone, on SQLite. docs/installing.md has the steps; compose.postgres.yml adds PostgreSQL and workers.
name: fix-me

services:
  app:
    build:
      context: .
      args:
        BASE_IMAGE: ${BASE_IMAGE:-node:24-bookworm}
    env_file: .env
    environment:
      # What .env says of these is meant for the host.
      HOST: 0.0.0.0
      PORT: 3000
      FIX_ME_DATA: /data
      DOCKER_HOST: unix:///var/run/docker.sock
    ports:
      # Put a reverse proxy with TLS in front of it.
      - ${FIX_ME_LISTEN:-127.0.0.1:3000}:3000
    volumes:
      - data:/data
      # Sandboxes are started on the host's engine. None of them gets this socket.
      - ${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
    group_add:
      - ${DOCKER_GID:?set it in .env to what `stat -c %g /var/run/docker.sock` prints}
    cap_drop: [ALL]
    security_opt: [no-new-privileges]
    init: true
    restart: unless-stopped
    stop_grace_period: 60s
    logging:
      driver: local

volumes:
  data:
