# PostgreSQL holds the maps and a pod's folder is only a copy, so no volume needs to outlive it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wayfix
  labels: &labels {app.kubernetes.io/name: wayfix}
spec:
  selector:
    matchLabels: *labels
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  progressDeadlineSeconds: 1800
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: *labels
      containers:
        - name: server
          image: wayfix
          args: [--workers=2] # As many as the cores requested, however many the node has.
          env:
            - name: WAYFIX_CLUSTER
              valueFrom:
                secretKeyRef: {name: wayfix-database, key: url}
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: wayfix-database, key: password}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: https, containerPort: 9464}
          resources:
            requests: {cpu: "2", memory: 2Gi, ephemeral-storage: 10Gi}
            limits: {memory: 4Gi}
          # The ports open only once the server has caught up, which may take this half hour.
          startupProbe:
            tcpSocket: {port: https}
            periodSeconds: 2
            failureThreshold: 900
          readinessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /readyz}
            periodSeconds: 1
            failureThreshold: 2
          # A server that is rebuilding its copy is not ready, and a restart would not help it.
          livenessProbe:
            tcpSocket: {port: https}
            periodSeconds: 10
          lifecycle:
            preStop: # Robots that reconnect must not be sent back here.
              exec: {command: [sleep, "3"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: copy, mountPath: /var/lib/wayfix}
            - {name: access, mountPath: /access, readOnly: true}
      volumes:
        - name: copy
          emptyDir: {}
        - name: access
          secret: {secretName: wayfix-access, defaultMode: 288} # 0440
