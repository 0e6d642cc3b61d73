"""Comparisons and look-ups. They can be wrong only between large numbers of different kinds."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from exactcmp._watch import checks
from exactcmp._watch.hooks import Hooks, listed
from exactcmp._watch.libraries.own_keys import SUSPECT_FIX
from exactcmp._watch.libraries.pandas.columns import (
    array_of,
    bits_of,
    columns,
    entry,
    found,
    kind_of,
)
from exactcmp._watch.reporting import caller, note_unwatched

_SYMBOLS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_QUERIES = ("query", "eval")


def _kind(value: Any) -> str:
    """As `kind_of`, with "x" for a list that has both integers and floats."""
    if hasattr(value, "dtype") and not isinstance(value, type):
        return "-" if isinstance(value.dtype, pd.SparseDtype) else kind_of(value)
    classes = set(map(type, value)) if isinstance(value, list | tuple) else {type(value)}
    kinds = {_kind_of_class(cls) for cls in classes - {type(None)}}
    return kinds.pop() if len(kinds) == 1 else "x" if kinds == {"i", "f"} else "-"


def _kind_of_class(cls: type) -> str:
    if issubclass(cls, float | np.floating):
        return "f"
    return "i" if issubclass(cls, int | np.integer) and cls is not bool else "-"


def at_risk(a: Any, b: Any) -> bool:
    kinds = _kind(a), _kind(b)
    if not set(kinds) <= set("iufx") or kinds[0] == kinds[1] != "x":
        return False
    bits = min(bits_of(a), bits_of(b))
    # A scalar, or else the floats, most often settle it.
    sides = sorted((a, b), key=lambda side: (hasattr(side, "__len__"), _kind(side) != "f"))
    return all(checks.reaches(side, bits) for side in sides)


def suspect(operation: str, a: Any, b: Any, name: Any) -> None:
    for floats, integers in ((a, b), (b, a)):
        if _kind(floats) == "x":
            floats = [cell for cell in floats if isinstance(cell, float)]
        if _kind(floats) == "f" and _kind(integers) in "iu":
            found(
                "suspect_key", operation, checks.suspect_keys(floats, integers), SUSPECT_FIX, name
            )


def _bools(answer: Any) -> Any:
    answer = array_of(answer)
    return answer if isinstance(answer, np.ndarray) else answer.to_numpy(bool, na_value=False)


def _pairs(data: Any, other: Any, by_rows: bool) -> Iterator[tuple[Any, Any, Any, Any]]:
    """Each numeric column's name, position and values, and what it was compared with."""
    if isinstance(other, pd.DataFrame | pd.Series) and isinstance(data, pd.DataFrame | pd.Series):
        own = data.axes if other.ndim == data.ndim else [data.axes[0 if by_rows else -1]]
        if other.ndim > data.ndim or not all(map(pd.Index.equals, own, other.axes)):
            return
    others = {column.position: column.values for column in columns(other, "iuf")}
    for name, position, values in columns(data, "iuf"):
        against = array_of(other)
        if isinstance(other, pd.DataFrame):
            against = others.get(position)
        elif data.ndim == 2 and pd.api.types.is_list_like(other):
            if getattr(other, "ndim", 1) == 2:
                against = np.broadcast_to(other, data.shape)[:, position]
            elif not by_rows:
                against = against[position]
        yield name, position, values, against


def _compare(word: str, result: Any, data: Any, other: Any, *args: Any, **options: Any) -> None:
    called = entry()
    if result is NotImplemented or called not in (None, "between", *_QUERIES):
        return
    if options.get("fill_value") is not None or options.get("level") is not None:
        return
    by_rows = options.get("axis", args[0] if args else None) in (0, "index")
    symbol = _SYMBOLS[word]
    for name, position, values, against in _pairs(data, other, by_rows):
        if at_risk(values, against):
            answer = _bools(result.iloc[:, position] if result.ndim == 2 else result)
            wrong = checks.miscompared(symbol, values, against, answer)
            fix = "use xc.between(a, low, high)" if called == "between" else f"use xc.{word}(a, b)"
            found("miscompared", symbol, wrong, fix, name)
            if wrong is None and word in ("eq", "ne"):
                suspect(symbol, values, against, name)


