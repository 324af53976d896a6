# Follows the quick start's word count with a streaming job that finds its ten most frequent words.
apiVersion: v1
kind: ConfigMap
metadata:
  name: top-words
data:
  top.sh: |
    #!/bin/sh
    sort -k2,2nr -k1,1 | sed -n 1,10p
---
apiVersion: howdah.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: top-words
spec:
  yarnRef: demo
  after: [wordcount]
  program:
    streaming:
      mapper: cat
      reducer: ./top.sh
      configMap: top-words
  input: [/output]
  output: /top-words
  reducers: 1
  runOn: NodeManagers
