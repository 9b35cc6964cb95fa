# A recorder with metrics on each node. It sees the traffic of all the node's pods.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: rmqsniff
  labels: { app.kubernetes.io/name: rmqsniff }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: rmqsniff }
  template:
    metadata:
      labels: { app.kubernetes.io/name: rmqsniff }
    spec:
      hostNetwork: true
      automountServiceAccountToken: false
      nodeSelector: { kubernetes.io/os: linux } # add the label of your brokers' nodes, and any tolerations that they need
      containers:
        - name: rmqsniff
          image: registry.example.com/rmqsniff:latest # build deploy/Dockerfile, and push it to your own registry
          args:
            - record
            - --dir=/var/lib/rmqsniff
            - --max=2GiB
            - --memory=1GiB
            - --listen=[$(POD_IP)]:9464
            - --interface=any
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
          ports:
            - { name: rmqsniff, containerPort: 9464 }
          livenessProbe:
            httpGet: { path: /healthz, port: rmqsniff }
            periodSeconds: 30
            timeoutSeconds: 10
          resources:
            # Keep the limit at one and a half times --memory. There is no CPU limit, as a throttled capture drops packets.
            requests: { cpu: 100m, memory: 1536Mi }
            limits: { memory: 1536Mi }
          securityContext:
            # Kubernetes gives an added capability to no user but root. This root has no other.
            runAsUser: 0
            runAsNonRoot: false
            capabilities: { drop: [ALL], add: [NET_RAW] }
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: rmqsniff, mountPath: /var/lib/rmqsniff }
      volumes:
        - name: rmqsniff
          emptyDir: { sizeLimit: 3Gi } # above --max, as a pod that passes it is evicted
