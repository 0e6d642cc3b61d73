"""The calls that turn integers in memory into floats."""

import sys
from collections.abc import Callable, Mapping, ValuesView
from functools import partial, wraps
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

import numpy as np
import pandas as pd

from exactcmp._watch import checks
from exactcmp._watch.hooks import Hooks, is_outermost, listed, observe
from exactcmp._watch.libraries.pandas.columns import (
    NULLABLE_FIX,
    Named,
    array_of,
    as_floats,
    bits_of,
    by_name,
    carried,
    cells_at,
    columns,
    entry,
    found,
    is_large,
    kind_of,
    maybe_rounded,
    parsed,
)
from exactcmp._watch.reporting import report

_INTEGERS = frozenset((int, np.int64, np.uint64))
_BUILD_FIX = 'build the column with dtype="Int64"'
_ROWS_FIX = "use .itertuples(), or .astype(object) first"
_ARRAY_FIX = "take the integer columns apart, or use .to_numpy(dtype=object)"


def _cells(data: Any) -> list[Any]:
    """A constructor's data as sources."""
    if isinstance(data, Mapping):
        return [data.values()]
    if isinstance(data, int | np.integer):
        return [[data]]
    is_array = getattr(data, "ndim", 0) > 0
    return [data] if is_array or isinstance(data, list | tuple | range | ValuesView) else []


def _series(_: None, series: Any, data: Any = None, *__: Any, **___: Any) -> None:
    carried("Series", columns(series, "f"), lambda _: _cells(data), _BUILD_FIX)


def _index(index: Any, _: type, data: Any = None, *__: Any, **___: Any) -> None:
    carried("Index", columns(index, "f"), lambda _: _cells(data), _BUILD_FIX)


def _array(array: Any, data: Any, *_: Any, **__: Any) -> None:
    carried("array", columns(array, "f"), lambda _: _cells(data), _BUILD_FIX)


def _frame(_: None, frame: Any, data: Any = None, *__: Any, **___: Any) -> None:
    def sources(target: Named) -> list[Any]:
        if isinstance(data, Mapping | pd.DataFrame):
            return _cells(data.get(target.name))
        if isinstance(data, list | tuple):
            return [cells_at(data, target.name, target.position)]
        if isinstance(data, np.ndarray) and data.dtype.names:
            return [data[target.name]] if target.name in data.dtype.names else []
        if isinstance(data, np.ndarray) and data.ndim == 2:
            return [np.asarray(data)[:, target.position]]
        return _cells(data)

    fix = 'build the column with pd.array(values, dtype="Int64")'
    if entry() in (None, "from_dict"):
        carried("DataFrame", columns(frame, "f"), sources, fix)


def _kept(operation: str, fix: str, result: Any, data: Any, *_: Any, **__: Any) -> None:
    """For a method whose result has the columns of its object."""
    if sources := columns(data, "iuO-" if operation == "astype" else "iu"):
        carried(operation, columns(result, "f"), by_name(sources), fix)


def _where_before(data: Any, _: Any = None, other: Any = None, *__: Any, **kw: Any) -> Any:
    other = kw.get("other", other)
    sources = columns(data, "iu")
    if isinstance(data, pd.Series):
        sources += [Named(data.name, 0, cells) for cells in _cells(other)]
    elif isinstance(other, pd.DataFrame):
        sources += columns(other, "iu")
    return (data, sources) if sources else None


def _where(result: Any, state: tuple[Any, list[Named]]) -> None:
    # Reductions and others use it for their own ends.
    if entry() in ("where", "mask", "clip", "__setitem__", "__getitem__"):
        data, sources = state
        now = columns(data if result is None else result, "f")
        operation = "assignment" if entry() == "__setitem__" else "where"
        carried(operation, now, by_name(sources), NULLABLE_FIX)


def _assignment_before(target: Any, _: Any, value: Any = None, *__: Any, **___: Any) -> Any:
    data = target if isinstance(target, pd.Series) else target.obj
    return data, columns(data, "iu"), data.shape[-1], value


