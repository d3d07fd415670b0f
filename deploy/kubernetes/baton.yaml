apiVersion: apps/v1
kind: Deployment
metadata:
  name: baton
spec:
  replicas: 3
  selector:
    matchLabels: { app.kubernetes.io/name: baton }
  template:
    metadata:
      labels: { app.kubernetes.io/name: baton }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # More than `limits.shutdown_seconds`.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: baton }
      containers:
        - name: baton
          image: baton
          args: [run, --log-format, json]
          envFrom:
            - secretRef: { name: baton }
          ports:
            - { name: http, containerPort: 9090 }
            - { name: api, containerPort: 7781 }
          # MCP servers are started before the port opens.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 50m, memory: 64Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/baton, readOnly: true }
            - { name: data, mountPath: /var/lib/baton }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: config
          configMap: { name: baton }
        - name: data
          persistentVolumeClaim: { claimName: baton }
        - name: tmp
          emptyDir: { sizeLimit: 1Gi }
---
# The API, hooks and MCP, once baton.toml turns them on. From outside the cluster, route to it with TLS.
apiVersion: v1
kind: Service
metadata:
  name: baton
spec:
  selector: { app.kubernetes.io/name: baton }
  ports:
    - { name: api, port: 7781, targetPort: api }
---
# Any replica may take any session, so all need the same files. The storage class must have working file locks.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: baton
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 10Gi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: baton
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: baton }
