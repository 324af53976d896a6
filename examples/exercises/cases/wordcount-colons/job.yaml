apiVersion: v1
kind: ConfigMap
metadata:
  name: exercise-wordcount-colons
data:
  colons.txt: |
    hadoop:yarn:hdfs
    hadoop:mapreduce
    yarn:hadoop
---
apiVersion: howdah.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: exercise-wordcount-colons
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
    - configMap: exercise-wordcount-colons
      path: /exercises/wordcount-colons/input
  input: [/exercises/wordcount-colons/input]
  output: /exercises/wordcount-colons/output
  config:
    wordcount.delimiters: ":"
