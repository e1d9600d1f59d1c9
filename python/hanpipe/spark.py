"""Pipelines on Spark, a batch of Arrow rows at a time. Needs `pip install 'hanpipe[spark]'` on every executor."""

import os
from collections.abc import Iterable, Iterator

import pyarrow
import pyarrow.compute
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql.pandas.functions import arrow_udf

from . import Pipeline

__all__ = ["process", "read_lines"]


def read_lines(spark: SparkSession, pipeline: Pipeline, *paths: str | os.PathLike[str]) -> DataFrame:
    """The clean lines of files, folders or globs, as the columns `file` and `value`. Large files are split.

    UTF-16 and UTF-32 files fail the job, since Spark would cut them inside characters.
    """

    def clean(batches: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
        for batch in batches:
            # A batch may hold the lines of several small files, each with its own encoding.
            files, start = pyarrow.compute.run_end_encode(batch["file"]), 0
            for file, end in zip(files.values, files.run_ends.to_pylist(), strict=True):
                lines = pyarrow.array(pipeline._process_lines(file.as_py(), batch["raw"][start:end]))
                yield pyarrow.record_batch({"file": pyarrow.repeat(file, len(lines)), "value": lines})
                start = end

    # Without `lineSep`, Spark would also cut at a lone CR.
    text = spark.read.text([os.fspath(path) for path in paths], lineSep="\n", recursiveFileLookup=True)
    raw = text.select(text["_metadata.file_path"].alias("file"), text["value"].cast("binary").alias("raw"))
    return raw.mapInArrow(clean, "file string, value string")


def process(column: Column | str, pipeline: Pipeline) -> Column:
    """A string or binary column after the pipeline's decoding and text stages, as strings. Nulls are kept."""

    def hanpipe(values: pyarrow.Array) -> pyarrow.Array:
        # Spark already runs a task on each core.
        return pipeline.decode_column(values, threads=1)

    # The stubs want the kind of UDF named, while Spark warns unless it comes from the type hints.
    transformed: Column = arrow_udf(hanpipe, "string")(column)  # type: ignore[call-overload]
    return transformed
