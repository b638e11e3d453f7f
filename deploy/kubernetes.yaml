# kubectl create secret generic intone --from-literal=api-key="$(openssl rand -hex 24)"
# kubectl apply -f deploy/kubernetes.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: intone
spec:
  selector:
    matchLabels: {app: intone}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels: {app: intone}
    spec:
      automountServiceAccountToken: false
      # A Service named intone would otherwise set INTONE_PORT to tcp://ADDRESS:80.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35  # the pause below, INTONE_SHUTDOWN_TIMEOUT_S, and a margin
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: intone
          image: intone:0.1.0  # build it from the Dockerfile, and push it to your registry
          ports:
            - {name: http, containerPort: 8000}
          env:
            - name: INTONE_API_KEY
              valueFrom:
                secretKeyRef: {name: intone, key: api-key}
          resources:  # one worker uses one core; a CPU limit would throttle live streams
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 90
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            preStop:  # keep serving until the Service has stopped sending new connections here
              exec:
                command: [sleep, "5"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp  # compiled kernels; never audio
          emptyDir: {sizeLimit: 128Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: intone
spec:
  selector: {app: intone}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: intone
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: intone}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
  behavior:
    scaleDown:  # each replica that stops makes its clients reconnect
      stabilizationWindowSeconds: 600
      policies:
        - {type: Pods, value: 1, periodSeconds: 120}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: intone
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: intone}
