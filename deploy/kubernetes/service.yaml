apiVersion: v1
kind: Service
metadata:
  name: tracewarden
spec:
  selector: {app.kubernetes.io/name: tracewarden}
  ports:
    - {name: otlp-grpc, port: 4317, targetPort: otlp-grpc, appProtocol: grpc}
    - {name: otlp-http, port: 4318, targetPort: otlp-http}
    - {name: http, port: 9464, targetPort: http}
---
# One address for each pod, for a gateway that routes by trace id.
apiVersion: v1
kind: Service
metadata:
  name: tracewarden-pods
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: tracewarden}
  ports:
    - {name: otlp-grpc, port: 4317, targetPort: otlp-grpc, appProtocol: grpc}
