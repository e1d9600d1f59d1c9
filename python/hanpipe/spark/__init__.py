"""Pipelines on Spark, a batch of Arrow rows at a time. Needs `pip install 'hanpipe[spark]'` on every executor."""

import os
import uuid
from collections.abc import Iterator

import pyarrow
from pyarrow.fs import FileSystem
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql.pandas.functions import arrow_udf

from .. import Pipeline
from ._counts import Counts, Part
from ._source import Settings, Source

__all__ = ["Counts", "process", "read_lines", "register"]


def register(
    spark: SparkSession,
    pipeline: Pipeline | None = None,
    *,
    counts: Counts | None = None,
    filesystem: FileSystem | None = None,
    name: str = "hanpipe",
) -> None:
    """Gives `spark.read.format(name)` what cannot be an option, as those are strings."""

    # Spark takes a class, and pickles a local one with all that it holds.
    class Bound(Source):
        settings = Settings(pipeline, counts, filesystem)

        @classmethod
        def name(cls) -> str:
            return name

    spark.dataSource.register(Bound)


def read_lines(
    spark: SparkSession,
    pipeline: Pipeline,
    *paths: str | os.PathLike[str],
    counts: Counts | None = None,
    filesystem: FileSystem | None = None,
) -> DataFrame:
    """The lines that `hanpipe run` gives for files, folders, archives or globs, as the columns `file` and `value`."""
    # Spark Connect looks the name up at each action, so a later call must not take it over.
    name = f"hanpipe_{uuid.uuid4().hex}"
    register(spark, pipeline, counts=counts, filesystem=filesystem, name=name)
    return spark.read.format(name).load([os.fspath(path) for path in paths])


def process(column: Column | str, pipeline: Pipeline, *, counts: Counts | None = None) -> Column:
    """A string or binary column after the pipeline's decoding and text stages, as strings. Nulls are kept."""
    reading = uuid.uuid4().hex

    def hanpipe(batches: Iterator[pyarrow.Array]) -> Iterator[pyarrow.Array]:
        processor = pipeline.processor()
        for values in batches:
            # Spark already runs a task on each core.
            yield processor.decode_column(values, threads=1)
        if counts and (task := TaskContext.get()):
            report = processor.report | {"name": f"<partition {task.partitionId()}>"}
            counts._add(Part("<column>", reading, task.partitionId(), 0), [report])

    # The stubs want the kind of UDF named, while Spark warns unless it comes from the type hints.
    transformed: Column = arrow_udf(hanpipe, "string")(column)  # type: ignore[call-overload]
    return transformed