def _assignment(_: Any, state: tuple[Any, list[Named], int, Any]) -> None:
    data, sources, width, value = state
    if sources:
        carried("assignment", columns(data, "f"), by_name(sources), NULLABLE_FIX)
    if data.ndim == 2 and data.shape[1] > width and not isinstance(value, pd.DataFrame):
        added = [column for column in columns(data, "f") if (column.position or 0) >= width]
        carried("assignment", added, lambda _: _cells(value), NULLABLE_FIX)


def _set_column(_: Any, frame: Any, name: Any, value: Any) -> None:
    is_floats = hasattr(value, "dtype") and kind_of(value) == "f"
    if not is_floats and entry() in (None, "__setitem__", "assign"):
        targets = [column for column in columns(frame, "f") if column.name == name]
        carried("assignment", targets, lambda _: _cells(value), _BUILD_FIX)


def _concat(result: Any, objs: Any, *_: Any, **options: Any) -> None:
    if entry() not in (None, "join"):
        return
    parts = [p for p in (objs.values() if isinstance(objs, Mapping) else objs) if p is not None]
    sources_of: Callable[[Named], list[Any]]
    if isinstance(result, pd.Series):
        sources_of = by_name(c._replace(name=result.name) for p in parts for c in columns(p, "iu"))
    elif options.get("axis") in (1, "columns"):
        placed: dict[int, list[Any]] = {}
        start = 0
        for part in parts:
            placed |= {start + (c.position or 0): [c.values] for c in columns(part, "iu")}
            start += part.shape[1] if part.ndim == 2 else 1

        def sources_of(target: Named) -> list[Any]:
            return placed.get(target.position or 0, [])
    else:
        sources_of = by_name(column for part in parts for column in columns(part, "iu"))
    fix = 'use xc.concat([...]), or .astype("Int64") on each part first'
    carried("concat", columns(result, "f"), sources_of, fix)


def _spread(operation: str, result: Any, data: Any, *_: Any, **options: Any) -> None:
    """For `pivot` and `unstack`, which make many columns of each."""
    chosen = options.get("values")
    is_one = data.ndim == 1 or not (chosen is None or pd.api.types.is_list_like(chosen))
    targets = columns(result, "f")
    for source in columns(data, "iu"):
        if is_one:
            own = targets if data.ndim == 1 or source.name == chosen else []
        else:
            own = [t for t in targets if isinstance(t.name, tuple) and t.name[0] == source.name]
        if own:
            floats = np.concatenate([as_floats(target.values) for target in own])
            seen = checks.lost(source.values, floats)
            found("rounded", operation, seen, NULLABLE_FIX, source.name)


def _recording(argument: Any) -> Any:
    """A function that keeps the large integers that it returns, since pandas will not."""
    is_function = isinstance(argument, FunctionType | MethodType | BuiltinMethodType)
    # pandas knows NumPy's and Python's own functions by their identity.
    if argument is not int and (not is_function or argument.__module__ in ("numpy", "builtins")):
        return argument
    large = []

    @wraps(argument, updated=())
    def recorded(*args: Any, **kwargs: Any) -> Any:
        value = argument(*args, **kwargs)
        if type(value) in _INTEGERS and not -(2**53) <= value <= 2**53:
            large.append(value)
        return value

    recorded.large_integers = large  # type: ignore[attr-defined]
    return recorded


def _map(operation: str, result: Any, series: Any, mapper: Any = None, *_: Any, **kw: Any) -> None:
    mapper = kw.get("arg", kw.get("func", mapper))
    if isinstance(result, pd.Series) and not isinstance(mapper, str | list):
        sources = _cells(mapper)
        if callable(mapper):
            returned = getattr(mapper, "large_integers", None)
            sources = [returned] if returned else [c.values for c in columns(series, "iu")]
        fix = 'map through a Series with dtype="Int64"'
        carried(operation, columns(result, "f"), lambda _: sources, fix)


def _to_numeric(result: Any, arg: Any, *_: Any, **__: Any) -> None:
    if entry() not in (None, "apply", "transform"):
        return
    if isinstance(result, float):
        result, arg = np.array([result]), [arg]
    if hasattr(arg, "dtype") and kind_of(arg) in "iuf" and kind_of(result) != "f":
        return
    for name, position, values in maybe_rounded(result):
        if position is not None and (not hasattr(arg, "dtype") or kind_of(arg) != "f"):
            fix = 'use xc.parse(column.astype("string"), errors="null")'
            report("rounded", "to_numeric", parsed(array_of(arg), values), fix, name)


