"""The reports of tasks, on their way to the driver."""

import functools
import itertools
from typing import Any, NamedTuple, TypeAlias

from pyspark import AccumulatorParam
from pyspark.sql import SparkSession

Report: TypeAlias = dict[str, Any]

EVENT_LINES = 5
ENCODING_LINES = 1


class Part(NamedTuple):
    """What one task has read of one input."""

    input: str
    reading: str
    """Tells one `load` or `process` from another."""
    number: int
    """That of the path that led to the file, or of a column's partition."""
    start: int


Parts: TypeAlias = dict[Part, list[Report]]


class Latest(AccumulatorParam[Parts]):
    """Spark runs a task again after a failure, and for each action, so a sum would count its lines again."""

    def zero(self, value: Parts) -> Parts:
        return {}

    def addInPlace(self, value1: Parts, value2: Parts) -> Parts:
        value1.update(value2)
        return value1


class Counts:
    """Gathers reports on the driver. It is an accumulator, which Spark Connect lacks."""

    def __init__(self, spark: SparkSession) -> None:
        self._parts = spark.sparkContext.accumulator({}, Latest())

    def _add(self, part: Part, reports: list[Report]) -> None:
        self._parts.add({part: reports})

    @property
    def reports(self) -> list[Report]:
        """One for each file, member of an archive, or partition of a column, from the tasks that have finished."""
        parts = self._parts.value
        reports: list[Report] = []
        for _, splits in itertools.groupby(sorted(parts), lambda part: part._replace(start=0)):
            by_text = zip(*(parts[split] for split in splits), strict=True)
            reports += (functools.reduce(joined, of_text) for of_text in by_text)
        return reports


def joined(first: Report, later: Report) -> Report:
    """The report of two splits of a file. Both number the lines from its start."""
    report = first | {"records": first["records"] + later["records"]}
    for key, count in first.items():
        if isinstance(count, dict) and "count" in count:
            report[key] = added(count, later[key], EVENT_LINES)

    encodings = dict(first["encodings"])
    for name, lines in later["encodings"].items():
        encodings[name] = added(encodings.get(name), lines, ENCODING_LINES)
    report["encodings"] = dict(sorted(encodings.items()))

    repairs: dict[tuple[str, str], Report] = {}
    for repair in first["repairs"] + later["repairs"]:
        kind = repair["written"], repair["read_as"]
        repairs[kind] = repair | {
            "records": added(repairs.get(kind, {}).get("records"), repair["records"], EVENT_LINES)
        }
    report["repairs"] = list(repairs.values())
    return report


def added(first: Report | None, later: Report, most_lines: int) -> Report:
    if first is None:
        return later
    lines = first["first_lines"] + later["first_lines"]
    return {"count": first["count"] + later["count"], "first_lines": lines[:most_lines]}
