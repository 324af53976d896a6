apiVersion: v1
kind: ConfigMap
metadata:
  name: exercise-sort-by-count
data:
  part-r-00000: |
    aa	4
    dd	1
    ee	1
    ff	1
    lucy	2
    mm	1
---
apiVersion: howdah.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: exercise-sort-by-count
spec:
  yarnRef: demo
  program:
    native:
      path: exercises
      name: sort-by-count
  taskPods:
    image: localhost/howdah-exercises:dev
    count: 1
  stage:
    - configMap: exercise-sort-by-count
      path: /exercises/sort-by-count/input
  input: [/exercises/sort-by-count/input]
  output: /exercises/sort-by-count/output
