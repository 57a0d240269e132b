# One of several collectors behind any load balancer. It adjusts the built-in config:
#
#   tracewarden serve --config replica.yaml --rules policy.yaml --data-dir /var/lib/tracewarden
#
# Give each the same rules, and a data folder of its own that outlives the
# process. These ports are open to the network: see docs/security.md for TLS and tokens.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: 0.0.0.0:4317
        # A balancer of connections moves a sender to a new replica only when it reconnects.
        keepalive:
          server_parameters: {max_connection_age: 5m, max_connection_age_grace: 1m}
      http:
        endpoint: 0.0.0.0:4318

connectors:
  trajectory:
    # Longer than a replica takes to come back after a crash.
    peer_timeout: 2m

extensions:
  store:
    dsn: ${env:CLICKHOUSE_DSN:-clickhouse://clickhouse:9000}
  web:
    endpoint: 0.0.0.0:9464
