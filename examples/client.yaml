# A pod that is signed in to the cluster `demo` as the ordinary user.
apiVersion: v1
kind: Pod
metadata:
  name: howdah-client
  labels:
    howdah.dev/client: "true"
spec:
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: 1
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: client
      image: localhost/howdah:dev
      command: [sleep, infinity]
      env:
        - {name: HADOOP_CONF_DIR, value: /etc/hadoop}
        - {name: HADOOP_TOKEN_FILE_LOCATION, value: /etc/hadoop-user/token}
        - name: HADOOP_USER_NAME
          valueFrom:
            secretKeyRef: {name: demo-yarn-client, key: user}
      volumeMounts:
        - {name: conf, mountPath: /etc/hadoop}
        - {name: user, mountPath: /etc/hadoop-user}
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
  volumes:
    - name: conf
      configMap: {name: demo-yarn-client}
    - name: user
      secret: {secretName: demo-yarn-client}
