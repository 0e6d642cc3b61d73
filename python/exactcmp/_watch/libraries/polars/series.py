"""Hooks on the calls whose operands are already values."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

from exactcmp._watch import checks
from exactcmp._watch.hooks import Hooks
from exactcmp._watch.libraries.polars import values
from exactcmp._watch.reporting import report

_OPERATORS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def _operands(*operands: Any) -> list[pl.Series]:
    """Each operand as a Series, or none of them if one is not of numbers."""
    columns = []
    for operand in operands:
        if isinstance(operand, int | float | np.integer | np.floating):
            operand = [operand]
        if isinstance(operand, list | tuple | set | frozenset | np.ndarray):
            cells = operand if isinstance(operand, np.ndarray) else list(operand)
            operand = pl.Series(cells, strict=False)
        if not (isinstance(operand, pl.Series) and operand.dtype.is_numeric()):
            return []
        columns.append(operand)
    return columns


def _compared(symbol: str, result: Any, column: pl.Series, other: Any) -> None:
    if column.dtype.is_numeric() and (operands := _operands(column, other)):
        values.compared(symbol, operands[0], operands[1], result, None)


def _frames_compared(symbol: str, result: Any, frame: pl.DataFrame, other: Any) -> None:
    for column in frame:
        against = other[column.name] if isinstance(other, pl.DataFrame) else other
        _compared(symbol, result[column.name], column, against)


def _between(
    result: Any, column: pl.Series, lower_bound: Any, upper_bound: Any, closed: str = "both"
) -> None:
    if operands := _operands(column, lower_bound, upper_bound):
        values.between(operands, closed, result, None)


def _found(result: Any, column: pl.Series, other: Any, **options: Any) -> None:
    if operands := _operands(column, other):
        values.found(operands[0], operands[1], result, None)


def _searched(
    result: Any, column: pl.Series, element: Any, side: str = "any", *, descending: bool = False
) -> None:
    if not descending and (operands := _operands(column, element, result)):
        values.searched(operands[0], operands[1], side, operands[2], None)


def _retyped(operation: str, result: Any, column: pl.Series, /, *args: Any, **kwargs: Any) -> None:
    values.rounded(operation, column, values.bits_of(result.dtype), None)


def _exported(operation: str, result: Any, source: Any, /, *args: Any, **kwargs: Any) -> None:
    for column in source.get_columns() if isinstance(source, pl.DataFrame) else [source]:
        # A pandas frame and a structured array have a type for each column.
        has_own_type = hasattr(type(result), "columns") or getattr(result.dtype, "names", None)
        dtype = (result[column.name] if has_own_type else result).dtype
        if isinstance(dtype, np.dtype) and dtype.kind == "f":
            values.rounded(operation, column, dtype.itemsize * 8, None)


def _asserted(name: str, result: None, left: Any, right: Any, **options: Any) -> None:
    """An assertion that passed. With a tolerance, it never claimed that the values are equal."""
    keeps_order = options.get("check_row_order", options.get("check_order", True))
    if isinstance(left, pl.LazyFrame) or not (options.get("check_exact") and keeps_order):
        return
    is_frame = isinstance(left, pl.DataFrame)
    for a, b in [(a, right[a.name]) for a in left] if is_frame else [(left, right)]:
        if values.narrowest(a.dtype, b.dtype):
            evidence = checks.miscompared("==", a, b, np.ones(len(a), bool))
            fix = "xc.diff(left, right)" if is_frame else "xc.eq(left, right)"
            report("miscompared", name, evidence, fix, a.name or None)


def install(hooks: Hooks) -> None:
    for name, symbol in _OPERATORS.items():
        hooks.wrap(pl.Series, name, partial(_compared, symbol))
        hooks.wrap(pl.Series, f"__{name}__", partial(_compared, symbol))
        hooks.wrap(pl.DataFrame, f"__{name}__", partial(_frames_compared, symbol))
    hooks.wrap(pl.Series, "is_between", _between)
    hooks.wrap(pl.Series, "is_in", _found)
    hooks.wrap(pl.Series, "search_sorted", _searched)
    for name in ("cast", "fill_null"):
        hooks.wrap(pl.Series, name, partial(_retyped, name))
    for name in ("to_numpy", "to_pandas"):
        hooks.wrap(pl.Series, name, partial(_exported, name))
        hooks.wrap(pl.DataFrame, name, partial(_exported, name))
    for name in ("assert_frame_equal", "assert_series_equal"):
        hooks.wrap("polars.testing", name, partial(_asserted, name))
