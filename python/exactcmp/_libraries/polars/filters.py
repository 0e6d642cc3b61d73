"""`xc.predicate` for Polars: a condition on a column, as a plain Polars expression."""

import math
from typing import Any

import polars as pl

from exactcmp._common.conditions import (
    OPERATORS,
    Condition,
    NanRule,
    holds_for_nan,
    within_precision,
)
from exactcmp._common.versions import require_version


def column_named(name: str) -> pl.Expr:
    """The column with exactly this name. `pl.col` takes "*" and "^...$" for patterns."""
    is_pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
    return pl.col(f"^{pl.escape_regex(name)}$" if is_pattern else name)


def predicate(name: str, dtype: Any, condition: Condition, nan: NanRule) -> Any:
    column = column_named(name)
    if isinstance(dtype, pl.Decimal):
        condition = within_precision(condition, dtype.precision, dtype.scale)
    if isinstance(condition, bool):
        # The answer is the same for every value. A plain `True` or `False` would not give null for
        # a null row, and this does.
        null = pl.lit(None, dtype=pl.Boolean)
        return column.is_not_null() | null if condition else column.is_null() & null
    symbol, value = condition
    # A time comes as its ticks.
    limit = (
        pl.lit(value, pl.Int64).cast(dtype) if dtype.is_temporal() else pl.lit(value, dtype=dtype)
    )
    test = OPERATORS[symbol](column, limit)
    if not dtype.is_float():
        return test
    if holds_for_nan(symbol, value, nan):
        # Older versions skip a row group that holds NaN, since Parquet's statistics leave NaN out.
        require_version(pl, "1.39", "a predicate that NaN satisfies")
    # Older versions lose the numbers in a row group whose minimum or maximum is recorded as NaN.
    require_version(pl, "1.28", "a predicate on floats")
    # Polars puts NaN above every number, as `nan="greatest"` does. So its answer can be wrong only
    # by keeping a NaN row that `nan="ieee"` rejects.
    is_right = holds_for_nan(symbol, value, nan) == holds_for_nan(symbol, value, "greatest")
    if is_right:
        return test
    # Only `>` and `>=` get here. A range that ends at infinity leaves NaN out, and unlike
    # `is_not_nan` it still lets Polars skip row groups.
    ends = pl.lit(value, dtype=dtype), pl.lit(math.inf, dtype=dtype)
    return column.is_between(*ends, closed="right" if symbol == ">" else "both")
