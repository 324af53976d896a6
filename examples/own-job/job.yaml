# Runs on the cluster of examples/quickstart, over its books.
apiVersion: howdah.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: word-lengths
spec:
  yarnRef: demo
  program:
    native:
      path: /word-lengths
  taskPods:
    image: localhost/word-lengths:dev
  stage:
    - configMap: books
      path: /input
  input: [/input]
  output: /word-lengths
