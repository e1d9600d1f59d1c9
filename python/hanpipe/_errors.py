"""The exceptions. Their fields are their arguments, so that they pickle."""

from typing import Any


class Error(Exception):
    """The base of hanpipe's errors. A file that cannot be opened is an OSError instead."""

    def __str__(self) -> str:
        return str(self.args[0])


class PipelineError(Error, ValueError):
    """The pipeline is wrong."""


class RecordError(Error, ValueError):
    """A stage refused a record. For a column, `line` is the row, from 1."""

    def __init__(self, message: str, input: str, line: int, stage: str, reason: str) -> None:
        super().__init__(message, input, line, stage, reason)
        self.input = input
        self.line = line
        self.stage = stage
        self.reason = reason


class RunError(Error):
    """Some inputs of a run failed. The others were done, and `report` has the counts of all."""

    def __init__(self, message: str, report: dict[str, Any]) -> None:
        super().__init__(message, report)
        self.report = report


class Reject(Exception):
    """A Python stage raises this, with a reason, to send a record to the rejects file."""
