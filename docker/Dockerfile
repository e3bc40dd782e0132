# Two images: `api` answers requests and has no PyTensor, and `worker` can also train.
# Any base with Python 3.11 to 3.13 and its venv module will do.
# Debian withdraws old versions, so none is pinned. pip's cache is a mount, and reaches no image.
# hadolint global ignore=DL3008,DL3042
ARG BASE_IMAGE=python:3.11-slim-bookworm


FROM ${BASE_IMAGE} AS api-build
ENV PATH=/opt/samesku/bin:$PATH PIP_DISABLE_PIP_VERSION_CHECK=1
# The install compiles the matcher where it can. The compiler stays behind in this stage.
RUN if ! command -v gcc && command -v apt-get; then \
        apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev \
        && rm -rf /var/lib/apt/lists/*; \
    fi
RUN python3 -m venv /opt/samesku
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.cache pip install --constraint requirements.lock .


FROM api-build AS worker-build
# `training` for the CPU, or `gpu`, which adds CUDA's libraries.
ARG EXTRA=training
# By name, pip finds Samesku installed and does not compile it again.
RUN --mount=type=cache,target=/root/.cache \
    pip install --constraint requirements.lock "samesku[${EXTRA}]"


FROM ${BASE_IMAGE} AS runtime
# A new volume takes its owner and mode from the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data samesku \
    && install --directory --owner samesku --group samesku --mode 700 /data /secrets
# This names the token's file, and holds no secret.
# hadolint ignore=DL3064
ENV PATH=/opt/samesku/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    SAMESKU_HOME=/data \
    SAMESKU_ADMIN_TOKEN_FILE=/secrets/admin-token
USER 10001:10001
WORKDIR /data
ENTRYPOINT ["samesku"]


FROM runtime AS worker
COPY --from=worker-build /opt/samesku /opt/samesku
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s CMD ["samesku", "worker", "--check"]
CMD ["worker"]


FROM runtime AS api
COPY --from=api-build /opt/samesku /opt/samesku
COPY docker/ready.py /opt/samesku/ready.py
ENV SAMESKU_HOST=0.0.0.0
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=10s --start-period=60s CMD ["python", "/opt/samesku/ready.py"]
CMD ["serve", "--no-worker"]
