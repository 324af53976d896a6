apiVersion: v2
name: howdah
description: The operator of Howdah, which runs HDFS, YARN and MapReduce on Kubernetes
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.31.0-0"
keywords: [hadoop, hdfs, yarn, mapreduce]
