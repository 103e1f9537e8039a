# Run ./make-env first. Every setting in .env reaches Xinglin's processes; docs/deploying.md has the steps.
name: xinglin

x-service: &service
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-xinglin: &xinglin
  <<: *service
  image: xinglin
  pull_policy: never
  init: true
  stop_grace_period: 20s
  env_file: .env
  environment:
    XINGLIN_HOSTS: ${XINGLIN_HOSTS:?run make-env first}
    XINGLIN_PORT: ${XINGLIN_PORT:-8443}
    DATABASE_URL: postgresql://xinglin:${POSTGRES_PASSWORD:?run make-env first}@postgres:5432/xinglin
    CELERY_BROKER_URL: redis://:${REDIS_PASSWORD:?run make-env first}@redis:6379/0
  volumes:
    - data:/data
    - ${XINGLIN_BASE_MODELS:-./base-models}:/base-models:ro
    - ./certificates:/certificates:ro
  tmpfs: [/tmp]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

x-timing: &timing
  interval: 15s
  timeout: 10s
  retries: 4
  start_period: 5m

x-background: &background
  <<: *xinglin
  healthcheck:
    <<: *timing
    # A heartbeat touches the file after it has reached the database.
    test: find /tmp/pulse -mmin -1 | grep -q .

services:
  web:
    <<: *xinglin
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command: xinglin serve --host 0.0.0.0 --no-workers
    ports:
      - ${XINGLIN_LISTEN:-0.0.0.0}:${XINGLIN_PORT:-8443}:${XINGLIN_PORT:-8443}
    healthcheck:
      <<: *timing
      # The port speaks plain HTTP when a proxy does the encrypting.
      test: >-
        curl -fs --noproxy '*' --insecure https://127.0.0.1:$$XINGLIN_PORT/ready/ ||
        curl -fs --noproxy '*' http://127.0.0.1:$$XINGLIN_PORT/ready/

  # One worker for each queue, so that training never holds up imports or review.
  worker-cpu:
    <<: *background
    command: xinglin worker cpu --pulse /tmp/pulse

  worker-predict:
    <<: *background
    command: xinglin worker predict --pulse /tmp/pulse

  worker-train:
    <<: *background
    command: xinglin worker train --pulse /tmp/pulse

  # Takes the place of worker-train: docker compose --profile gpu up --detach --scale worker-train=0
  worker-gpu:
    <<: *background
    profiles: [gpu]
    image: xinglin-gpu
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        TORCH_INDEX: https://pypi.org/simple
    command: xinglin worker train --pulse /tmp/pulse
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  scheduler:
    <<: *background
    command: xinglin scheduler --pulse /tmp/pulse

  postgres:
    <<: *service
    image: postgres:15-bookworm
    user: postgres
    shm_size: 256m
    # An error's statement and detail would quote the row.
    command: postgres -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_USER: xinglin
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make-env first}
    volumes:
      - database:/var/lib/postgresql/data
    tmpfs: [/tmp, "/var/run/postgresql:mode=1777"]
    healthcheck:
      <<: *timing
      # Over TCP, which stays closed while a new database is being made.
      test: pg_isready --host 127.0.0.1 --port 5432

  # It carries only job ids, and the scheduler sends lost ones again, so it saves nothing.
  redis:
    <<: *service
    image: redis:7-bookworm
    user: redis
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?run make-env first}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run make-env first}
    healthcheck:
      <<: *timing
      test: redis-cli -p 6379 ping | grep -q PONG

volumes:
  data:
  database:
