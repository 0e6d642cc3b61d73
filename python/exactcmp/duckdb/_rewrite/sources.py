"""Keeps the binder away from what can be read only once: pipes, devices and Python's streams.

To learn a source's columns, DuckDB reads the start of a file, or asks an object for its rows.
"""

import glob
import os
import re
import stat
import sys
from collections.abc import Iterator
from types import FrameType

import pyarrow as pa

from exactcmp._columns.registry import packages_of
from exactcmp.duckdb._rewrite import trees
from exactcmp.duckdb._rewrite.binder import Binder
from exactcmp.duckdb._rewrite.trees import Node, Refusal, arguments, function_of

_GENERATORS = {"range", "generate_series", "unnest", "repeat", "json_each", "json_tree"}
_GENERATORS |= {"repeat_row", "pg_timezone_names", "pragma_version", "pragma_platform"}
_GENERATORS |= {"pragma_database_size"}
# DuckDB and its extensions name their readers like this.
_READERS = re.compile(r"(read|parquet|duckdb)_\w+|\w+_(scan|read)|glob|sniff_csv")
_IN_MEMORY = {"pandas": "DataFrame", "polars": "DataFrame", "numpy": "ndarray"}


def only_reads(table_function: str) -> bool:
    """Whether it is known to do no more than read while it is bound."""
    return table_function in _GENERATORS or bool(_READERS.fullmatch(table_function))


def variable(frame: FrameType | None, name: str) -> object:
    """The object of this name, or None. A setting lets DuckDB look in the outer frames too."""
    while frame is not None:
        for names in (frame.f_locals, frame.f_globals):
            if name in names:
                return names[name]
        frame = frame.f_back
    return None


def rereadable(value: object) -> object:
    """An object with the same columns that is safe to bind, or None if there is none."""
    classes = [getattr(sys.modules.get(module), name, dict) for module, name in _IN_MEMORY.items()]
    if isinstance(value, (dict, list, *classes)):
        return value
    if hasattr(type(value), "__arrow_c_schema__"):
        return pa.Table.from_batches([], pa.schema(value))
    if "pyarrow" in packages_of(value):
        schema = getattr(value, "projected_schema", getattr(value, "schema", None))
        return None if schema is None else pa.Table.from_batches([], schema)
    return None


def _patterns(binder: Binder, source: Node) -> Iterator[str]:
    if "function" not in source:
        yield ".".join(trees.path_of(source))
    elif function_of(source["function"]) not in _GENERATORS:
        for argument in arguments(source["function"]):
            is_option = argument["alias"] or argument["type"] == "COMPARE_EQUAL"
            yield from () if is_option else binder.strings(argument)


def _files(binder: Binder, pattern: str) -> Iterator[str]:
    """Each path that DuckDB may open for it."""
    pattern = os.path.expanduser(re.sub(r"^file:(//localhost|//)?(?=/)", "", pattern))
    setting = trees.expression("current_setting('file_search_path')")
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


def refuse_streams(binder: Binder, sources: list[Node]) -> None:
    """Each source is a table function or a file's name, and comes after those in its arguments."""
    for source in sources:
        for pattern in _patterns(binder, source):
            for path in filter(_is_stream, _files(binder, pattern)):
                reason = f"{path} is a pipe or a device, which can be read only once"
                raise Refusal(reason, trees.start_of(source))
