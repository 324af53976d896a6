apiVersion: howdah.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: wordcount
spec:
  yarnRef: demo
  program:
    builtin:
      name: wordcount
  stage:
    - configMap: books
      path: /input
  input: [/input]
  output: /output
  reducers: 2
  taskPods:
    count: 2
  config:
    # One pod would finish so small a job before the other arrived. Wait for both, to show a shuffle.
    howdah.job.workers.min: "2"
