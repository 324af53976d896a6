apiVersion: v1
kind: ConfigMap
metadata:
  name: exercise-wordcount
data:
  hello.txt: |
    This is test.
---
apiVersion: howdah.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: exercise-wordcount
spec:
  yarnRef: demo
  program:
    native:
      path: exercises
      name: wordcount
  taskPods:
    image: localhost/howdah-exercises:dev
    count: 1
  stage:
    - configMap: exercise-wordcount
      path: /exercises/wordcount/input
  input: [/exercises/wordcount/input]
  output: /exercises/wordcount/output
