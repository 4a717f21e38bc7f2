# gpuq on every node, with the GPUs' use summed by pod. This file has not run on a cluster.
# Put in an image of your own that has gpuq installed, then: kubectl apply -f gpuq-daemonset.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: gpuq
  namespace: kube-system
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: gpuq}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gpuq}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9777"}
    spec:
      # Without the host's pids, other pods' processes cannot be seen.
      hostPID: true
      automountServiceAccountToken: false
      # NVIDIA's container runtime supplies NVML. Where it is not the nodes' default, add:
      # runtimeClassName: nvidia
      tolerations:
        - {operator: Exists, effect: NoSchedule}
      containers:
        - name: gpuq
          image: YOUR-IMAGE
          command: ["gpuq", "serve", "--listen", ":9777", "--clients", "--group-by", "pod.namespace,pod.name"]
          env:
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: utility}
            - {name: NVIDIA_MIG_MONITOR_DEVICES, value: all}
          ports:
            - {name: metrics, containerPort: 9777}
          # For every GPU's node, the kernel's log and other pods' descriptors. It claims no GPU.
          securityContext: {privileged: true, readOnlyRootFilesystem: true}
          resources:
            requests: {cpu: 10m, memory: 64Mi}
          # NVIDIA's driver may take a minute to start.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            initialDelaySeconds: 90
          volumeMounts:
            # The directories' names give pod.name and pod.namespace. No log is read.
            - {name: pod-logs, mountPath: /var/log/pods, readOnly: true}
      volumes:
        - name: pod-logs
          hostPath: {path: /var/log/pods}