def _isin(result: Any, data: Any, values: Any, *_: Any, **__: Any) -> None:
    if entry() not in (None, *_QUERIES) or isinstance(data, pd.MultiIndex):
        return
    if data.ndim == 2 and isinstance(values, pd.Series | pd.DataFrame):
        return
    for name, position, column in columns(data, "iuf"):
        own = values.get(name, ()) if data.ndim == 2 and isinstance(values, dict) else values
        wanted = array_of(own) if hasattr(own, "dtype") else list(own)
        if at_risk(column, wanted):
            answer = _bools(result.iloc[:, position] if result.ndim == 2 else result)
            wrong = checks.misfound(column, wanted, answer)
            found("miscompared", "isin", wrong, "use xc.isin(a, values)", name)
            suspect("isin", column, wanted, name)


def _searchsorted(
    result: Any, data: Any, value: Any, side: str = "left", sorter: Any = None
) -> None:
    column, value = array_of(data), array_of(value)
    if sorter is None and at_risk(column, value) and data.is_monotonic_increasing:
        wrong = checks.misplaced(column, value, side, result)
        found("miscompared", "searchsorted", wrong, "use xc.searchsorted(a, values)", data.name)
        if wrong is None:
            suspect("searchsorted", column, value, data.name)


def _loc(_: Any, indexer: Any, key: Any) -> None:
    index = indexer.obj.index
    key = array_of(key[0] if isinstance(key, tuple) and key else key)
    keys = key if pd.api.types.is_list_like(key) else [key]
    # The index itself is not scanned: a look-up may be one of many.
    kinds = {_kind(index), _kind(keys)}
    if indexer.axis or len(kinds) == 1 or not kinds <= set("iufx"):
        return
    if not checks.reaches(keys, min(bits_of(index), bits_of(keys))):
        return
    rows = index.get_indexer_for(keys) if keys is key else index.get_loc(key)
    labels = array_of(index[[rows] if isinstance(rows, int | np.integer) else rows])
    wrong = checks.misfound(labels, keys, np.ones(len(labels), bool))
    wrong = wrong or checks.misfound(keys, labels, np.ones(len(keys), bool))
    found("miscompared", "loc", wrong, "use frame[xc.isin(frame.index, keys)]", index.name)
    suspect("loc", labels, keys, index.name)


def _assert_equal(operation: str, _: None, left: Any, right: Any, *__: Any, **options: Any) -> None:
    """It has passed. With a tolerance asked for, that is no claim of equality."""
    if {"rtol", "atol"} & set(options) or options.get("check_exact") is False:
        return
    if options.get("check_like"):
        left = left.reindex_like(right)
    others = {column.position: column.values for column in columns(right, "iuf")}
    for name, position, a in columns(left, "iuf"):
        b = others.get(position)
        if b is None or _kind(a) == _kind(b) == "f" or "-" in (_kind(a), _kind(b)):
            continue
        if checks.reaches(b if _kind(a) == "f" else a, min(bits_of(a), bits_of(b))):
            wrong = checks.miscompared("==", a, b, ~pd.isna(a))
            found("miscompared", operation, wrong, "use xc.assert_frame_equal(left, right)", name)


def _numexpr(*_: Any) -> None:
    if place := caller():
        note_unwatched(f'{place.file}:{place.line}: numexpr ran this query; pass engine="python"')


def install(hooks: Hooks) -> None:
    for word in _SYMBOLS:
        check = partial(_compare, word)
        hooks.wrap("pandas.core.arraylike:OpsMixin", f"__{word}__", check, inner=True)
        hooks.wrap(pd.Series, word, check)
        hooks.wrap(pd.DataFrame, word, check)
    for cls in (pd.Series, pd.DataFrame, pd.Index):
        hooks.wrap(cls, "isin", _isin, prepare=listed, inner=True)
    for cls in (pd.Series, pd.Index):
        hooks.wrap(cls, "searchsorted", _searchsorted)
    hooks.wrap("pandas.core.indexing:_LocIndexer", "__getitem__", _loc)
    hooks.wrap("pandas.core.computation.engines:NumExprEngine", "_evaluate", _numexpr, always=True)
    for name in ("assert_frame_equal", "assert_series_equal"):
        hooks.wrap("pandas.testing", name, partial(_assert_equal, name))
