"""Reads a frame of any library, with columns of any type, for the reports."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from exactcmp import _native
from exactcmp._kinds.base import attempting
from exactcmp._tables.columns import read_column

# The DuckDB types whose unequal values can be the same in Arrow.
_LOSSY = re.compile(r"\bTIME WITH TIME ZONE|\bUHUGEINT[\[,)]")


def libraries_of(value: object) -> set[str]:
    return {base.__module__.partition(".")[0].lstrip("_") for base in type(value).__mro__}


def read_table(frame: Any, numbers_only: bool = False) -> _native.Table:
    libraries = libraries_of(frame)
    if "polars" in libraries and hasattr(frame, "collect_schema"):
        whole = frame.collect() if hasattr(frame, "collect") else frame
        return _of_columns(whole.to_dict().items(), numbers_only)
    if "pandas" in libraries and hasattr(frame, "columns"):
        # A named index holds data, and an unnamed one just counts rows.
        levels = enumerate(frame.index.names)
        named = [(name, n) for n, name in levels if name is not None and name not in frame.columns]
        index = [(name, frame.index.get_level_values(n)) for name, n in named]
        return _of_columns([*index, *frame.items()], numbers_only)
    if isinstance(frame, Mapping):
        return _of_columns(frame.items(), numbers_only)
    is_column = libraries & {"pandas", "polars"} or hasattr(type(frame), "num_chunks")
    if hasattr(frame, "__arrow_c_stream__") and not is_column:
        types = getattr(frame, "types", []) if "duckdb" in libraries else []
        for name, sql_type in zip(frame.columns, types, strict=True) if types else ():
            if not numbers_only and _LOSSY.search(str(sql_type)):
                raise TypeError(f"cannot read column {name!r}, a {sql_type}; cast it to VARCHAR")
        uhugeint = [index for index, name in enumerate(types) if str(name) == "UHUGEINT"]
        return _native.table_of_stream(frame, uhugeint)
    raise TypeError(
        f"{type(frame).__name__} is not a table; pass a pandas, Polars or pyarrow frame, "
        "a DuckDB relation or a dict of columns. For files, there is the exactcmp command"
    )


def _of_columns(columns: Iterable[tuple[object, object]], numbers_only: bool) -> _native.Table:
    read = []
    for name, column in columns:
        with attempting(f"read column {name!r}"):
            read.append((str(name), read_column(column, numbers_only)))
    return _native.table_of_columns(read)
