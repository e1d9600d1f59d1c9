"""Reads dirty logs into a DataFrame of clean lines, processes that column further, and tells of any damage.

spark-submit examples/spark_job.py examples/mixed.log
"""

import sys

from pyspark.sql import SparkSession

import hanpipe
import hanpipe.spark

spark = SparkSession.builder.getOrCreate()
counts = hanpipe.spark.Counts(spark)
hanpipe.spark.register(spark, hanpipe.Pipeline.preset("repair"), counts=counts)
lines = spark.read.format("hanpipe").load(sys.argv[1:])
folded = lines.select(hanpipe.spark.process("value", hanpipe.Pipeline("halfwidth", "simplify")))
for (line,) in folded.toLocalIterator():
    print(line)
for report in counts.reports:
    print(f"{report['name']}: {report['damaged_records']['count']} of {report['records']} damaged", file=sys.stderr)
