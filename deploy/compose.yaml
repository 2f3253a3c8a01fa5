# Serves the versions in ../exports/c. docs/serving.md explains it.
services:
  model:
    image: tensorflow/serving:2.20.0
    environment:
      MODEL_NAME: c
    command:
      - --enable_batching=true
      - --batching_parameters_file=/config/batching.config
    volumes:
      - ../exports/c:/models/c:ro
      - ./batching.config:/config/batching.config:ro
    ports:
      - 127.0.0.1:8501:8501
    restart: unless-stopped