def _all_become(operation: str, fix: str, data: Any, like: Any) -> None:
    if kind_of(like) == "f":
        for name, _, values in columns(data, "iu"):
            found("rounded", operation, checks.rounded(values, bits_of(like)), fix, name)


def _to_numpy(operation: str, result: Any, data: Any, *_: Any, **__: Any) -> None:
    _all_become(operation, _ARRAY_FIX, data, result)


def _iterrows(_: Any, frame: Any) -> None:
    _all_become("iterrows", _ROWS_FIX, frame, frame.iloc[:0].values)


def _apply(_: Any, frame: Any, func: Any = None, axis: Any = 0, *__: Any, **___: Any) -> None:
    if axis in (1, "columns") and callable(func) and not isinstance(func, np.ufunc) and len(frame):
        _all_become("apply", _ROWS_FIX, frame, frame.iloc[0])


def _row(row: Any, manager: Any, position: int) -> None:
    if row.array.dtype.kind == "f" and entry() in ("__getitem__", "xs") and is_large(row.array):
        for block in manager.blocks:
            if block.dtype.kind in "iu":
                for n, place in enumerate(block.mgr_locs):
                    seen = checks.rounded(block.iget((n, position)), bits_of(row.array))
                    fix = "select the column first, or use .at[row, column]"
                    found("rounded", "taking a row", seen, fix, manager.items[place])


def _watched_values(original: Any) -> property:
    def values(frame: Any) -> Any:
        result = original.fget(frame)
        if is_outermost(sys._getframe().f_back):
            observe(_to_numpy, "values", result, frame)
        return result

    return property(values, doc=original.__doc__)


def install(hooks: Hooks) -> None:
    hooks.wrap(pd.Series, "__init__", _series, prepare=listed)
    hooks.wrap(pd.DataFrame, "__init__", _frame, prepare=listed, inner=True)
    hooks.wrap(pd.DataFrame, "_set_item", _set_column, inner=True)
    hooks.wrap(pd.Index, "__new__", _index, prepare=listed)
    hooks.wrap(pd, "array", _array)
    hooks.wrap(pd, "concat", _concat, prepare=listed, inner=True)
    # Where `join` gets it from.
    hooks.wrap("pandas.core.reshape.concat", "concat", _concat, inner=True)
    hooks.wrap(pd, "to_numeric", _to_numeric, always=True)
    hooks.wrap(pd, "pivot", partial(_spread, "pivot"))
    hooks.wrap(pd.DataFrame, "pivot", partial(_spread, "pivot"))
    for cls in (pd.Series, pd.DataFrame, pd.Index):
        fix = 'keep integers: .astype("Int64") has room for gaps, and xc.cast never rounds'
        hooks.wrap(cls, "astype", partial(_kept, "astype", fix))
        hooks.wrap(cls, "to_numpy", partial(_to_numpy, "to_numpy"))
    for cls in (pd.Series, pd.DataFrame):
        hooks.wrap(cls, "unstack", partial(_spread, "unstack"))
        for name in ("reindex", "reindex_like", "shift", "combine_first"):
            hooks.wrap(cls, name, partial(_kept, name, NULLABLE_FIX))
    for name in ("map", "apply"):
        hooks.wrap(pd.Series, name, partial(_map, name), prepare=_recording)
    hooks.wrap(pd.DataFrame, "iterrows", _iterrows)
    hooks.wrap(pd.DataFrame, "apply", _apply)
    hooks.replace(pd.DataFrame, "values", _watched_values)
    hooks.wrap("pandas.core.internals.managers:BlockManager", "fast_xs", _row, always=True)
    hooks.wrap("pandas.core.generic:NDFrame", "_where", _where, before=_where_before, inner=True)
    for owner, name in (
        ("pandas.core.indexing:_iLocIndexer", "_setitem_with_indexer"),
        ("pandas:Series", "_set_values"),
    ):
        hooks.wrap(owner, name, _assignment, before=_assignment_before, inner=True)
