"""Has Spark write, add to, replace and read a partitioned Parquet table at the URI given."""

import sys

from pyspark.sql import SparkSession, functions  # type: ignore[import-not-found]

ROWS = 200_000

spark = SparkSession.builder.master("local[2]").config("spark.ui.enabled", False).config("spark.driver.host", "127.0.0.1").getOrCreate()
rows = spark.range(ROWS).withColumn("part", functions.col("id") % 3)
for mode in ("error", "overwrite", "append"):
    rows.write.partitionBy("part").parquet(sys.argv[1], mode=mode)
table = spark.read.parquet(sys.argv[1])
print(table.count(), table.where("part = 1").agg(functions.sum("id")).first()[0])
