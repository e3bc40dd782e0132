# PostgreSQL, the API on http://localhost:8000 and a worker. See docs/operations.md.
name: samesku

x-build: &build
  context: .
  dockerfile: docker/Dockerfile
  args:
    BASE_IMAGE: ${SAMESKU_BASE_IMAGE:-python:3.11-slim-bookworm}

x-environment: &environment
  SAMESKU_DATABASE_URL: postgresql://samesku@database/samesku
  # Kept out of the URL, where some characters would need escaping.
  PGPASSWORD: &password ${SAMESKU_DATABASE_PASSWORD:-samesku}
  # If this is empty, a token is generated in the `secrets` volume, which both containers mount.
  SAMESKU_ADMIN_TOKEN: ${SAMESKU_ADMIN_TOKEN:-}

x-service: &service
  depends_on:
    database:
      condition: service_healthy
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  database:
    image: postgres:15
    environment:
      POSTGRES_USER: samesku
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    shm_size: 256mb
    healthcheck:
      # Over TCP, because the temporary server of the first start listens on a socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, samesku]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  api:
    <<: *service
    build:
      <<: *build
      target: api
    environment:
      <<: *environment
      SAMESKU_API_KEYS: ${SAMESKU_API_KEYS:-}
      # Sound only while the port is published on loopback. Set keys before you change that.
      SAMESKU_ALLOW_KEYLESS: "true"
      SAMESKU_ALLOWED_HOSTS: ${SAMESKU_ALLOWED_HOSTS:-localhost,api}
      SAMESKU_PUBLIC_URL: ${SAMESKU_PUBLIC_URL:-}
    ports:
      - 127.0.0.1:${SAMESKU_PORT:-8000}:8000
    volumes:
      - api-data:/data
      - secrets:/secrets

  worker:
    <<: *service
    build:
      <<: *build
      target: worker
    environment: *environment
    volumes:
      - worker-data:/data
      - secrets:/secrets

volumes:
  database:
  secrets:
  # Search indexes, which are rebuilt if they are lost.
  api-data:
  worker-data:
