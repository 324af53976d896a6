apiVersion: v1
kind: ConfigMap
metadata:
  name: exercise-temperature-min
data:
  source.txt: |
    0067011990999991950051507004888888889999999N9+00001+9999999999999999999999
    0067011990999991949051512004888888889999999N9+00221+9999999999999999999999
    0067011990999991950050324004888888889999999N9+00331+9999999999999999999999
    0067011990999991950050580004888888889999999N9-00111+9999999999999999999999
---
apiVersion: howdah.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: exercise-temperature-min
spec:
  yarnRef: demo
  program:
    native:
      path: exercises
      name: temperature-min
  taskPods:
    image: localhost/howdah-exercises:dev
    count: 1
  stage:
    - configMap: exercise-temperature-min
      path: /exercises/temperature-min/input
  input: [/exercises/temperature-min/input]
  output: /exercises/temperature-min/output
