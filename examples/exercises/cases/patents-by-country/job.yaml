apiVersion: v1
kind: ConfigMap
metadata:
  name: exercise-patents-by-country
data:
  patentin2.txt: |
    3070801,1963,1096,,"BE","",,1,,269,6,69,,1,,0,,,,,,,
    3070802,1963,1096,,"US","TX",,1,,2,6,63,,0,,,,,,,,,
    3070803,1963,1096,,"US","IL",,1,,2,6,63,,9,,0.3704,,,,,,,
    3070804,1963,1096,,"US","OH",,1,,2,6,63,,3,,0.6667,,,,,,,
    3070805,1963,1096,,"US","CA",,1,,2,6,63,,1,,0,,,,,,,
    3070806,1964,1096,,"US","PA",,1,,2,6,63,,0,,,,,,,,,
    3070807,1964,1096,,"US","OH",,1,,623,3,39,,3,,0.4444,,,,,,,
    3070808,1964,1096,,"US","IA",,1,,623,3,39,,4,,0.375,,,,,,,
    3070809,1964,1096,,"US","AZ",,1,,4,6,65,,0,,,,,,,,,
    3070810,1965,1096,,"US","IL",,1,,4,6,65,,3,,0.4444,,,,,,,
    3070811,1965,1096,,"US","CA",,1,,4,6,65,,8,,0,,,,,,,
    3070812,1965,1096,,"US","LA",,1,,4,6,65,,3,,0.4444,,,,,,,
    3070813,1965,1096,,"US","NY",,1,,5,6,65,,2,,0,,,,,,,
---
apiVersion: howdah.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: exercise-patents-by-country
spec:
  yarnRef: demo
  program:
    native:
      path: exercises
      name: patents-by-country
  taskPods:
    image: localhost/howdah-exercises:dev
    count: 1
  stage:
    - configMap: exercise-patents-by-country
      path: /exercises/patents-by-country/input
  input: [/exercises/patents-by-country/input]
  output: /exercises/patents-by-country/output
  config:
    patents.column: "4"
