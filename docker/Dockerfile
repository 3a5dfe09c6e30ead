# From the repository's root:
#   docker build -f docker/Dockerfile -t restyle:0.4.0-cpu .
#   docker build -f docker/Dockerfile -t restyle:0.4.0-cuda --build-arg DEVICE=cuda .
ARG BUILDER=golang:1.27.5-trixie
ARG BASE=debian:13.3-slim

FROM ${BUILDER} AS build
RUN apt-get update && apt-get install -y --no-install-recommends python3-pip kubectl && rm -rf /var/lib/apt/lists
WORKDIR /src
# PyTorch's wheel brings CUDA's libraries too: 2.16.0 those of CUDA 13, and 2.10.0 those of CUDA 12.
ARG DEVICE=cpu
ARG TORCH=2.16.0
COPY scripts/libtorch.sh scripts/
RUN PIP_NO_CACHE_DIR=1 scripts/libtorch.sh --wheel ${TORCH} ${DEVICE} /tmp/flags.go
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make install PREFIX=/opt/restyle LIBTORCH=.cache/wheel-${TORCH}-${DEVICE}/torch

FROM ${BASE}
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /usr/bin/kubectl /usr/local/bin/
COPY --from=build /opt/restyle /usr/local
# Any user may write to /data, and nothing is written elsewhere.
RUN install -d -m 1777 /data && useradd --uid 10001 --home-dir /data --no-create-home restyle
# NVIDIA's container toolkit adds the driver.
ENV HOME=/data NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001:10001
WORKDIR /data
EXPOSE 8080
ENTRYPOINT ["restyle"]
CMD ["--help"]
