"""Opens a table of any kind, with columns of any type, for the reports."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from exactcmp import _native
from exactcmp._columns.any_column import read_column
from exactcmp._columns.kinds import kind_of
from exactcmp._columns.registry import ask, packages_of
from exactcmp._columns.streams import Cursor, Stream
from exactcmp._common.errors import attempting
from exactcmp._tables.cursors import Rows
from exactcmp._tables.sources import describe, may_be_spent, source_of

# DuckDB's export of these types to Arrow can make unequal values equal, so a diff refuses them.
_LOSSY = re.compile(r"\bTIME WITH TIME ZONE|\bUHUGEINT[\[,)]")
# An audit would misread the numbers in these DuckDB types, or take them for bytes.
_HIDES_NUMBERS = re.compile(r"\bUHUGEINT[\[,)]|\bVARIANT($|[\[,)])")
_URL = re.compile(r"\w[\w+]+://")
_FRAME_LIBRARIES = ("pandas", "polars", "pyarrow")


def result_library(*tables: object) -> str:
    """The library of the first table that is a pandas, Polars or pyarrow frame, or else pyarrow."""
    names = (name for table in tables for name in _FRAME_LIBRARIES if name in packages_of(table))
    return next(names, "pyarrow")


class Opened(NamedTuple):
    """A table as the native module takes it."""

    table: _native.Table
    #: What a page calls it.
    description: str
    #: Whether its rows are not in memory yet, so that the report must keep to its budget.
    is_streamed: bool = False
    may_be_spent: bool = False


def read_input(table: object, numbers_only: bool = False) -> Opened | str:
    """A path stays a path, which the report opens."""
    if isinstance(table, str) and _URL.match(table):
        # The URL is not repeated, since it may hold a password.
        raise ValueError(
            "a URL is not a table; open it with its own library, and pass that cursor or table"
        )
    if isinstance(table, str | os.PathLike):
        return os.path.expanduser(os.fsdecode(table))
    source = source_of(table)
    if source is None:
        is_in_memory = isinstance(table, Mapping) or kind_of(table).depth > 0
        read = read_table(table, numbers_only)
        return Opened(
            read, describe(table), not is_in_memory, not is_in_memory and may_be_spent(table)
        )
    read = Rows.of(source).table() if isinstance(source, Cursor) else _of(source, numbers_only)
    return Opened(read, source.description, True, may_be_spent(table))


def _of(stream: Stream, numbers_only: bool) -> _native.Table:
    head = read_table(stream.head, numbers_only)
    if stream.parts is None:
        return head
    return _native.table_of_parts(
        head, (read_table(it, numbers_only) for it in stream.parts), False
    )


def columns_of(frame: Any) -> dict[str, Any]:
    """The columns of a pandas frame or a pyarrow table, by their names in a report."""
    columns = ask(type(frame), lambda library: library.columns_of(frame, False))
    pairs = columns or zip(frame.column_names, frame.columns, strict=True)
    return {str(name): column for name, column in pairs}


def read_table(frame: Any, numbers_only: bool = False) -> _native.Table:
    columns = ask(type(frame), lambda library: library.columns_of(frame, numbers_only))
    if columns is not None:
        return _of_columns(columns, numbers_only)
    if isinstance(frame, Mapping):
        return _of_columns(frame.items(), numbers_only)
    if (kind := kind_of(frame)).depth > 1:
        raise TypeError(f"a {kind.describe(frame)} is not a table; pass a frame of it")
    is_column = kind.library is not None or hasattr(type(frame), "num_chunks")
    if hasattr(frame, "__arrow_c_stream__") and not is_column:
        types = getattr(frame, "types", []) if "duckdb" in packages_of(frame) else []
        for name, sql_type in zip(frame.columns, types, strict=True) if types else ():
            if (_HIDES_NUMBERS if numbers_only else _LOSSY).search(str(sql_type)):
                raise TypeError(f"cannot read column {name!r}, a {sql_type}; cast it to VARCHAR")
        uhugeint = [index for index, name in enumerate(types) if str(name) == "UHUGEINT"]
        return _native.table_of_stream(frame, uhugeint)
    raise TypeError(
        f"{type(frame).__name__} is not a table; pass a pandas, Polars or pyarrow frame, "
        "a cursor, a SQLAlchemy Result, a DuckDB relation, a dict of columns or a file's path"
    )


def _of_columns(columns: Iterable[tuple[object, object]], numbers_only: bool) -> _native.Table:
    read = []
    for name, column in columns:
        with attempting(f"read column {name!r}"):
            read.append((str(name), read_column(column, numbers_only)))
    return _native.table_of_columns(read)
