"""Looks into pandas' objects, and follows integers into the floats of a result."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from types import FrameType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from exactcmp._watch import checks
from exactcmp._watch.findings import Evidence, FindingKind
from exactcmp._watch.places import is_library, module_of
from exactcmp._watch.reporting import report

NULLABLE_FIX = 'convert the column first, with .astype("Int64"), which has room for gaps'

_DIGITS = re.compile(r"\s*[+-]?[0-9]{1,400}\s*")


class Named(NamedTuple):
    """A column, or with no position a level of the index."""

    name: Any
    position: int | None
    values: Any


def entry() -> str | None:
    """The function of pandas that the user called, while it is still running."""
    name = None
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and is_library(module := module_of(frame)):
        if module.startswith("pandas.") and frame.f_code.co_name not in ("wrapper", "pipe"):
            name = frame.f_code.co_name
        frame = frame.f_back
    return name


def found(kind: FindingKind, operation: str, seen: Evidence | None, fix: str, name: Any) -> None:
    if seen is not None:
        called = entry()
        report(kind, operation if not called or called[0] == "_" else called, seen, fix, name)


def kind_of(values: Any) -> str:
    """NumPy's letter for the type, and "-" for what is neither numbers nor Python objects."""
    dtype = values.dtype
    return str(dtype.kind) if dtype.kind != "O" or isinstance(dtype, np.dtype) else "-"


def array_of(value: Any) -> Any:
    wrapped: Any = value
    return wrapped._values if isinstance(value, pd.Series | pd.Index) else value


def columns(data: Any, kinds: str, index: bool = False) -> list[Named]:
    """The columns of those kinds, as bare arrays: a Series would count as a view of the frame."""
    named = []
    if isinstance(data, pd.DataFrame):
        frame: Any = data
        for block in frame._mgr.blocks:
            if kind_of(block.values) in kinds:
                arrays = block.values if block.values.ndim == 2 else [block.values]
                places = zip(block.mgr_locs.as_array.tolist(), arrays, strict=True)
                named += [Named(frame.columns[n], n, values) for n, values in places]
        named.sort(key=lambda column: column.position or 0)
    elif isinstance(data, pd.MultiIndex):
        for level in data.levels:
            named += columns(level, kinds)
    elif isinstance(data, pd.RangeIndex | type):
        pass
    elif hasattr(data, "dtype") and getattr(data, "ndim", 0) > 0 and kind_of(data) in kinds:
        named.append(Named(getattr(data, "name", None), 0, array_of(data)))
    if index and isinstance(data, pd.DataFrame | pd.Series):
        named += [level._replace(position=None) for level in columns(data.index, kinds)]
    return named


def as_floats(values: Any) -> Any:
    """A numeric column as a NumPy array of floats, with NaN for a gap."""
    if isinstance(values, np.ndarray):
        return values if values.dtype.kind == "f" else values.astype(float)
    dtype = getattr(values.dtype, "numpy_dtype", np.dtype(float))
    return values.to_numpy(dtype=dtype if dtype.kind == "f" else float, na_value=np.nan)


def bits_of(values: Any) -> int:
    dtype = getattr(values, "dtype", None)
    return min(64, getattr(dtype, "itemsize", 8) * 8) if getattr(dtype, "kind", "") == "f" else 64


def is_large(values: Any) -> bool:
    return checks.reaches(as_floats(values), bits_of(values))


def integer_in(cell: object) -> int | None:
    if isinstance(cell, int | np.integer) or (isinstance(cell, str) and _DIGITS.fullmatch(cell)):
        return int(cell)
    is_whole = isinstance(cell, Decimal) and cell.is_finite() and cell == cell.to_integral_value()
    return int(cell) if is_whole and cell.adjusted() < 400 else None  # type: ignore


def _lost(source: Any, floats: Any) -> Evidence | None:
    source = array_of(source)
    if not hasattr(source, "dtype") or kind_of(source) not in "iu":
        cells = source.ravel() if isinstance(source, np.ndarray) else source
        source = [n for n in map(integer_in, cells) if n is not None]
    return checks.lost(source, floats)


def carried(
    operation: str, targets: Iterable[Named], sources_of: Callable[[Named], Iterable[Any]], fix: str
) -> None:
    """Reports the integers that are in a target only as rounded. A source is a column or cells."""
    for target in targets:
        sources = [s for s in sources_of(target) if not hasattr(s, "dtype") or kind_of(s) != "f"]
        if sources and is_large(target.values):
            floats = as_floats(target.values)
            for source in sources:
                found("rounded", operation, _lost(source, floats), fix, target.name)


def by_name(sources: Iterable[Named]) -> Callable[[Named], list[Any]]:
    table: dict[tuple[Any, bool], list[Any]] = {}
    for name, position, values in sources:
        table.setdefault((name, position is None), []).append(values)
    return lambda target: table.get((target.name, target.position is None), [])


def parsed(cells: Any, values: Any) -> Evidence | None:
    """Row for row, the integers or digits that became other numbers.

    pandas' parser does not always give the nearest float, so any difference counts.
    """
    floats = as_floats(values)
    rows = np.flatnonzero(np.abs(floats) >= 2 ** (np.finfo(floats.dtype).nmant + 1))
    pairs = zip(np.asarray(cells, dtype=object)[rows], floats[rows].tolist(), strict=True)
    wrong = [(n, now) for cell, now in pairs if (n := integer_in(cell)) is not None and n != now]
    if not wrong:
        return None
    evidence = Evidence(len(wrong), "{} became {:.1f}".format(*wrong[0]))
    return checks.with_range(evidence, [n for n, _ in wrong])


def maybe_rounded(result: Any) -> Iterator[Named]:
    """A reader's columns of large floats, and of large integers that may have been floats."""
    for column in columns(result, "fiu", index=True):
        is_float = kind_of(column.values) == "f"
        if is_large(column.values) and (is_float or checks.rounded(column.values) is None):
            yield column


def cells_at(rows: Iterable[Any], name: Any, position: int | None) -> Iterator[Any]:
    """One column of rows that are mappings or sequences."""
    for row in rows:
        if isinstance(row, dict | pd.Series):
            yield row.get(name)
        elif isinstance(row, list | tuple | np.ndarray):
            yield row[position] if position is not None and position < len(row) else None
        else:
            yield getattr(row, str(name), row)
