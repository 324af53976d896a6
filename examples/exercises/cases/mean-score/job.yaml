apiVersion: v1
kind: ConfigMap
metadata:
  name: exercise-mean-score
data:
  chinese.txt: |
    张三	78
    李四	89
    王五	96
    赵六	86
  english.txt: |
    张三	80
    李四	90
    王五	82
    赵六	76
  math.txt: |
    张三	88
    李四	99
    王五	66
    赵六	77
---
apiVersion: howdah.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: exercise-mean-score
spec:
  yarnRef: demo
  program:
    native:
      path: exercises
      name: mean-score
  taskPods:
    image: localhost/howdah-exercises:dev
    count: 1
  stage:
    - configMap: exercise-mean-score
      path: /exercises/mean-score/input
  input: [/exercises/mean-score/input]
  output: /exercises/mean-score/output
