# A recorder with metrics beside one broker. Copy the container and the volume named rmqsniff into your own
# StatefulSet. The rest only stands for that, and is no working broker.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: rmqsniff-example
spec:
  serviceName: rmqsniff-example
  selector:
    matchLabels: { app.kubernetes.io/name: rmqsniff-example }
  template:
    metadata:
      labels: { app.kubernetes.io/name: rmqsniff-example }
    spec:
      automountServiceAccountToken: false
      containers:
        - name: broker
          image: registry.example.com/your-broker:latest
        # It has no readiness probe, so that a slow recorder does not take the broker out of its Service.
        - name: rmqsniff
          image: registry.example.com/rmqsniff:latest # build deploy/Dockerfile, and push it to your own registry
          args:
            - record
            - --dir=/var/lib/rmqsniff
            - --max=2GiB
            - --memory=512MiB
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
            requests: { cpu: 100m, memory: 768Mi }
            limits: { memory: 768Mi }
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
