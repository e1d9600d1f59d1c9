"""Between Python's own kinds of objects and the native module, which calls these."""

import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import IO, Any

from ._native import Column, Reader


def describe(stages: Iterable[object]) -> tuple[str, dict[str, Callable[..., str]]]:
    """The arguments of `Pipeline` as a pipeline file in JSON, and the functions that it names."""
    tables: list[Mapping[str, object]] = []
    functions: dict[str, Callable[..., str]] = {}
    for number, stage in enumerate(stages, 1):
        if isinstance(stage, str):
            tables.append({"type": stage})
        elif isinstance(stage, Mapping):
            tables.append(dict(stage))
        elif callable(stage):
            name = f"{getattr(stage, '__name__', type(stage).__name__)} (stage {number})"
            tables.append({"type": name})
            functions[name] = stage
        else:
            raise TypeError(f"a stage is a type's name, a dict or a function, not {type(stage).__name__}")
    return json.dumps({"stage": tables}, default=os.fspath), functions


def column_like(original: Any, result: Column) -> object:
    """`result` as the same kind of column as `original`."""
    pandas, polars, pyarrow = (sys.modules.get(name) for name in ("pandas", "polars", "pyarrow"))
    if polars and isinstance(original, polars.Series):
        return polars.Series(result).alias(original.name)
    if pyarrow and isinstance(original, pyarrow.Array):
        return pyarrow.array(result)
    if pyarrow and isinstance(original, pyarrow.ChunkedArray):
        return pyarrow.chunked_array([pyarrow.array(result)])
    if pyarrow and pandas and isinstance(original, pandas.Series):
        array = pyarrow.array(result)
        if isinstance(original.dtype, pandas.ArrowDtype):
            values = pandas.arrays.ArrowExtensionArray(array)
        elif isinstance(original.dtype, pandas.StringDtype):
            values = original.dtype.__from_arrow__(array)
        else:
            values = array.to_numpy(zero_copy_only=False)
        return pandas.Series(values, index=original.index, name=original.name, dtype=values.dtype)
    return result


class RawOutput(io.RawIOBase):
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._reader.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        vars(self).pop("_reader", None)
        super().close()


def as_file(reader: Reader, mode: str) -> IO[Any]:
    if mode not in ("r", "rt", "rb"):
        raise ValueError(f"the mode must be 'r' or 'rb', not {mode!r}")
    binary = io.BufferedReader(RawOutput(reader), 256 << 10)
    # Line ends stay as they are, as the csv module needs.
    return binary if mode == "rb" else io.TextIOWrapper(binary, "utf-8-sig", newline="")
