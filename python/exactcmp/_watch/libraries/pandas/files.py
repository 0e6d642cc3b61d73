"""The readers and writers. A file is read again only if a column may have been rounded."""

import io
import json
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pandas as pd

from exactcmp._watch import checks
from exactcmp._watch.hooks import Hooks
from exactcmp._watch.libraries.pandas.columns import (
    Named,
    by_name,
    carried,
    cells_at,
    columns,
    entry,
    found,
    is_large,
    maybe_rounded,
    parsed,
)
from exactcmp._watch.reporting import caller, note_unwatched

_BACKEND_FIX = 'pass dtype_backend="numpy_nullable"'
_READ_FIX = 'use xc.read(path, into="pandas")'
_JSON_FIX = 'read it with json.load, and build the column with dtype="Int64"'
# What turns text into values, and what only one engine takes.
_NOT_FOR_TEXT = {"converters", "date_format", "date_parser", "dtype_backend", "engine"}
_NOT_FOR_TEXT |= {"parse_dates", "low_memory", "float_precision"}


def _cannot_check(operation: str) -> None:
    if place := caller():
        note_unwatched(
            f"{place.file}:{place.line}: {operation} gave numbers that may have been rounded, "
            "from chunks or a source that cannot be read again"
        )


def _source(*args: Any, **options: Any) -> tuple[Any, int | None, tuple[Any, ...], dict[str, Any]]:
    """A reader's source, where it stands, and the other arguments."""
    source = args[0] if args else options.pop("filepath_or_buffer", None) or options.pop("path")
    start = None
    if isinstance(source, io.IOBase) and not source.closed and source.seekable():
        try:
            start = source.tell()
        except OSError:
            # A text file that has been iterated over does not say.
            start = None
    return source, start, args[1:], options


def _can_reread(source: Any, start: int | None) -> bool:
    if isinstance(source, str | os.PathLike):
        path = os.path.expanduser(source)
        return os.path.isfile(path) or os.path.isdir(path)
    return start is not None and not source.closed


@contextmanager
def _rewound(source: Any, start: int | None) -> Iterator[None]:
    """The first reading has given its warnings already."""
    end = None if start is None else source.tell()
    with warnings.catch_warnings(action="ignore"):
        try:
            if start is not None:
                source.seek(start)
            yield
        finally:
            if end is not None:
                source.seek(end)


def _read_text(operation: str, result: Any, state: Any) -> None:
    source, start, args, options = state
    if not (targets := list(maybe_rounded(result))):
        return
    # A function of the user's must not be called again.
    is_chosen = any(callable(options.get(name)) for name in ("on_bad_lines", "skiprows"))
    if is_chosen or not _can_reread(source, start):
        return _cannot_check(operation)
    as_text = {key: value for key, value in options.items() if key not in _NOT_FOR_TEXT}
    as_text["dtype"] = object
    if callable(options.get("usecols")):
        del as_text["usecols"]
    if options.get("on_bad_lines") == "warn":
        as_text["on_bad_lines"] = "skip"
    if options.get("index_col") is not False:
        as_text["index_col"] = None
    with _rewound(source, start):
        text = getattr(pd, operation)(source, *args, **as_text)
    converted = options.get("converters") or ()
    for name, position, values in targets:
        is_float = values.dtype.kind == "f"
        if not is_float and (name in converted or position in converted):
            continue
        if name not in text.columns or len(text) != len(result):
            _cannot_check(operation)
            continue
        cells = text[name]
        if options.get("thousands"):
            cells = cells.str.replace(options["thousands"], "", regex=False)
        if position is None:
            values = result.index.get_level_values(name)._values
        fix = f'pass dtype={{{json.dumps(name, default=str)}: "Int64"}}, or use xc.read(path)'
        if not is_float or options.get("engine") == "pyarrow":
            fix = _READ_FIX
        found("rounded", operation, parsed(cells, values), fix, name)


def _chunk(result: Any, *_: Any, **__: Any) -> None:
    if any(is_large(column.values) for column in columns(result, "f", index=True)):
        _cannot_check("read_csv")


def _read_parquet(result: Any, state: Any) -> None:
    source, start, args, options = state
    targets = [column for column in columns(result, "f", index=True) if is_large(column.values)]
    if not targets:
        return
    if not _can_reread(source, start):
        return _cannot_check("read_parquet")
    with _rewound(source, start):
        intact = pd.read_parquet(source, *args, **options | {"dtype_backend": "pyarrow"})
    carried("read_parquet", targets, by_name(columns(intact, "iu", index=True)), _BACKEND_FIX)


def _json_cells(data: Any, orient: str, target: Named, is_series: bool) -> Any:
    if orient in ("split", "table"):
        data = data["data"]
    if isinstance(data, dict) and orient == "columns" and not is_series:
        data = data.get(str(target.name), [])
    elif not is_series or orient == "table":
        rows = data.values() if isinstance(data, dict) else data
        return cells_at(rows, str(target.name), target.position)
    return data.values() if isinstance(data, dict) else data


def _read_json(result: Any, parser: Any) -> None:
    if targets := [target for target in maybe_rounded(result) if target.position is not None]:
        data, is_series = json.loads(parser.json, strict=False), result.ndim == 1
        carried(
            "read_json",
            targets,
            lambda target: [_json_cells(data, parser.orient, target, is_series)],
            _READ_FIX if isinstance(data, list) and parser.orient != "values" else _JSON_FIX,
        )


def _read_sql(result: Any, data: Any, *_: Any, **__: Any) -> None:
    rows = (tuple(row) for row in data)
    if targets := [column for column in columns(result, "f") if is_large(column.values)]:
        table = list(rows)
        carried("read_sql", targets, lambda t: [cells_at(table, None, t.position)], _BACKEND_FIX)


def _read_cells(result: Any, _: Any, cells: Any, *__: Any, **___: Any) -> None:
    """The parser that takes a workbook's cells."""
    if entry() in ("read_csv", "read_table"):
        return
    for name, values in result.items():
        if values.dtype.kind == "f" and is_large(values):
            fix = 'pass dtype=str, then use xc.parse(column); or use xc.read(path, into="pandas")'
            found("rounded", "read_csv", parsed(cells[name], values), fix, name)


def _to_excel(_: None, data: Any, *__: Any, **options: Any) -> None:
    chosen = options.get("columns")
    for name, position, values in columns(data, "iuO", index=options.get("index", True)):
        if chosen is None or position is None or name in chosen:
            fix = "a workbook's numbers are floats: write the column as text, with .astype(str)"
            found("rounded", "to_excel", checks.rounded(values), fix, name)


def install(hooks: Hooks) -> None:
    for name in ("read_csv", "read_table"):
        hooks.wrap(pd, name, partial(_read_text, name), before=_source)
    hooks.wrap(pd, "read_parquet", _read_parquet, before=_source)
    hooks.wrap("pandas.io.parsers.readers:TextFileReader", "read", _chunk)
    parser = "pandas.io.parsers.python_parser:PythonParser"
    hooks.wrap(parser, "_convert_to_ndarrays", _read_cells, always=True)
    hooks.wrap("pandas.core.generic:NDFrame", "to_excel", _to_excel)
    for owner, name, check in (
        ("pandas.io.parsers.readers:TextFileReader", "get_chunk", _chunk),
        ("pandas.io.json._json:Parser", "parse", _read_json),
        ("pandas.io.sql", "_convert_arrays_to_dataframe", _read_sql),
    ):
        hooks.wrap(owner, name, check, inner=True)
