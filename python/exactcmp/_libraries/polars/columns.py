"""Polars' Series."""

import re
from collections.abc import Iterable
from functools import cache, partial
from typing import Any

import polars as pl

from exactcmp import _native
from exactcmp._columns.base import Comparison, Kind
from exactcmp._columns.kinds import read_cells
from exactcmp._common.versions import require_version
from exactcmp._native import Column, PendingColumn

BRANCH = pl.Enum(_native.BRANCHES)
# Old versions take narrow decimals for 128 bits wide, and panic on their own 128-bit integers.
_FIRST_VERSIONS = {r"uint *128": "1.35", r"decimal *(32|64)": "1.31", r"int *128": "1.25"}


def _read_nested(series: Any) -> Column:
    """Polars exports its Null and 128-bit types in forms that Arrow does not read."""

    def portable(dtype: Any) -> Any:
        if isinstance(dtype, pl.Struct):
            return pl.Struct({field.name: portable(field.dtype) for field in dtype.fields})
        if isinstance(dtype, pl.List):
            return pl.List(portable(dtype.inner))
        if isinstance(dtype, pl.Array):
            return pl.Array(portable(dtype.inner), dtype.size)
        if str(dtype) in ("Int128", "UInt128"):
            return pl.Decimal(38, 0)
        return pl.Int8 if dtype == pl.Null else dtype

    try:
        return _native.from_arrow_any(series.cast(portable(series.dtype)))
    except pl.exceptions.PolarsError:
        raise ValueError("a nested integer has over 38 digits; unnest or explode it") from None


@cache
def _internals() -> _native.PolarsInternals | None:
    """The quick way through Polars' private methods, if they pass their trial."""
    return _native.polars_internals(pl.Series)


def _written(pending: PendingColumn, name: str) -> Any:
    if (internals := _internals()) is not None and "\0" not in name:
        return internals.series(pending, name)
    first, *others = map(pl.Series, pending.to_polars())
    for chunk in others:
        first.append(chunk)
    return first.alias(name)


class _Series(Kind):
    library = "polars"
    is_arrow = True
    wide_integers = "int128"

    def fast_path(self, general: Comparison) -> Comparison:
        internals = _internals()
        return general if internals is None else partial(internals.compare, general)

    def describe(self, value: Any) -> str:
        return f"Polars {value.dtype} Series"

    def read(self, value: Any) -> Column:
        if type(value.dtype) is pl.Object:
            return read_cells(value.to_list())
        try:
            # Polars panics on exporting such a name.
            return _native.from_polars(value.alias("") if "\0" in value.name else value)
        except (AttributeError, ValueError):
            # Old versions export no Arrow stream at all, or none of categories.
            require_version(pl, "1.33", f"reading a {value.dtype} Series")
            raise

    def read_text(self, value: Any) -> Column | None:
        return _native.from_polars_any(value) if value.dtype == pl.String else None

    def require_type(self, name: str) -> None:
        for pattern, version in _FIRST_VERSIONS.items():
            if re.search(pattern, name, re.IGNORECASE):
                require_version(pl, version, f"a cast to {name}")

    def read_other(self, value: Any, numbers_only: bool) -> Column | None:
        if value.dtype.is_nested():
            return _read_nested(value)
        if value.dtype == pl.String:  # The reports take strings as bytes, valid or not.
            return self.read_text(value)
        return None if type(value.dtype) is pl.Object else _native.from_arrow_any(value)

    def cells(self, value: Any) -> Iterable[object]:
        return list(value.to_list())

    def write(self, pending: PendingColumn, like: Any) -> Any:
        name = "" if like is None else like.name
        if pending.result == "branch":
            codes = _written(pending, "")
            return pl.Series(_native.BRANCHES, dtype=BRANCH).gather(codes).alias(name)
        return _written(pending, name)


SERIES = _Series()
