apiVersion: 1
datasources:
  - name: Prometheus
    uid: prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true
  - name: ClickHouse
    uid: clickhouse
    type: grafana-clickhouse-datasource
    jsonData: {host: clickhouse, port: 9000, protocol: native, username: reader, defaultDatabase: tracewarden}
    secureJsonData:
      password: $READER_PASSWORD
