"""`xc.predicate` for pyarrow: a condition on a column, as a filter for `pyarrow.dataset`."""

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
    """An `is_nan` test that pyarrow cannot use to skip row groups.

    Parquet's statistics leave NaN out, so pyarrow would skip row groups that hold one. Adding a
    random number hides the column from that optimisation, and does not change which rows are NaN.
    """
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
        raise TypeError(
            "pyarrow cannot compare 128-bit or big integers; "
            "filter with a mask, such as that of exactcmp.lt"
        )
    if pa.types.is_decimal(dtype):
        condition = within_precision(condition, dtype.precision, dtype.scale)
    if isinstance(condition, bool):
        # The answer is the same for every value. A plain `True` or `False` would not give null for
        # a null row, and this does.
        null = pc.scalar(pa.scalar(None, pa.bool_()))
        return column.is_valid() | null if condition else column.is_null() & null
    if dtype == pa.float16():
        column, dtype = column.cast(pa.float32()), pa.float32()
    symbol, value = condition
    test = OPERATORS[symbol](column, pa.scalar(value, dtype))
    if not pa.types.is_floating(dtype):
        return test
    if value != value:
        # The bound can be NaN only with `nan="greatest"`, where every number is below it.
        test = ~_is_nan(column) if OPERATORS[symbol](0, 1) else _is_nan(column)
    return test | _is_nan(column) if holds_for_nan(symbol, value, nan) else test & ~_is_nan(column)
