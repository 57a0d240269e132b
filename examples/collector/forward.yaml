# Judges as `serve` does, and sends the agents' spans on to another OTLP backend,
# with a verdict span inside each task's trace.
#
#   BACKEND_URL=http://127.0.0.1:14318 tracewarden serve --rules policy.yaml --config forward.yaml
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
  verdict_spans: {}

processors:
  redact: {}
  policy: {}

exporters:
  verdicts: {}
  reliability: {}
  otlp_http/backend:
    endpoint: ${env:BACKEND_URL}

extensions:
  judge: {}
  otlp_guard: {}
  store: {}
  web:
    endpoint: 127.0.0.1:9464

service:
  extensions: [web, store, otlp_guard, judge]
  pipelines:
    # If the agents already send to the backend, take it out of this pipeline.
    traces:
      receivers: [otlp]
      processors: [redact]
      exporters: [trajectory, otlp_http/backend]
    logs:
      receivers: [otlp, outcomes]
      processors: [redact]
      exporters: [trajectory]
    traces/tasks:
      receivers: [trajectory]
      processors: [policy]
      exporters: [verdicts, reliability, verdict_spans]
    traces/verdicts:
      receivers: [verdict_spans]
      exporters: [otlp_http/backend]
