# docker compose -f docker/compose.yaml up -d
name: restyle
services:
  restyle:
    image: restyle:0.4.0-cuda
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args: {DEVICE: cuda}
    command: [serve, --dir=/data/service, --addr=0.0.0.0:8080, --device=cuda]
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["data:/data"]
    environment: [RESTYLE_TOKEN, MLFLOW_TRACKING_URI] # passed on if they are set
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}
    healthcheck:
      test: [CMD, restyle, runs, list, --dir=/data/service]
      interval: 1m
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 130s # for calls to be answered, and jobs to save
volumes:
  data:
