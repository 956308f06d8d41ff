# Runs 100 shards, 20 at a time, each in a sandbox of its own. Every node needs
# the profiles first: see docs/platforms.md.
apiVersion: batch/v1
kind: Job
metadata:
  name: zuno-shards
spec:
  completionMode: Indexed
  completions: 100
  parallelism: 20
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
      # 125 means that Zuno refused or failed, which a new pod may cure.
      # Any other code is the shard's own result.
      - action: FailIndex
        onExitCodes:
          containerName: zuno
          operator: NotIn
          values: [125]
  template:
    metadata:
      labels:
        app: zuno-shards
    spec:
      restartPolicy: Never
      hostUsers: false # procMount: Unmasked requires it
      automountServiceAccountToken: false
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app: zuno-shards
      containers:
        - name: zuno
          image: registry.example.com/zuno:latest
          args: [run, -c, 'echo "shard $JOB_COMPLETION_INDEX" | tee result']
          env:
            - name: ZUNO_SANDBOX_NETWORK
              value: deny
            - name: ZUNO_SANDBOX_LIMITS_TIMEOUT
              value: 30m
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 512Mi}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            procMount: Unmasked
            seccompProfile:
              type: Localhost
              localhostProfile: zuno.json # in /var/lib/kubelet/seccomp
            appArmorProfile: # leave out on nodes without AppArmor
              type: Localhost
              localhostProfile: zuno-container
          volumeMounts:
            - {name: workspace, mountPath: /workspace}
            - {name: state, mountPath: /state}
      volumes:
        - {name: workspace, emptyDir: {}}
        - {name: state, emptyDir: {}}
