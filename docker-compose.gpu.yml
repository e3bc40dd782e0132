# Trains on an NVIDIA GPU: docker compose -f docker-compose.yml -f docker-compose.gpu.yml up
services:
  worker:
    # Its own name, so that an image built earlier for the CPU is not taken for it.
    image: samesku-worker:gpu
    pull_policy: build
    build:
      args:
        EXTRA: gpu
    environment:
      # JAX would otherwise hold most of the GPU's memory for as long as the worker lives.
      XLA_PYTHON_CLIENT_PREALLOCATE: "false"
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
