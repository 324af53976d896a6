# The four hosts of the tutorials, with Hadoop 2's ports. Like those clusters it believes any user
# name, so FileSystem.get(URI.create("hdfs://master:9000"), conf, "root") can do anything.
apiVersion: howdah.dev/v1alpha1
kind: HdfsCluster
metadata:
  name: demo
spec:
  authentication: Simple
  superuser: root
  replication: 2
  nameNode: {hostname: master, rpcPort: 9000, httpPort: 50070, storage: 1Gi}
  secondaryNameNode: {enabled: true, hostname: master2nd, httpPort: 50090, storage: 1Gi}
  dataNodes: {replicas: 2, hostnames: [slave1, slave2]}
---
apiVersion: howdah.dev/v1alpha1
kind: YarnCluster
metadata:
  name: demo
spec:
  hdfsRef: demo
  resourceManager: {hostname: master, httpPort: 8088}
  historyServer: {hostname: master, rpcPort: 10020, httpPort: 19888}
  nodeManagers: {replicas: 2, hostnames: [slave1, slave2]}
