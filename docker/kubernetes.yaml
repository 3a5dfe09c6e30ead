# The service, which hands each stage of its jobs to a Kubernetes Job. See docs/clusters.md.
apiVersion: v1
kind: Namespace
metadata:
  name: restyle
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: restyle, namespace: restyle}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: restyle, namespace: restyle}
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [create, list, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: restyle, namespace: restyle}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: restyle}
subjects:
  - {kind: ServiceAccount, name: restyle, namespace: restyle}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: restyle, namespace: restyle}
spec:
  accessModes: [ReadWriteMany] # its file system must have working locks
  resources:
    requests: {storage: 100Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: restyle, namespace: restyle}
spec:
  replicas: 1
  strategy: {type: Recreate} # one service holds the folder's lock
  selector:
    matchLabels: {app.kubernetes.io/name: restyle}
  template:
    metadata:
      labels: {app.kubernetes.io/name: restyle}
    spec:
      serviceAccountName: restyle
      enableServiceLinks: false
      terminationGracePeriodSeconds: 130
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: service
          image: restyle:0.4.0-cpu
          args: [serve, --dir=/data/service, --addr=0.0.0.0:8080]
          env:
            - {name: RESTYLE_EXECUTOR, value: kubernetes}
            - {name: RESTYLE_KUBERNETES_IMAGE, value: "restyle:0.4.0-cuda"}
            - {name: RESTYLE_KUBERNETES_VOLUME, value: restyle}
            - {name: RESTYLE_CLUSTER_MEMORY_MB, value: "8000"}
            - name: RESTYLE_TOKEN
              valueFrom:
                secretKeyRef: {name: restyle, key: token}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
          resources:
            limits: {cpu: "4", memory: 12Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: shared, mountPath: /data}
      volumes:
        - name: shared
          persistentVolumeClaim: {claimName: restyle}
---
apiVersion: v1
kind: Service
metadata: {name: restyle, namespace: restyle}
spec:
  selector: {app.kubernetes.io/name: restyle}
  ports:
    - {name: http, port: 8080, targetPort: http}
