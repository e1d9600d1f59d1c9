"""Reads dirty logs into a DataFrame of clean lines, and processes that column further.

spark-submit examples/spark_job.py examples/mixed.log
"""

import sys

from pyspark.sql import SparkSession

import hanpipe
import hanpipe.spark

spark = SparkSession.builder.getOrCreate()
lines = hanpipe.spark.read_lines(spark, hanpipe.Pipeline.preset("repair"), *sys.argv[1:])
folded = lines.select(hanpipe.spark.process("value", hanpipe.Pipeline("halfwidth", "simplify")))
for (line,) in folded.toLocalIterator():
    print(line)
