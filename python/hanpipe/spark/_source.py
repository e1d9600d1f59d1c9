"""The data source. Each task runs hanpipe's own reader, so the lines are those of the command."""

import io
import json
import math
import uuid
from collections.abc import Iterator, MutableMapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow
from pyarrow.fs import FileSystem, LocalFileSystem
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StringType, StructType

from .._files import warn_of_skipped
from .._native import Pipeline, is_worth_splitting
from ._counts import Counts, Part
from ._finder import File, find

OPTIONS = ("pipeline", "splitBytes", "minPartitions")
SPLIT_BYTES = 128 << 20
# A split scans all before it, so files are split only where they are too few to keep some cores busy.
MIN_PARTITIONS = 4
# Files share a task until it has about as much to do as it takes to start, with so much counted for opening each.
SMALL_TASK_BYTES = 8 << 20
OPENING_BYTES = 128 << 10
COMPRESSION_RATIO = 8
# Each read of an object store is a request.
REMOTE_READ_BYTES = 8 << 20


class Settings(NamedTuple):
    pipeline: Pipeline | None = None
    counts: Counts | None = None
    filesystem: FileSystem | None = None


class Split(NamedTuple):
    file: File
    number: int
    """That of the path that led to the file."""
    start: int
    end: int | None


def splits(file: File, number: int, count: int) -> list[Split]:
    starts = [file.size * index // count for index in range(count)]
    return [Split(file, number, start, end) for start, end in zip(starts, [*starts[1:], None], strict=True)]


def load_pipeline(name: str) -> Pipeline:
    return Pipeline.from_file(name) if "." in name or "/" in name else Pipeline.preset(name)


def positive(options: MutableMapping[str, str], key: str, default: int) -> int:
    text = options.get(key, str(default))
    if not text.isdecimal() or int(text) == 0:
        raise ValueError(f"the option {key} must be a whole number above 0, not {text!r}")
    return int(text)


class Source(DataSource):
    settings = Settings()

    def __init__(self, options: MutableMapping[str, str]) -> None:
        super().__init__(options)
        known = {"path", "paths", *map(str.lower, OPTIONS)}
        if unknown := [key for key in options if key.lower() not in known]:
            raise ValueError(f"hanpipe has no option {unknown[0]}; it has {', '.join(OPTIONS)}")
        paths = json.loads(options.get("paths", "[]")) + ([options["path"]] if "path" in options else [])
        if not paths:
            raise ValueError("hanpipe needs a path to load")
        pipeline = load_pipeline(options["pipeline"]) if "pipeline" in options else self.settings.pipeline
        self.job = Job(
            paths=paths,
            pipeline=pipeline or Pipeline.preset("to-utf8"),
            counts=self.settings.counts,
            filesystem=self.settings.filesystem,
            split_bytes=positive(options, "splitBytes", SPLIT_BYTES),
            min_partitions=positive(options, "minPartitions", MIN_PARTITIONS),
            reading=uuid.uuid4().hex,
        )

    @classmethod
    def name(cls) -> str:
        return "hanpipe"

    def schema(self) -> str:
        return "file string, value string"

    def reader(self, schema: StructType) -> DataSourceReader:
        for field in schema:
            if field.name not in ("file", "value") or field.dataType != StringType():
                raise ValueError(f"hanpipe has the string columns file and value, and not {field.simpleString()}")
        return LineReader(self.job, to_arrow_schema(schema))


@dataclass
class Job:
    paths: list[str]
    pipeline: Pipeline
    counts: Counts | None
    filesystem: FileSystem | None
    split_bytes: int
    min_partitions: int
    reading: str


@dataclass
class LineReader(DataSourceReader):
    job: Job
    schema: pyarrow.Schema

    def partitions(self) -> list[InputPartition]:
        job = self.job
        files = [(file, number) for number, path in enumerate(job.paths) for file in find(path, job.filesystem)]
        split_bytes = max(job.split_bytes, math.ceil(sum(file.size for file, _ in files) / job.min_partitions))
        tasks: list[list[Split]] = []
        room = 0
        for file, number in files:
            is_plain = is_worth_splitting(file.name)
            work = OPENING_BYTES + file.size * (1 if is_plain else COMPRESSION_RATIO)
            if work <= room:
                tasks[-1].append(Split(file, number, 0, None))
                room -= work
            else:
                count = math.ceil(file.size / split_bytes) if is_plain else 1
                tasks += ([split] for split in splits(file, number, max(count, 1)))
                room = min(SMALL_TASK_BYTES, job.split_bytes) - work
        return [InputPartition(task) for task in tasks or [[]]]

    def read(self, partition: InputPartition) -> Iterator[pyarrow.RecordBatch]:
        for split in partition.value:
            yield from self.read_split(split)

    def read_split(self, split: Split) -> Iterator[pyarrow.RecordBatch]:
        file = split.file
        with ExitStack() as opened:
            source: str | io.BufferedReader = file.path
            if not isinstance(file.filesystem, LocalFileSystem):
                contents = file.filesystem.open_input_file(file.path)
                source = opened.enter_context(io.BufferedReader(contents, REMOTE_READ_BYTES))
            reader = self.job.pipeline._split(source, file.name, file.is_found, split.start, split.end)
            while lines := reader.lines():
                name, values = lines
                columns = [
                    pyarrow.array(values) if column == "value" else pyarrow.repeat(name, len(values))
                    for column in self.schema.names
                ]
                yield pyarrow.record_batch(columns, schema=self.schema)
        reports = reader.reports()
        warn_of_skipped(reports)
        if self.job.counts:
            self.job.counts._add(Part(file.name, self.job.reading, split.number, split.start), reports)
