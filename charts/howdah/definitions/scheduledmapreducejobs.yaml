# Generated from libs/resources.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: scheduledmapreducejobs.howdah.dev
spec:
  group: howdah.dev
  names:
    categories:
    - howdah
    kind: ScheduledMapReduceJob
    plural: scheduledmapreducejobs
    shortNames:
    - smrjob
    singular: scheduledmapreducejob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.active
      name: Active
      type: integer
    - jsonPath: .status.lastScheduleTime
      name: Last
      type: date
    - jsonPath: .status.nextScheduleTime
      name: Next
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Makes a MapReduceJob at each time of a cron schedule.
        properties:
          spec:
            description: When to make which job.
            properties:
              concurrencyPolicy:
                default: Forbid
                description: What happens when a time comes while an earlier job has not ended. Forbid waits for that job, Replace deletes it, and Allow runs both.
                enum:
                - Forbid
                - Replace
                - Allow
                type: string
              failedJobsHistoryLimit:
                description: How many jobs that failed are kept. Defaults to 1.
                format: int32
                maximum: 1000
                minimum: 0
                type: integer
              jobTemplate:
                description: The job to make. In its paths, `$(runId)` is the scheduled time in UTC, such as `20270102T0300Z`, and `$(scheduledDate)` its date in the schedule's zone, such as `2027-01-02`.
                properties:
                  spec:
                    description: The spec of each MapReduceJob.
                    properties:
                      activeDeadlineSeconds:
                        description: How long the job may take from its submission before it is killed and fails.
                        format: int32
                        maximum: 2000000000
                        minimum: 1
                        type: integer
                      after:
                        description: Other MapReduceJobs in the namespace that must succeed before this one starts.
                        items:
                          maxLength: 63
                          pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          type: string
                        maxItems: 64
                        type: array
                      backoffLimit:
                        description: How many times the job's driver is started again after it crashes. Defaults to 1. Tasks have limits of their own, such as `mapreduce.map.maxattempts`.
                        format: int32
                        maximum: 100
                        minimum: 0
                        type: integer
                      config:
                        additionalProperties:
                          type: string
                        description: Hadoop properties, by Hadoop's names. Those that have no effect are listed in `status.warnings`.
                        maxProperties: 1024
                        type: object
                      existingOutput:
                        default: Fail
                        description: What happens if `output` exists. With Fail the job does not start. With Replace it writes beside it, and the old output is deleted only if the job succeeds.
                        enum:
                        - Fail
                        - Replace
                        type: string
                      input:
                        description: The files, directories or globs to read. A relative path starts at the user's home.
                        items:
                          maxLength: 4096
                          minLength: 1
                          type: string
                        maxItems: 256
                        type: array
                      output:
                        description: The directory to write.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      program:
                        description: The code to run.
                        properties:
                          builtin:
                            description: One of the programs in the `howdah` binary.
                            properties:
                              args:
                                description: The program's arguments, besides the job's `input` and `output`.
                                items:
                                  maxLength: 4096
                                  type: string
                                maxItems: 256
                                type: array
                              env:
                                description: Environment variables of the program and its tasks.
                                items:
                                  description: An environment variable with a literal value.
                                  properties:
                                    name:
                                      description: The variable's name.
                                      maxLength: 256
                                      pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                                      type: string
                                    value:
                                      default: ''
                                      description: The variable's value.
                                      maxLength: 32768
                                      type: string
                                  required:
                                  - name
                                  type: object
                                maxItems: 256
                                type: array
                                x-kubernetes-list-map-keys:
                                - name
                                x-kubernetes-list-type: map
                              name:
                                description: The program's name, such as `wordcount`. `howdah run` lists them.
                                maxLength: 63
                                minLength: 1
                                type: string
                            required:
                            - name
                            type: object
                          jar:
                            description: A Hadoop jar, run as by `hadoop jar`, with every job that it submits.
                            properties:
                              args:
                                description: The program's arguments, besides the job's `input` and `output`.
                                items:
                                  maxLength: 4096
                                  type: string
                                maxItems: 256
                                type: array
                              configMap:
                                description: A ConfigMap whose keys become files in the program's directory.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                                type: string
                              env:
                                description: Environment variables of the program and its tasks.
                                items:
                                  description: An environment variable with a literal value.
                                  properties:
                                    name:
                                      description: The variable's name.
                                      maxLength: 256
                                      pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                                      type: string
                                    value:
                                      default: ''
                                      description: The variable's value.
                                      maxLength: 32768
                                      type: string
                                  required:
                                  - name
                                  type: object
                                maxItems: 256
                                type: array
                                x-kubernetes-list-map-keys:
                                - name
                                x-kubernetes-list-type: map
                              mainClass:
                                description: The class to run, if the jar's manifest names none.
                                maxLength: 1024
                                minLength: 1
                                type: string
                              path:
                                description: 'Where the jar is: a path in the pods'' image, an `hdfs://` URI, or a key of `configMap`.'
                                maxLength: 4096
                                minLength: 1
                                type: string
                            required:
                            - path
                            type: object
                          native:
                            description: A binary of your own, built with the Rust SDK.
                            properties:
                              args:
                                description: The program's arguments, besides the job's `input` and `output`.
                                items:
                                  maxLength: 4096
                                  type: string
                                maxItems: 256
                                type: array
                              env:
                                description: Environment variables of the program and its tasks.
                                items:
                                  description: An environment variable with a literal value.
                                  properties:
                                    name:
                                      description: The variable's name.
                                      maxLength: 256
                                      pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                                      type: string
                                    value:
                                      default: ''
                                      description: The variable's value.
                                      maxLength: 32768
                                      type: string
                                  required:
                                  - name
                                  type: object
                                maxItems: 256
                                type: array
                                x-kubernetes-list-map-keys:
                                - name
                                x-kubernetes-list-type: map
                              name:
                                description: Which of the binary's programs to run, if it has several.
                                maxLength: 63
                                minLength: 1
                                type: string
                              path:
                                description: The binary's path in the image of the pods that run the job.
                                maxLength: 4096
                                minLength: 1
                                type: string
                            required:
                            - path
                            type: object
                          streaming:
                            description: Commands in any language that read and write lines, as with Hadoop Streaming.
                            properties:
                              args:
                                description: The program's arguments, besides the job's `input` and `output`.
                                items:
                                  maxLength: 4096
                                  type: string
                                maxItems: 256
                                type: array
                              combiner:
                                description: The command that combines each map's output.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              configMap:
                                description: A ConfigMap of scripts. Each key becomes an executable file in the commands' directory.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                                type: string
                              env:
                                description: Environment variables of the program and its tasks.
                                items:
                                  description: An environment variable with a literal value.
                                  properties:
                                    name:
                                      description: The variable's name.
                                      maxLength: 256
                                      pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                                      type: string
                                    value:
                                      default: ''
                                      description: The variable's value.
                                      maxLength: 32768
                                      type: string
                                  required:
                                  - name
                                  type: object
                                maxItems: 256
                                type: array
                                x-kubernetes-list-map-keys:
                                - name
                                x-kubernetes-list-type: map
                              mapper:
                                description: The map command, such as `python3 map.py`. No shell reads it.
                                maxLength: 4096
                                minLength: 1
                                type: string
                              reducer:
                                description: The reduce command.
                                maxLength: 4096
                                minLength: 1
                                type: string
                            required:
                            - mapper
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of builtin, native, streaming and jar
                          rule: '(has(self.builtin) ? 1 : 0) + (has(self.native) ? 1 : 0) + (has(self.streaming) ? 1 : 0) + (has(self.jar) ? 1 : 0) == 1'
                      queue:
                        description: The scheduler's queue. Defaults to `default`, or to the first queue if none has that name.
                        maxLength: 63
                        minLength: 1
                        type: string
                      reducers:
                        description: The number of reduce tasks, and so of output files. With 0 the maps write the output.
                        format: int32
                        maximum: 100000
                        minimum: 0
                        type: integer
                      runId:
                        description: Names this run. Changing it stops the current run and starts another, and any other field may change with it. `$(runId)` in a path or an argument stands for it.
                        maxLength: 63
                        pattern: ^[A-Za-z0-9][-_.A-Za-z0-9]*$
                        type: string
                      runOn:
                        default: TaskPods
                        description: 'Where the tasks run: on pods made for this job, or on the cluster''s standing NodeManagers.'
                        enum:
                        - TaskPods
                        - NodeManagers
                        type: string
                      stage:
                        description: Files to copy into HDFS first. Identical files are skipped, and different ones are never overwritten.
                        items:
                          description: Files to copy into HDFS.
                          properties:
                            claim:
                              description: A PersistentVolumeClaim, one of the YarnCluster's `jobs.claims`. Every task pod mounts it read-only, and its directories are copied too.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              type: string
                            configMap:
                              description: A ConfigMap in the same namespace. Each of its keys becomes a file. It is waited for if it is not there yet.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                              type: string
                            path:
                              description: The HDFS directory that gets the files.
                              maxLength: 4096
                              minLength: 1
                              type: string
                            subPath:
                              description: The directory of the claim to copy, in place of all of it.
                              maxLength: 4096
                              pattern: ^[^/]
                              type: string
                          required:
                          - path
                          type: object
                          x-kubernetes-validations:
                          - message: set exactly one of configMap and claim
                            rule: has(self.configMap) != has(self.claim)
                          - fieldPath: .subPath
                            message: only a claim has one
                            rule: '!has(self.subPath) || has(self.claim)'
                        maxItems: 32
                        type: array
                      suspend:
                        default: false
                        description: Keeps the job from starting. A job that has started runs on.
                        type: boolean
                      taskPods:
                        description: The job's own pods.
                        properties:
                          count:
                            description: The most pods that the job gets. It starts on one, and gets more as its tasks need them. Defaults to 2.
                            format: int32
                            maximum: 1000
                            minimum: 1
                            type: integer
                          image:
                            description: 'The container image, which can be any: the `howdah` binary is copied in. Defaults to the YarnCluster''s, or its Java image for a jar.'
                            maxLength: 512
                            minLength: 1
                            type: string
                          podTemplate:
                            description: The parts of a pod template that a job may set.
                            properties:
                              metadata:
                                default: {}
                                description: Labels and annotations.
                                properties:
                                  annotations:
                                    additionalProperties:
                                      type: string
                                    description: Annotations.
                                    type: object
                                  labels:
                                    additionalProperties:
                                      type: string
                                    description: More labels. The operator's own cannot be set.
                                    type: object
                                type: object
                              spec:
                                default: {}
                                description: Scheduling, environment and volumes.
                                properties:
                                  affinity:
                                    description: Rules of attraction, merged over the preference for nodes with a DataNode.
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  containers:
                                    description: Additions to the one container, which is named `task`.
                                    items:
                                      description: Additions to a task pod's container.
                                      properties:
                                        env:
                                          description: Environment variables with literal values.
                                          items:
                                            description: An environment variable with a literal value.
                                            properties:
                                              name:
                                                description: The variable's name.
                                                maxLength: 256
                                                pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                                                type: string
                                              value:
                                                default: ''
                                                description: The variable's value.
                                                maxLength: 32768
                                                type: string
                                            required:
                                            - name
                                            type: object
                                          maxItems: 256
                                          type: array
                                        name:
                                          description: Must be `task`.
                                          pattern: ^task$
                                          type: string
                                        volumeMounts:
                                          description: Where the template's volumes appear.
                                          items:
                                            description: Where a volume appears.
                                            properties:
                                              mountPath:
                                                description: The directory in the container.
                                                maxLength: 1024
                                                pattern: ^/
                                                type: string
                                              name:
                                                description: One of the template's volumes.
                                                maxLength: 63
                                                type: string
                                              readOnly:
                                                description: Whether writing is refused.
                                                type: boolean
                                            required:
                                            - mountPath
                                            - name
                                            type: object
                                          maxItems: 16
                                          type: array
                                      required:
                                      - name
                                      type: object
                                    maxItems: 1
                                    type: array
                                  nodeSelector:
                                    additionalProperties:
                                      type: string
                                    description: Labels that the node must have.
                                    type: object
                                  priorityClassName:
                                    description: The pods' priority class.
                                    maxLength: 253
                                    type: string
                                    x-kubernetes-validations:
                                    - message: a job cannot have a system priority
                                      rule: '!self.startsWith(''system-'')'
                                  tolerations:
                                    description: Taints that the pods bear.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    maxItems: 32
                                    type: array
                                  topologySpreadConstraints:
                                    description: How the pods spread, in place of the even spread over nodes.
                                    items:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    maxItems: 8
                                    type: array
                                  volumes:
                                    description: Volumes for the container to mount.
                                    items:
                                      description: A volume of a task pod.
                                      properties:
                                        name:
                                          description: The name that mounts refer to.
                                          maxLength: 63
                                          pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                                          type: string
                                        persistentVolumeClaim:
                                          description: One of the YarnCluster's `jobs.claims`.
                                          properties:
                                            claimName:
                                              description: The claim's name.
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - claimName
                                          type: object
                                        secret:
                                          description: One of the YarnCluster's `jobs.secrets`.
                                          properties:
                                            secretName:
                                              description: The Secret's name.
                                              maxLength: 253
                                              pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                                              type: string
                                          required:
                                          - secretName
                                          type: object
                                      required:
                                      - name
                                      type: object
                                      x-kubernetes-validations:
                                      - message: set exactly one of secret and persistentVolumeClaim
                                        rule: has(self.secret) != has(self.persistentVolumeClaim)
                                      - message: names that start with howdah- are the operator's
                                        rule: '!self.name.startsWith(''howdah-'')'
                                    maxItems: 16
                                    type: array
                                type: object
                            type: object
                          resources:
                            description: CPU and memory of each pod.
                            properties:
                              limits:
                                additionalProperties:
                                  maxLength: 24
                                  minimum: 0
                                  pattern: ^[0-9]+(\.[0-9]+)?([KMGTP]i|[mkMGTP])?$
                                  x-kubernetes-int-or-string: true
                                description: What the pod may use at most.
                                maxProperties: 16
                                type: object
                              requests:
                                additionalProperties:
                                  maxLength: 24
                                  minimum: 0
                                  pattern: ^[0-9]+(\.[0-9]+)?([KMGTP]i|[mkMGTP])?$
                                  x-kubernetes-int-or-string: true
                                description: 'What the pod is guaranteed, such as `{cpu: 500m, memory: 1Gi}`.'
                                maxProperties: 16
                                type: object
                            type: object
                          scratch:
                            description: The most that each pod may keep in scratch files. Unlimited by default.
                            maxLength: 24
                            minimum: 0
                            pattern: ^[0-9]+(\.[0-9]+)?([KMGTP]i|[mkMGTP])?$
                            x-kubernetes-int-or-string: true
                        type: object
                      ttlSecondsAfterFinished:
                        description: How long the ended task pods stay, for `kubectl logs`. Defaults to 30. The MapReduceJob and its status stay until they are deleted.
                        format: int32
                        maximum: 31536000
                        minimum: 0
                        type: integer
                      user:
                        description: The user as whom the job runs, one of the YarnCluster's `jobs.users`. Defaults to `hadoop`.
                        maxLength: 32
                        pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      yarnRef:
                        description: The YarnCluster, in the same namespace, that runs the job. It is waited for if it is not there yet.
                        maxLength: 34
                        pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - program
                    - yarnRef
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .taskPods
                      message: 'has no effect with runOn: NodeManagers'
                      rule: self.runOn == 'TaskPods' || !has(self.taskPods)
                    - fieldPath: .stage
                      message: only task pods can mount a claim
                      rule: self.runOn == 'TaskPods' || !has(self.stage) || self.stage.all(stage, !has(stage.claim))
                    - fieldPath: .existingOutput
                      message: Replace needs spec.output, and a program other than a jar
                      rule: self.existingOutput == 'Fail' || (has(self.output) && !has(self.program.jar))
                required:
                - spec
                type: object
                x-kubernetes-validations:
                - fieldPath: .spec.runId
                  message: the schedule sets it
                  rule: '!has(self.spec.runId)'
              schedule:
                description: Minute, hour, day, month and weekday, as for a CronJob, or a name such as `@daily`.
                maxLength: 256
                pattern: ^\s*(@[a-z]+|([-*?,/0-9A-Za-z]+\s+){4}[-*?,/0-9A-Za-z]+)\s*$
                type: string
              startingDeadlineSeconds:
                description: How late a job may be made. Of several missed times, only the last is ever made up for.
                format: int32
                maximum: 2000000000
                minimum: 10
                type: integer
              successfulJobsHistoryLimit:
                description: How many jobs that succeeded are kept. Defaults to 3. Deleting a job keeps its output.
                format: int32
                maximum: 1000
                minimum: 0
                type: integer
              suspend:
                default: false
                description: Keeps further jobs from being made.
                type: boolean
              timeZone:
                description: The schedule's zone, such as `Europe/Paris`. Defaults to UTC.
                maxLength: 64
                pattern: ^[A-Za-z][-+_/A-Za-z0-9]*$
                type: string
            required:
            - jobTemplate
            - schedule
            type: object
          status:
            default:
              observedGeneration: -1
            description: What a schedule has done and will do.
            properties:
              active:
                description: How many of its jobs have not ended.
                format: int64
                type: integer
              conditions:
                description: The Ready condition, which is false while jobs cannot be made.
                items:
                  description: One fact about a resource.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that this describes.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      type: string
                    type:
                      description: 'Which fact: Ready for a cluster, Complete or Failed for a job.'
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastScheduleTime:
                description: The last time for which a job was made.
                format: date-time
                type: string
              lastSuccessfulTime:
                description: When one of its jobs last succeeded.
                format: date-time
                type: string
              nextScheduleTime:
                description: The next time for which a job will be made.
                format: date-time
                type: string
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be at most 52 characters
          rule: size(self.metadata.name) <= 52
    served: true
    storage: true
    subresources:
      status: {}
