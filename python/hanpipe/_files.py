"""The file objects that `Pipeline.open` returns."""

import io
import warnings
from typing import Any

from ._native import Reader

BUFFER_BYTES = 256 << 10


def warn_of_skipped(reports: list[dict[str, Any]]) -> None:
    for report in reports:
        if report["skipped"]:
            warnings.warn(f"hanpipe skipped {report['name']}: {report['skipped']}", stacklevel=1)


class RawOutput(io.RawIOBase):
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._has_ended = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._reader.read(len(buffer))
        if not data and len(buffer) and not self._has_ended:
            self._has_ended = True
            warn_of_skipped(self._reader.reports())
        buffer[: len(data)] = data
        return len(data)

    def report(self) -> dict[str, Any]:
        return self._last_report if self.closed else self._reader.report()

    def close(self) -> None:
        if not self.closed:
            self._last_report = self._reader.report()
            # This is what closes a file that the reader has opened.
            del self._reader
        super().close()


class BinaryFile(io.BufferedReader):
    raw: RawOutput

    @property
    def report(self) -> dict[str, Any]:
        """The counts of what has been read, with the keys of one input's report."""
        return self.raw.report()


class TextFile(io.TextIOWrapper):
    def __init__(self, raw: RawOutput) -> None:
        # Line ends stay as they are, as the csv module needs.
        super().__init__(io.BufferedReader(raw, BUFFER_BYTES), "utf-8", newline="")
        self._raw = raw

    @property
    def report(self) -> dict[str, Any]:
        """The counts of what has been read, with the keys of one input's report."""
        return self._raw.report()


def as_file(reader: Reader, mode: str) -> BinaryFile | TextFile:
    if mode not in ("r", "rt", "rb"):
        raise ValueError(f"the mode must be 'r' or 'rb', not {mode!r}")
    raw = RawOutput(reader)
    return BinaryFile(raw, BUFFER_BYTES) if mode == "rb" else TextFile(raw)
