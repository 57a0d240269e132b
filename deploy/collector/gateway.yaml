# A gateway that sends all of a trace to one replica. This is a config for the
# stock contrib Collector, and not for tracewarden:
#
#   otelcol-contrib --config gateway.yaml
#
# It keeps nothing. With both queues off and no batch processor, a sender gets its
# answer only once every replica concerned has journalled its part.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:GATEWAY_GRPC:-0.0.0.0:4317}
        max_recv_msg_size_mib: 64
      http:
        endpoint: ${env:GATEWAY_HTTP:-0.0.0.0:4318}
        max_request_body_size: 67108864

exporters:
  load_balancing:
    # Log records would go by service otherwise.
    routing_key: traceID
    sending_queue: {enabled: false}
    protocol:
      otlp:
        tls: {insecure: true}
        timeout: 10s
        sending_queue: {enabled: false}
        # The sender retries, and is routed anew.
        retry_on_failure: {enabled: false}
    resolver:
      # A name with one address for each replica that is ready, such as a headless Service.
      dns:
        hostname: ${env:REPLICAS_HOST:-tracewarden-replicas}
        port: "${env:REPLICAS_PORT:-4317}"

service:
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [load_balancing]
    logs:
      receivers: [otlp]
      exporters: [load_balancing]
