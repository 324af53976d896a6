apiVersion: v1
kind: ConfigMap
metadata:
  name: exercise-deduplicate
data:
  file1.txt: |
    2019-3-1 a
    2019-3-2 b
    2019-3-3 c
    2019-3-4 d
    2019-3-5 a
    2019-3-6 b
    2019-3-7 c
    2019-3-3 c
  file2.txt: |
    2019-3-1 b
    2019-3-2 a
    2019-3-3 b
    2019-3-4 d
    2019-3-5 a
    2019-3-6 c
    2019-3-7 d
    2019-3-3 c
---
apiVersion: howdah.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: exercise-deduplicate
spec:
  yarnRef: demo
  program:
    native:
      path: exercises
      name: deduplicate
  taskPods:
    image: localhost/howdah-exercises:dev
    count: 1
  stage:
    - configMap: exercise-deduplicate
      path: /exercises/deduplicate/input
  input: [/exercises/deduplicate/input]
  output: /exercises/deduplicate/output
