# Put a bot token, a model's key and REDIS_PASSWORD (letters and digits) in deploy/.env, then:
#   docker compose -f deploy/compose.yaml up -d
#   docker compose -f deploy/compose.yaml logs baton    # shows the code that makes you the admin
name: baton

services:
  baton:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      target: small # or `shell`, with bash and git
    env_file: .env
    environment:
      REDIS_URL: redis://:${REDIS_PASSWORD:?set it in deploy/.env}@redis:6379
    volumes:
      - data:/var/lib/baton
      # With a config, give it `[store] url = "${REDIS_URL}"`.
      # - ./baton.toml:/etc/baton/baton.toml:ro
    ports:
      # For a config with `[api] listen = "0.0.0.0:7781"`. Put a proxy with TLS in front.
      - 127.0.0.1:7781:7781
    depends_on:
      redis:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 30s # more than `limits.shutdown_seconds`
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  redis:
    image: redis:8-alpine
    user: redis
    command:
      - sh
      - -c
      - exec redis-server --appendonly yes --maxmemory-policy noeviction --requirepass "$$REDISCLI_AUTH"
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 5s
      start_period: 2m
    volumes:
      - redis:/data
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
  redis:
