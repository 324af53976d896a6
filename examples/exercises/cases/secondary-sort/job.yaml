apiVersion: v1
kind: ConfigMap
metadata:
  name: exercise-secondary-sort
data:
  pairs.txt: |
    A	3
    B	5
    C	1
    B	6
    A	4
    C	5
---
apiVersion: howdah.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: exercise-secondary-sort
spec:
  yarnRef: demo
  program:
    native:
      path: exercises
      name: secondary-sort
  taskPods:
    image: localhost/howdah-exercises:dev
    count: 1
  stage:
    - configMap: exercise-secondary-sort
      path: /exercises/secondary-sort/input
  input: [/exercises/secondary-sort/input]
  output: /exercises/secondary-sort/output
