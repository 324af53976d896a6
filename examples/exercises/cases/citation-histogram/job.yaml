apiVersion: v1
kind: ConfigMap
metadata:
  name: exercise-citation-histogram
data:
  part-r-00000: |
    1324234	1
    1515701	1
    2949611	1
    3146465	1
    3156927	1
    3221341	1
    3319261	1
    3398406	3
    3557384	1
    3634889	1
    3668705	1
    3707004	1
    956203	1
---
apiVersion: howdah.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: exercise-citation-histogram
spec:
  yarnRef: demo
  program:
    native:
      path: exercises
      name: citation-histogram
  taskPods:
    image: localhost/howdah-exercises:dev
    count: 1
  stage:
    - configMap: exercise-citation-histogram
      path: /exercises/citation-histogram/input
  input: [/exercises/citation-histogram/input]
  output: /exercises/citation-histogram/output
