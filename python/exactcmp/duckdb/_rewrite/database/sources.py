"""Tells which sources of rows are safe to bind.

To learn a source's columns, DuckDB reads the start of a file, asks a Python object for its rows, or
calls a table function's own code. That would use up a pipe, a device or a Python stream.
"""

import glob
import os
import re
import stat
import sys
from collections.abc import Iterator
from typing import TypeAlias

import pyarrow as pa

from exactcmp._columns.registry import packages_of
from exactcmp.duckdb._rewrite.database.binder import Binder
from exactcmp.duckdb._rewrite.syntax.nodes import BinaryComparison, NamedTable, TableFunction
from exactcmp.duckdb._rewrite.syntax.templates import expression

#: A node that may open files: a file's name in FROM, or a table function.
FileSource: TypeAlias = NamedTable | TableFunction

# Table functions that open no file.
_GENERATORS = {"range", "generate_series", "unnest", "repeat", "json_each", "json_tree"}
_GENERATORS |= {"repeat_row", "pg_timezone_names", "pragma_version", "pragma_platform"}
_GENERATORS |= {"pragma_database_size"}
# DuckDB and its extensions name their readers like this.
_READERS = re.compile(r"(read|parquet|duckdb)_\w+|\w+_(scan|read)|glob|sniff_csv")
_IN_MEMORY = {"pandas": "DataFrame", "polars": "DataFrame", "numpy": "ndarray"}


def only_reads(table_function: str) -> bool:
    """Whether the table function is known to do no more than read while it is bound."""
    return table_function in _GENERATORS or bool(_READERS.fullmatch(table_function))


def safe_to_bind(value: object) -> object:
    """An object with the same columns as `value` that binding cannot use up, or else None."""
    classes = [getattr(sys.modules.get(module), name, dict) for module, name in _IN_MEMORY.items()]
    if isinstance(value, (dict, list, *classes)):
        return value
    if hasattr(type(value), "__arrow_c_schema__"):
        return pa.Table.from_batches([], pa.schema(value))
    if "pyarrow" in packages_of(value):
        schema = getattr(value, "projected_schema", getattr(value, "schema", None))
        return None if schema is None else pa.Table.from_batches([], schema)
    return None


def _patterns(binder: Binder, source: FileSource) -> Iterator[str]:
    """The file names and glob patterns that the source gives to DuckDB."""
    if isinstance(source, NamedTable):
        yield ".".join(source.path)
    elif source.call.name not in _GENERATORS:
        for argument in source.call.arguments:
            is_assignment = isinstance(argument, BinaryComparison) and argument.symbol == "="
            if not argument.alias and not is_assignment:  # Those are options: `header = true`.
                yield from binder.strings(argument)


def _paths(binder: Binder, pattern: str) -> Iterator[str]:
    """Each path that DuckDB may open for the pattern."""
    pattern = os.path.expanduser(re.sub(r"^file:(//localhost|//)?(?=/)", "", pattern))
    setting = expression("current_setting('file_search_path')")
    searched = "" if os.path.isabs(pattern) else ",".join(binder.strings(setting))
    for folder in {"", *searched.split(",")}:
        yield (path := os.path.join(folder, pattern))
        yield from glob.iglob(path, recursive=True, include_hidden=True)


def _is_stream(path: str) -> bool:
    try:
        mode = os.stat(path).st_mode
    except (OSError, ValueError):
        return False
    # On macOS, a file that is opened by its descriptor shares that descriptor's position.
    is_shared = os.path.realpath(path).startswith("/dev/fd/")
    return is_shared or not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


def find_stream(binder: Binder, source: FileSource) -> str | None:
    """The path of a pipe or device that the source would open, if any. This binds its arguments."""
    paths = (path for pattern in _patterns(binder, source) for path in _paths(binder, pattern))
    return next(filter(_is_stream, paths), None)
