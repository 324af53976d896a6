"""Counts the words of one HDFS path into another, through a shuffle."""

import sys

from pyspark import SparkContext  # type: ignore[import-not-found]

with SparkContext() as spark:
    words = spark.textFile(sys.argv[1], 2).flatMap(str.split)
    counts = words.map(lambda word: (word, 1)).reduceByKey(lambda a, b: a + b, 2)
    counts.map(lambda pair: f"{pair[0]}\t{pair[1]}").saveAsTextFile(sys.argv[2])
