"""Bounds as filters for `pyarrow.dataset`."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from exactcmp._common.conditions import (
    OPERATORS,
    Condition,
    NanRule,
    holds_for_nan,
    within_precision,
)


def _is_nan(column: Any) -> Any:
    """Parquet's statistics leave NaN out, and pyarrow would skip its row groups by them. It cannot
    see through a random number, which changes nothing about being NaN."""
    # The public `pc.random` gives an array, not an expression.
    if not hasattr(pc.Expression, "_call"):
        raise ImportError(
            f"a predicate on floats needs Expression._call, which pyarrow {pa.__version__} lacks; "
            "filter with a mask, such as that of exactcmp.lt"
        )
    return pc.add(column, pc.Expression._call("random", [], pc.RandomOptions())).is_nan()


def predicate(name: str, dtype: Any, condition: Condition, nan: NanRule) -> Any:
    column = pc.field(name)
    dtype = getattr(dtype, "value_type", dtype)
    if pa.types.is_struct(dtype):
        raise TypeError("pyarrow cannot compare 128-bit or big integers; filter with a mask")
    if pa.types.is_decimal(dtype):
        condition = within_precision(condition, dtype.precision, dtype.scale)
    if isinstance(condition, bool):
        # Unlike a literal, this stays null for a null.
        null = pc.scalar(pa.scalar(None, pa.bool_()))
        return column.is_valid() | null if condition else column.is_null() & null
    if dtype == pa.float16():
        column, dtype = column.cast(pa.float32()), pa.float32()
    symbol, value = condition
    test = OPERATORS[symbol](column, pa.scalar(value, dtype))
    if not pa.types.is_floating(dtype):
        return test
    if value != value:
        # Every number is below NaN, under the one rule that leaves NaN as a bound.
        test = ~_is_nan(column) if OPERATORS[symbol](0, 1) else _is_nan(column)
    return test | _is_nan(column) if holds_for_nan(symbol, value, nan) else test & ~_is_nan(column)
