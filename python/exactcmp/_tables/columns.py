"""Reads a column of any type. Only nested values need pyarrow."""

from typing import Any

from exactcmp import _native
from exactcmp._kinds import kind_of
from exactcmp._native import Column, UntypedColumn
from exactcmp._tables.objects import of_objects, unread

_UNITS = ("s", "ms", "us", "ns")


def read_column(column: Any, numbers_only: bool) -> Column | UntypedColumn:
    """With `numbers_only`, a column without numbers need not be read, and so cannot fail."""
    kind = kind_of(column)
    if kind.is_scalar(column) or getattr(column, "ndim", 1) != 1:
        raise TypeError(f"{kind.describe(column)} is not a column")
    dtype: Any = getattr(column, "dtype", None)
    # Numbers may be pandas objects, and lists may be anything, so just try.
    try:
        return kind.read(column)
    except TypeError:
        pass
    if hasattr(dtype, "is_nested") and dtype.is_nested():
        return unread(len(column)) if numbers_only else _polars_nested(column)
    if kind.is_arrow and str(dtype) != "Object":
        return _native.from_arrow_any(column)
    if hasattr(dtype, "pyarrow_dtype") or getattr(dtype, "storage", None) == "pyarrow":
        return _native.from_arrow_any(getattr(column, "array", column).__arrow_array__())
    if getattr(dtype, "categories", None) is not None:
        return _categorical(getattr(column, "array", column), numbers_only)
    if str(dtype) == "bool" or getattr(dtype, "kind", None) in ("M", "m"):
        return _viewed(column)
    return of_objects(list(column), numbers_only)


def _polars_nested(series: Any) -> Column:
    """Polars exports its Null and 128-bit types in forms that Arrow does not read."""
    import polars as pl

    def portable(dtype: Any) -> Any:
        if isinstance(dtype, pl.Struct):
            return pl.Struct({field.name: portable(field.dtype) for field in dtype.fields})
        if isinstance(dtype, pl.List):
            return pl.List(portable(dtype.inner))
        if isinstance(dtype, pl.Array):
            return pl.Array(portable(dtype.inner), dtype.size)
        if dtype in (pl.Int128, pl.UInt128):
            return pl.Decimal(38, 0)
        return pl.Int8 if dtype == pl.Null else dtype

    try:
        return _native.from_arrow_any(series.cast(portable(series.dtype)))
    except pl.exceptions.PolarsError:
        raise ValueError("a nested integer has over 38 digits; unnest or explode it") from None


def _categorical(array: Any, numbers_only: bool) -> Column | UntypedColumn:
    from exactcmp._kinds.numpy import read_array

    categories = read_column(array.categories, numbers_only)
    if isinstance(categories, UntypedColumn):
        return of_objects(list(array), numbers_only)
    return categories.at(read_array(array.codes.astype("int64"), array.codes < 0))


def _viewed(column: Any) -> Column:
    """NumPy's and pandas' booleans and times."""
    import numpy as np

    from exactcmp._kinds.numpy import read_array

    mask = np.ma.getmaskarray(column) if isinstance(column, np.ma.MaskedArray) else None
    is_zoned = getattr(column.dtype, "tz", None) is not None
    values = np.asarray(column, dtype=f"M8[{column.dtype.unit}]" if is_zoned else None)
    if values.dtype.kind == "b":
        return _native.viewed_as(read_array(values.view(np.uint8), mask), "Boolean")
    unit, step = np.datetime_data(values.dtype)
    if unit not in _UNITS or step != 1:
        values, unit = values.astype(f"{values.dtype.kind}8[s]", casting="safe"), "s"
    zone = ', "UTC"' if is_zoned else ""
    name = f"Timestamp({unit}{zone})" if values.dtype.kind == "M" else f"Duration({unit})"
    nulls = np.isnat(values) if mask is None else np.isnat(values) | mask
    return _native.viewed_as(read_array(values.astype(np.int64), nulls), name)
