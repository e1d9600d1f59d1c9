"""Cleans a CSV file in any mix of encodings with pandas, and again with Polars.

python examples/dataframes.py examples/orders.csv
"""

import sys

import pandas
import polars

import hanpipe

path = sys.argv[1]
pipeline = hanpipe.Pipeline("halfwidth", "simplify")

# The whole file goes through the pipeline as it is read.
with pipeline.open(path) as file:
    print(pandas.read_csv(file).to_csv(index=False), end="")

# Or it is only decoded, and then each column is processed.
with hanpipe.Pipeline().open(path, "rb") as binary:
    frame = polars.read_csv(binary.read(), infer_schema=False)
print(frame.with_columns(pipeline.process_column(column) for column in frame).write_csv(), end="")
