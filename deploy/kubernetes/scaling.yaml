apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: wayfix
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: wayfix}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: wayfix
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: wayfix}
  minReplicas: 3
  maxReplicas: 12
  metrics:
    # At 60%, two servers can take over the robots of a third.
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
  behavior:
    # A training fills a server for minutes, and is no reason to add one.
    scaleUp: {stabilizationWindowSeconds: 300}
    # Each server that leaves makes its robots reconnect.
    scaleDown:
      stabilizationWindowSeconds: 900
      policies:
        - {type: Pods, value: 1, periodSeconds: 300}
