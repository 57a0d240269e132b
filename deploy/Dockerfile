# From the repository's root:
#   docker build -f deploy/Dockerfile -t tracewarden .                 with the embedded ClickHouse, on amd64
#   docker build -f deploy/Dockerfile -t tracewarden --target slim .   for a ClickHouse server
FROM --platform=$BUILDPLATFORM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/tracewarden ./cmd/tracewarden

FROM --platform=$BUILDPLATFORM node:22-bookworm-slim AS engine
WORKDIR /src
COPY scripts/fetch-engine.sh scripts/
COPY internal/chdb/platform.go internal/chdb/
RUN scripts/fetch-engine.sh /out

FROM debian:bookworm-slim AS slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/tracewarden tracewarden \
    && install -d -m 700 -o tracewarden -g tracewarden /var/lib/tracewarden
COPY --from=build /out/tracewarden /usr/bin/tracewarden
COPY LICENSE /usr/share/doc/tracewarden/
USER 10001:10001
ENV TRACEWARDEN_DATA_DIR=/var/lib/tracewarden
ENV TRACEWARDEN_OTLP_GRPC=0.0.0.0:4317
ENV TRACEWARDEN_OTLP_HTTP=0.0.0.0:4318
ENV TRACEWARDEN_HTTP=0.0.0.0:9464
VOLUME /var/lib/tracewarden
EXPOSE 4317 4318 9464
HEALTHCHECK --start-period=1m CMD ["curl", "--fail", "--silent", "http://127.0.0.1:9464/healthz"]
ENTRYPOINT ["tracewarden"]
CMD ["serve"]

FROM slim
COPY --from=engine /out /usr/lib/tracewarden
