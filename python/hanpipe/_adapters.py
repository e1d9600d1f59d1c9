"""Between Python's own kinds of objects and the native module, which calls these."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ._native import Column


def describe(stages: Iterable[object]) -> tuple[list[list[tuple[str, str]]], dict[str, Callable[..., str]]]:
    """The keys of each argument of `Pipeline` with their values in JSON, and the functions that they name."""
    tables = []
    functions: dict[str, Callable[..., str]] = {}
    for number, stage in enumerate(stages, 1):
        table: Mapping[object, object]
        if isinstance(stage, str):
            table = {"type": stage}
        elif isinstance(stage, Mapping):
            table = stage
        elif callable(stage):
            name = f"{getattr(stage, '__name__', type(stage).__name__)} (stage {number})"
            table = {"type": name}
            functions[name] = stage
        else:
            kind = type(stage).__name__
            raise TypeError(f"argument {number}: a stage is a type's name, a dict or a function, not {kind}")
        tables.append([(str(key), as_json(value, f'argument {number}, key "{key}"')) for key, value in table.items()])
    return tables, functions


def as_json(value: object, place: str) -> str:
    def as_path(other: object) -> object:
        if isinstance(other, os.PathLike):
            return os.fspath(other)
        raise TypeError(f"{place}: expected strings, numbers, booleans, lists and dicts, not {type(other).__name__}")

    return json.dumps(value, default=as_path)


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
        elif isinstance(original.dtype, pandas.CategoricalDtype):
            values = array.to_pandas().array
        elif isinstance(original.dtype, pandas.StringDtype):
            values = original.dtype.__from_arrow__(array)
        else:
            values = array.to_numpy(zero_copy_only=False)
        return pandas.Series(values, index=original.index, name=original.name, dtype=values.dtype)
    return result
