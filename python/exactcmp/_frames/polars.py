"""Polars' frames and filters."""

import math
from collections.abc import Hashable
from typing import Any

import polars as pl

from exactcmp._frames.base import (
    OPERATORS,
    Condition,
    Library,
    holds_for_nan,
    unused_names,
    within_precision,
)
from exactcmp._kinds.base import NanRule


def _column(name: str) -> pl.Expr:
    """`pl.col` would take some names for patterns."""
    is_pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
    return pl.col(f"^{pl.escape_regex(name)}$" if is_pattern else name)


def _frame(columns: list[pl.Series]) -> pl.DataFrame:
    """From a list, Polars would rename a column whose name is empty."""
    return pl.DataFrame({column.name: column for column in columns})


def _joinable(key: pl.Series, other: pl.Series) -> pl.Series:
    """Polars wants both sides in one encoding."""
    if key.dtype == other.dtype:
        return key
    key = key.cast(other.dtype) if key.dtype == pl.Null else key
    return key.cast(pl.String) if isinstance(key.dtype, pl.Categorical | pl.Enum) else key


class _Polars(Library):
    name = "Polars"
    classes = (pl.DataFrame,)

    def names(self, frame: Any) -> list[Hashable]:
        return list(frame.columns)

    def column(self, frame: Any, name: Hashable) -> Any:
        return frame.get_column(name)

    def select(self, frame: Any, names: list[Hashable]) -> Any:
        return _frame([frame.get_column(name) for name in names])

    def renamed(self, frame: Any, names: list[Hashable]) -> Any:
        return pl.DataFrame(dict(zip(map(str, names), frame.get_columns(), strict=True)))

    def row_bytes(self, frame: Any) -> int:
        return int(frame.estimated_size()) // max(len(frame), 1)

    def join(
        self, left: Any, right: Any, left_keys: list[Any], right_keys: list[Any], how: str
    ) -> Any:
        names = unused_names([*left.columns, *right.columns], len(left_keys))

        def keyed(frame: pl.DataFrame, keys: list[pl.Series]) -> pl.LazyFrame:
            return _frame([*frame, *map(pl.Series.alias, keys, names)]).lazy()

        left_keys, right_keys = (
            list(map(_joinable, left_keys, right_keys)),
            list(map(_joinable, right_keys, left_keys)),
        )
        kind: Any = "full" if how == "outer" else how
        joined = keyed(left, left_keys).join(keyed(right, right_keys), names, kind, coalesce=True)
        # In a lazy query, the keys are never gathered.
        return joined.drop(names).collect()

    def with_counts(self, frame: Any, name: str, counts: Any) -> tuple[Any, int]:
        return frame.with_columns(counts.alias(name)).filter(counts > 0), int(counts.sum())

    def predicate(self, name: str, dtype: Any, condition: Condition, nan: NanRule) -> Any:
        column = _column(name)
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
        # Polars follows the rule "greatest", so it errs only by letting NaN through.
        is_right = holds_for_nan(symbol, value, nan) == holds_for_nan(symbol, value, "greatest")
        if is_right:
            return test
        # That is `>` and `>=`. Polars skips row groups by a range, but not by `is_not_nan`.
        ends = pl.lit(value, dtype=dtype), pl.lit(math.inf, dtype=dtype)
        return column.is_between(*ends, closed="right" if symbol == ">" else "both")


LIBRARY = _Polars()
