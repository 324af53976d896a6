apiVersion: v1
kind: ConfigMap
metadata:
  name: exercise-max-by-year
data:
  temp.txt: |
    2000 111
    2012 333
    2012 444
    2000 222
---
apiVersion: howdah.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: exercise-max-by-year
spec:
  yarnRef: demo
  program:
    native:
      path: exercises
      name: max-by-year
  taskPods:
    image: localhost/howdah-exercises:dev
    count: 1
  stage:
    - configMap: exercise-max-by-year
      path: /exercises/max-by-year/input
  input: [/exercises/max-by-year/input]
  output: /exercises/max-by-year/output
