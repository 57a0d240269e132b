# For the collector in manifest.yaml. It has no flags of Tracewarden's and no
# built-in config, so all is spelled out. The components' defaults are the same.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: 127.0.0.1:4317
        max_recv_msg_size_mib: 64
        middlewares: [{id: otlp_guard}]
      http:
        endpoint: 127.0.0.1:4318
        max_request_body_size: 67108864
        middlewares: [{id: otlp_guard}]
  outcomes: {}

connectors:
  trajectory: {}

processors:
  redact: {}
  policy:
    rules: [examples/policy.yaml]

exporters:
  verdicts: {}
  reliability: {}

extensions:
  judge: {}
  otlp_guard: {}
  store: {}
  web:
    endpoint: 127.0.0.1:9464

service:
  extensions: [web, store, otlp_guard, judge]
  pipelines:
    traces:
      receivers: [otlp]
      processors: [redact]
      exporters: [trajectory]
    logs:
      receivers: [otlp, outcomes]
      processors: [redact]
      exporters: [trajectory]
    traces/tasks:
      receivers: [trajectory]
      processors: [policy]
      exporters: [verdicts, reliability]
  telemetry:
    metrics:
      level: none
