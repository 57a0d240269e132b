apiVersion: 1
providers:
  - name: tracewarden
    type: file
    options: {path: /etc/grafana/dashboards}
