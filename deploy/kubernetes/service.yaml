# Inside the cluster only. The servers end TLS and check tokens, so a plain TCP load balancer is
# all that robots outside need: set `type: LoadBalancer`.
apiVersion: v1
kind: Service
metadata:
  name: wayfix
  labels: &labels {app.kubernetes.io/name: wayfix}
spec:
  selector: *labels
  # A client that connects again reads what it has just written.
  sessionAffinity: ClientIP
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: https, port: 9464, targetPort: https}
