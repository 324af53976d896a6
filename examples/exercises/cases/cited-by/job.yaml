apiVersion: v1
kind: ConfigMap
metadata:
  name: exercise-cited-by
data:
  patentin1.txt: |
    3858241,956203
    3858241,1324234
    3858241,3398406
    3858241,3557384
    3858241,3634889
    3858242,1515701
    3858242,3319261
    3858242,3668705
    3858242,3707004
    3858243,2949611
    3858243,3146465
    3858243,3156927
    3858243,3221341
    3858242,3398406
    3858243,3398406
---
apiVersion: howdah.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: exercise-cited-by
spec:
  yarnRef: demo
  program:
    native:
      path: exercises
      name: cited-by
  taskPods:
    image: localhost/howdah-exercises:dev
    count: 1
  stage:
    - configMap: exercise-cited-by
      path: /exercises/cited-by/input
  input: [/exercises/cited-by/input]
  output: /exercises/cited-by/output
