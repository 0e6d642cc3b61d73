"""Bounds as Polars' own expressions."""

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
    """`pl.col` would take some names for patterns."""
    is_pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
    return pl.col(f"^{pl.escape_regex(name)}$" if is_pattern else name)


def predicate(name: str, dtype: Any, condition: Condition, nan: NanRule) -> Any:
    column = column_named(name)
    if isinstance(dtype, pl.Decimal):
        condition = within_precision(condition, dtype.precision, dtype.scale)
    if isinstance(condition, bool):
        # Unlike a literal, this stays null for a null.
        null = pl.lit(None, dtype=pl.Boolean)
        return column.is_not_null() | null if condition else column.is_null() & null
    symbol, value = condition
    test = OPERATORS[symbol](column, pl.lit(value, dtype=dtype))
    if not dtype.is_float():
        return test
    if holds_for_nan(symbol, value, nan):
        # Older versions skip a row group that holds NaN, since Parquet's statistics leave NaN out.
        require_version(pl, "1.39", "a predicate that NaN satisfies")
    # Older versions lose the numbers in a row group whose minimum or maximum is recorded as NaN.
    require_version(pl, "1.28", "a predicate on floats")
    # Polars follows the rule "greatest", so it errs only by letting NaN through.
    is_right = holds_for_nan(symbol, value, nan) == holds_for_nan(symbol, value, "greatest")
    if is_right:
        return test
    # That is `>` and `>=`. Polars skips row groups by a range, but not by `is_not_nan`.
    ends = pl.lit(value, dtype=dtype), pl.lit(math.inf, dtype=dtype)
    return column.is_between(*ends, closed="right" if symbol == ">" else "both")
