apiVersion: v1
kind: ConfigMap
metadata:
  name: exercise-visits
data:
  input1.txt: |
    lucy 2016-01-01
    lucy 2016-01-01
    aa 2016-01-01
    aa 2016-01-02
    aa 2016-01-02
    aa 2016-01-03
    dd 2016-02-01
    ee 2016-02-01
    ff 2016-12-31
    mm 2016-12-3
---
apiVersion: howdah.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: exercise-visits
spec:
  yarnRef: demo
  program:
    native:
      path: exercises
      name: visits
  taskPods:
    image: localhost/howdah-exercises:dev
    count: 1
  stage:
    - configMap: exercise-visits
      path: /exercises/visits/input
  input: [/exercises/visits/input]
  output: /exercises/visits/output
