apiVersion: howdah.dev/v1alpha1
kind: HdfsCluster
metadata:
  name: demo
spec:
  replication: 2
  nameNode:
    hostname: master
    rpcPort: 9000
    storage: 1Gi
  dataNodes:
    replicas: 2
    storage: 2Gi
---
apiVersion: howdah.dev/v1alpha1
kind: YarnCluster
metadata:
  name: demo
spec:
  hdfsRef: demo
  resourceManager:
    hostname: master
  nodeManagers:
    replicas: 2
